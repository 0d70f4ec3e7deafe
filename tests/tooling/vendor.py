# SPDX-License-Identifier: GPL-2.0
"""A tiny series, with a backport, and a vendor's tree to apply it to."""

import shutil
from pathlib import Path

from sandbox import Sandbox, write

CORE = "kernel/events/core.c"
UAPI = "include/uapi/linux/perf_event.h"
PMU = "include/linux/perf_event.h"
HEADER = "tools/perf/util/header.h"
STREAM = "kernel/events/device/stream.c"
I915 = "drivers/gpu/drm/i915/i915_perf.c"
DRM = "drivers/gpu/drm/Makefile"
SCRIPT = "tools/perf/tests/new.sh"
FILLER = "".join(f"int filler{number};\n" for number in range(12))
CANCEL = "\t/* Ours. */\n\thrtimer_cancel(timer);\n"
BASE = {
    "Makefile": "VERSION = 7\nPATCHLEVEL = 3\nSUBLEVEL = 0\nEXTRAVERSION = -rc7\n",
    ".gitignore": "*.o\n",
    "MAINTAINERS": "PERF\n",
    CORE: f"static void perf_pmu_free(struct pmu *pmu)\n{{\n\tfree(pmu);\n}}\n{FILLER}"
          "void other(void)\n{\n\thrtimer_cancel(other);\n}\n",
    UAPI: "enum perf_event_type {\n\tPERF_RECORD_OLD = 22, /* not, = 23 */\n"
          "\tPERF_RECORD_MAX,\n};\n#define PERF_RECORD_MISC_ODD 23\n",
    PMU: f"#define PERF_PMU_CAP_OLD\tBIT(3)\n{FILLER}",
    HEADER: "enum {\n\tHEADER_A = 33,\n\tHEADER_B,\n\tHEADER_LAST_FEATURE,\n};\n",
    I915: "int i915;\n",
    "tools/perf/util/session.c": "int session;\n",
}


def changed(name, old, new):
    return {name: BASE[name].replace(old, new)}


SERIES = (
    ("kernel-patches/0001-timer.patch", "perf/core: Cancel the multiplexing timer",
     changed(CORE, "\tfree(", CANCEL + "\tfree(")),
    ("kernel-patches/0002-abi.patch", "perf: Add the ABI",
     changed(UAPI, "\tPERF_RECORD_MAX", "\tPERF_RECORD_DEVICE = 23,\n\tPERF_RECORD_MAX")
     | changed(PMU, "BIT(3)\n", "BIT(3)\n#define PERF_PMU_CAP_NEW\t0x0010\n")),
    ("kernel-patches/0003-stream.patch", "perf/core: Add streams",
     {STREAM: "int stream;\n", "MAINTAINERS": "PERF\nF: device\n"}),
    ("kernel-patches/i915-0001-oa.patch", "drm/i915: Add a PMU",
     {I915: "int i915 = 1;\n", "MAINTAINERS": "PERF\nF: device\nF: i915\n"}),
    ("tools-perf-patches/01-fixes/0001-perf-session-Skip-and-count-unknown-kernel-records.patch",
     "perf session: Skip unknown records",
     {"tools/perf/util/session.c": "int session = 1;\n", SCRIPT: "#!/bin/sh\n"}),
    ("tools-perf-patches/02-device/0001-feature.patch", "perf header: Add two features",
     changed(HEADER, "\tHEADER_LAST", "\tHEADER_C,\n\tHEADER_D,\n\tHEADER_LAST")
     | {"tools/perf/format.txt": "\tHEADER_C = 35,\n\tHEADER_D = 36,\n"}),
)
BACKPORT = {"stream.diff": "< +int stream;\n> +int older;\n",
            "left-out": "# For 6.12\n\ntimer: it has none\noa: nor this\n"}
PATCHED = BASE | {name: text for _, _, files in SERIES for name, text in files.items()}


def fill(top, files):
    for name, text in files.items():
        write(top / name, text, 0o755 if text.startswith("#!") else 0o644)


class Vendor(Sandbox):
    patches = {}

    def setUp(self):
        super().setUp()
        if not Vendor.patches:
            Vendor.patches = self.format_patches()
        fill(self.root, Vendor.patches)
        fill(self.root / "kernel-patches/backports/6.12", BACKPORT)
        self.tree = self.top / "a vendor's tree"
        fill(self.tree, BASE)

    def format_patches(self):
        self.tree = self.top / "upstream"
        fill(self.tree, BASE)
        self.make_git()
        patches = {}
        for name, subject, files in SERIES:
            fill(self.tree, files)
            self.git("add", "--all")
            self.git("commit", "-m", f"{subject}\n\nThe reason.", "--date=2001-02-03T04:05:06+0700",
                     "--author=Test Äuthor <author@example.invalid>")
            patches[name] = self.git("format-patch", "-1", "--stdout", "--no-signature") + "\n"
        shutil.rmtree(self.tree)
        return patches

    def make_git(self):
        self.git("init", "--initial-branch=vendor")
        self.git("config", "user.name", "Test Vendor")
        self.git("config", "user.email", "vendor@example.invalid")
        self.commit_all()

    def add_patch(self, subject, before, after):
        """Give the tree more files, and the series a last patch to them."""
        vendor, self.tree = self.tree, self.top / "upstream"
        fill(self.tree, before | {"Makefile": ""})
        self.make_git()
        self.commit(subject, after)
        number = len(list(self.root.glob("kernel-patches/more-*"))) + 1
        write(self.root / f"kernel-patches/more-{number:04}-more.patch",
              self.git("format-patch", "-1", "--stdout", "--no-signature") + "\n")
        shutil.rmtree(self.tree)
        self.tree = vendor
        fill(self.tree, before)

    def commit_all(self):
        self.git("add", "--all")
        self.git("commit", "-m", "The vendor's work")

    def state(self):
        """Every file and folder outside .git, with its mode and bytes."""
        return {str(path.relative_to(self.tree)):
                (path.stat().st_mode, path.is_file() and path.read_bytes())
                for path in self.tree.rglob("*") if ".git" not in path.parts}

    def texts(self):
        return {name: data.decode() for name, (_, data) in self.state().items()
                if data and Path(name).name != ".perf-device-undo"}

    def apply(self, *options, **variables):
        done = self.succeeds("scripts/apply", *options, self.tree, **variables)
        return done.stdout + done.stderr

    def refuses(self, message, *options):
        before = self.state()
        done = self.fails(message, "scripts/apply", *options, self.tree)
        self.assertEqual(self.state(), before)
        return done.stderr

    def apply_with_fault(self, function, call, fault, *options):
        """Run the script, and let a statement strike before one call of a function."""
        return self.call("/usr/bin/python3", "-Bc", f"""
import os, runpy, signal, sys
sys.path.insert(0, "scripts")
from lib import usertree
real, calls = {function}, []
def faulty(*args, **options):
    calls.append(args)
    if {call}:
        {fault}
    return real(*args, **options)
{function} = faulty
sys.argv[0] = "scripts/apply"
runpy.run_path(sys.argv[0])
""", *options, self.tree)
