# SPDX-License-Identifier: GPL-2.0
"""The names that SUITE= and CHECK= take: what each runs, and what it needs first."""

import os
from dataclasses import dataclass, field

from lib.cli import ROOT


@dataclass(frozen=True)
class Suite:
    tests: str              # for pytest, from tests/
    packages: str           # groups of scripts/packages.conf
    builds: str = ""        # for tests/build
    keyword: str = ""       # for pytest's -k
    guest: str = ""         # the folder of the guest's kernel, if not the build folder itself
    append: str = ""        # kernel parameters
    defaults: dict[str, str] = field(default_factory=dict)      # for the environment
    may_skip: bool = False  # as a whole, without that being a failure
    light: bool = False     # it boots no guest and shares no folder, so others can run beside it


KSELFTESTS, KUNIT, STRESS, I915, XE, ARM64 = (
    f"suites/test_kernel.py::test_{name}"
    for name in ("kselftests", "kunit", "stress", "i915", "xe", "arm64"))
PERF = "suites/test_perf.py::test_"
ORACLE = "suites/test_oracle.py"
NEWEST = f"{PERF}guest suites/test_backport_build.sh"
PLAIN = "suites/test_bases.py::test_patch_gives_what_git_am_does"
HALF_AN_HOUR = {"TIMEOUT": "1800"}


def checking_kernel(name, append=""):
    return Suite(f"{KSELFTESTS} {KUNIT} {STRESS}", "build vm", f"{name} stress", guest=name,
                 append=append, defaults={"MEMORY": "2G", "TIMEOUT": "3600", "OPERATIONS": "12000"})


def release(name, tests):
    """One kernel, made from that line of scripts/sources.conf, runs them all."""
    return Suite(f"{KSELFTESTS} {KUNIT} {I915} {tests}", "build perf tooling vm",
                 f"{name} selftests perf stock-perf igt", guest=name, defaults=HALF_AN_HOUR)


def mock(tests):
    return Suite(tests, "build vm", "mocks selftests perf igt", guest="mocks",
                 defaults=HALF_AN_HOUR)


DEFAULT = {
    "kselftests": Suite(KSELFTESTS, "build vm", "kernel selftests"),
    "stress": Suite(STRESS, "build vm", "kernel stress"),
    "sleep": Suite("suites/test_sleep.sh", "build vm", "kernel selftests"),
    "kunit": Suite(KUNIT, "build vm", "kernel"),
    "perf": Suite(f"{PERF}guest", "build perf vm", "kernel perf stock-perf", defaults=HALF_AN_HOUR),
    "perf-icount": Suite(f"{PERF}icount", "build vm", "kernel perf", defaults=HALF_AN_HOUR),
    "mail": Suite("suites/test_mail.py", "mail tooling", light=True),
    "perf-host": Suite(f"{PERF}host", "build perf", "perf stock-perf", light=True),
    "vm": Suite("suites/test_vm.py", "build vm", "kernel perf"),
    "bad-input": Suite("suites/test_bad_input.py", "build", "perf stock-perf", light=True),
    "fuzz": Suite("suites/test_fuzz.sh", "build fuzz", "fuzz", keyword="short"),
    "fdarray": Suite("suites/test_fdarray.sh", "build", light=True),
    "recordings": Suite("suites/test_recordings.py", "build", "perf", may_skip=True, light=True),
    "oracle-quick": Suite(ORACLE, "build", "perf igt", keyword="quick", light=True),
    "tooling": Suite("tooling", "build lint tooling", light=True),
}

SUITES = DEFAULT | {
    "i915": mock(I915),
    "xe": mock(XE),
    "mocks-kasan": Suite(f"{I915} {XE}", "build vm", "mocks_kasan selftests perf igt",
                         guest="mocks-kasan", append="slab_debug=P",
                         defaults={"MEMORY": "2G", "TIMEOUT": "3600"}),
    "oracle": Suite(ORACLE, "build", "perf igt", light=True),
    "installed": Suite("suites/test_installed.py", "build perf vm", "kernel stock-perf"),
    "plain": Suite("suites/test_plain.py", "build vm vng", "kernel plain"),
    "kasan": checking_kernel("kasan", "slab_debug=P"),
    "kcsan": checking_kernel("kcsan"),
    "rt": checking_kernel("rt"),
    "compat": Suite(KSELFTESTS, "build compat vm", "kernel compat", guest="compat"),
    "arm64": Suite(ARM64, "build arm64", "arm64"),
    "big-endian": Suite("suites/test_big_endian.py", "build s390x vm", "kernel perf s390x"),
    "fuzz-long": Suite("suites/test_fuzz.sh", "build fuzz", "fuzz", keyword="long"),
    "coverage": Suite("suites/test_coverage.py", "build perf vm", "coverage stock-perf"),
    "planted": Suite("suites/test_planted.sh", "build vm", "stock-perf"),
    "upstream": Suite("suites/test_upstream.py", "build perf", "perf stock-perf"),
    "backports": Suite("suites/test_bases.py", "tooling", keyword="backport", light=True),
    **{name: release(name, tests) for name, tests in {
        "linux-rc": XE,
        "linux-6.18": f"{XE} {NEWEST}",
        "linux-6.18.5": f"{XE} {PLAIN}[oldest-6.18]",
        "linux-6.12": NEWEST,
        "linux-6.12.8": f"{PLAIN}[oldest-6.12]",
        "linux-rt": "",
    }.items()},
    **{name: Suite(f"robots/test_{name.replace('-', '_')}.sh", "build man robots")
       for name in ("kernel-patches", "perf-patches", "cross", "headers", "docs")},
    "outside": Suite("suites/test_outside.py", "build vm man"),
}

# Each program in static/ is a check.
CHECKS = {path.name: Suite(f"static/test_static.py::test_check[{path.name}]", "build lint check",
                           light=True)
          for path in sorted((ROOT / "tests/static").iterdir())
          if path.is_file() and os.access(path, os.X_OK)}
