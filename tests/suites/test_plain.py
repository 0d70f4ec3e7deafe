# SPDX-License-Identifier: GPL-2.0
"""The kernel's own ways to build and run its tests, as Documentation/selftests.md gives them.

They run in a clone of the committed series, under a plain vng."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from lib import kselftests, vm
from lib.cli import BUILD, ROOT
from lib.results import parse_tap, read

TREE = BUILD / "plain/linux"
JOBS = os.environ.get("JOBS", str(os.cpu_count()))


def run(out, *command, **variables):
    status = vm.logged(["env", "-C", TREE, "timeout", "3600", *command], out, **variables)
    assert not status, read(out / "output.log")[-3000:]
    return read(out / "output.log").replace("\r", "")


def make(out, *words):
    """With the guest's PATH. If that found other tools, its make would configure the tree again."""
    run(out, "make", f"-j{JOBS}", "TARGETS=perf_events", *words,
        PATH="/bin:/sbin:/usr/bin:/usr/sbin:/usr/local/bin")


def in_guest(out, *command):
    """QEMU would truncate a file, so it gets a pipe. The status also covers perf's older tests."""
    return run(out, "sh", "-c", '"$@" 2>&1 | cat', "sh", *command)


def kvm_works():
    """Neither vng nor kunit.py notices a /dev/kvm on which guests hang."""
    image = BUILD / "kernel/arch/x86/boot/bzImage"
    return not subprocess.call([ROOT / "scripts/lib/kvm-works", image])


@pytest.fixture(scope="module")
def vng(tmp_path_factory):
    """Builds the kernel and the tests, and gives the start of a command that boots it."""
    out = tmp_path_factory.mktemp("vng")
    program = subprocess.check_output([ROOT / "scripts/lib/tool", "vng"], text=True).strip()
    path = f"PATH={Path(program).parent}:{os.environ['PATH']}"

    run(out, "env", path, "vng", "--build", "--config",
        "tools/testing/selftests/perf_events/device/config", "CC=ccache gcc")
    make(out, "kselftest-all")
    # Without a cache, an emulated guest takes minutes to get through the kernel's Makefile.
    emulated = ["--disable-kvm", "--append",
                "rootflags=version=9p2000.L,trans=virtio,access=any,msize=524288,cache=loose"]
    return ["env", path, "vng", "--user", "root", *emulated * (not kvm_works())]


def device_results(output):
    """kselftest comments out what each program prints, and adds a verdict of its own."""
    blocks = {name: (re.sub(r"(?m)^# ?", "", text), verdict) for name, text, verdict in re.findall(
        r"(?ms)^# selftests: perf_events/device: (\w+)\n(.*?)^(ok|not ok) \d+ selftests", output)}
    assert sorted(blocks) == kselftests.programs(), output[-3000:]
    return [result for name, (text, verdict) in blocks.items()
            for result in parse_tap(name, text, int(verdict != "ok"))]


def test_make_kselftest(vng, out, report):
    report(device_results(in_guest(out, *vng, "--overlay-rwdir", TREE, "--",
                                   "make kselftest TARGETS=perf_events")))


def test_run_kselftest(vng, out, report):
    make(out, "kselftest-install", f"KSFT_INSTALL_PATH={out}/installed")
    report(device_results(in_guest(out, *vng, "--overlay-rwdir", out, "--",
                                   f"{out}/installed/run_kselftest.sh")))


@pytest.mark.parametrize("folder", ["kernel/events/device", "drivers/gpu/drm/simgpu/tests"])
def test_kunit(folder, out, report):
    path = os.environ["PATH"]
    if not kvm_works():
        qemu = out / "qemu-system-x86_64"
        qemu.write_text(f'#!/bin/bash\nexec {shutil.which(qemu.name)} "${{@/#kvm/tcg}}"\n')
        qemu.chmod(0o755)
        path = f"{out}:{path}"

    # It builds outside the tree, which therefore must not be the one that vng has built in.
    run(out, "env", "-C", BUILD / "linux", "tools/testing/kunit/kunit.py", "run", "--arch=x86_64",
        f"--kunitconfig={folder}", f"--build_dir={BUILD}/plain/kunit",
        "--make_options=CC=ccache gcc", PATH=path)
    log = read(BUILD / "plain/kunit/test.log").replace("\r", "")
    report(parse_tap(folder, log[log.index("KTAP version"):]))
