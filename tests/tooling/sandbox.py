# SPDX-License-Identifier: GPL-2.0
"""A scratch checkout of the tooling, with a cache of its own and a tiny kernel."""

import hashlib
import os
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REAL_TREE = ROOT / (os.environ.get("BUILD") or "build") / "linux"
SPDX = "SPDX-License-Identifier: GPL-2.0"
SELFTESTS = "tools/testing/selftests/perf_events/device"
KERNEL = {
    "Makefile": "kernelversion:\n\t@echo 7.3.8\n",
    ".gitignore": "*.o\n",
    "kernel/core.c": f"// {SPDX}\nint core;\n",
    "kernel/other.c": "int other;\n",
    "kernel/shipped.o": "ignored, yet part of the tarball\n",
    "Documentation/index.rst": "Index\n",
    "tools/perf/perf.c": "int perf;\n",
}


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Sandbox(unittest.TestCase):
    def setUp(self):
        self.top = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.top)
        self.root = self.top / "checkout"
        self.tree = self.root / "build/linux"
        for name in "scripts", "tests":
            shutil.copytree(ROOT / name, self.root / name,
                            ignore=shutil.ignore_patterns("*.patch", "__pycache__"))
        for name in "Makefile", ".gitignore", ".gitattributes":
            shutil.copy(ROOT / name, self.root)

        for name, text in KERNEL.items():
            write(self.top / "linux-7.3.8" / name, text)
        self.tarball = self.top / "linux-7.3.8.tar.xz"
        with tarfile.open(self.tarball, "w:xz", preset=0) as tar:
            tar.add(self.top / "linux-7.3.8", "linux-7.3.8")

        # Not Debian, so that nothing is installed or fetched from a mirror.
        write(self.top / "os-release", "ID=other\n")
        self.env = {
            "PATH": os.environ["PATH"], "HOME": str(self.top / "home"),
            "OS_RELEASE": str(self.top / "os-release"), "KERNEL_ORG": f"{self.top.as_uri()}/org",
            "LINUX_URL": self.tarball.as_uri(), "LINUX_SHA256": sha256(self.tarball),
        }
        self.downloads = self.top / "home/.cache/perf-device/dl"

    def call(self, *command, stdin="", **variables):
        return subprocess.run(command, cwd=self.root, env=self.env | variables, input=stdin,
                              capture_output=True, text=True, check=False)

    def succeeds(self, *command, **options):
        done = self.call(*command, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done

    def fails(self, message, *command, **options):
        done = self.call(*command, **options)
        self.assertNotEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn(message, done.stdout + done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done

    def git(self, *args):
        return self.succeeds("git", "-C", self.tree, *args).stdout.strip()

    def cover(self, folder):
        self.git("commit", "--allow-empty", "-m", f"A series\n\nIts letter.\n\nFolder: {folder}")

    def commit(self, subject, files, trailers=""):
        for name, text in files.items():
            write(self.tree / name, text, 0o755 if text.startswith("#!") else 0o644)
        self.git("add", "--", *files)
        self.git("commit", "-m", f"{subject}\n\nThe reason.\n\n{trailers}")

    def make_series(self):
        self.succeeds("scripts/tree")
        self.cover("kernel-patches")
        self.commit("core: Change it", {"kernel/core.c": f"// {SPDX}\nint core = 1;\n"})
        self.commit("core: Test and describe it", {
            f"{SELFTESTS}/ring_test.c": f"// {SPDX}\nint ring;\n",
            f"{SELFTESTS}/run.sh": f"#!/bin/sh\n# {SPDX}\ntrue\n",
            "Documentation/gpu/new.rst": f".. {SPDX}\n",
            "Documentation/index.rst": "Index, longer\n"})
        self.cover("tools-perf-patches/01-fixes")
        self.commit("perf: Fix it", {"tools/perf/perf.c": "int perf = 1;\n",
                                     "tools/perf/Documentation/new.txt": "A page\n"})
        self.succeeds("scripts/export")

    def patch(self, folder="kernel-patches"):
        return min((self.root / folder).glob("*.patch"))

    def edit(self, path, old, new):
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new))
