# SPDX-License-Identifier: GPL-2.0
"""scripts/apply on plain files: choosing, refusing and undoing."""

import os
import re
import shlex
import shutil
import sys
import unittest

from sandbox import ROOT, write
from vendor import (BASE, CANCEL, CORE, DRM, HEADER, I915, PATCHED, PMU, SCRIPT, SERIES, STREAM,
                    UAPI, Vendor, changed, fill)

KILL = "os.kill(os.getpid(), signal.SIGKILL)"


class Choosing(Vendor):
    def test_main_series(self):
        out = self.apply()
        self.assertEqual(self.texts(), PATCHED)
        self.assertTrue(os.access(self.tree / SCRIPT, os.X_OK))
        for text in "Applied 6 patches for Linux 7.3", "CONFIG_DRM_I915":
            self.assertIn(text, out)
        self.assertNotIn("make perf", out)
        self.assertFalse((self.root / "build").exists())

    def test_backport_names_the_perf_to_use(self):
        write(self.tree / "Makefile", "VERSION = 6\nPATCHLEVEL = 12\nSUBLEVEL = 122\n")
        self.assertIn("perf of Linux 7.3: run 'make perf'", self.apply())
        texts = self.texts()
        self.assertEqual((texts[STREAM], texts[HEADER]), ("int older;\n", BASE[HEADER]))
        self.assertIn(SCRIPT, texts)
        self.assertFalse((self.root / "build").exists())

    def test_backport_is_listed_as_plain_patches(self):
        write(self.tree / "Makefile", "VERSION = 6\nPATCHLEVEL = 12\n")
        self.make_git()
        self.git("am", *self.apply("--list").splitlines())
        self.assertEqual(self.texts()[STREAM], "int older;\n")
        self.assertIn("already applied", self.apply())

    def test_backport_names_a_patch_that_is_not_there(self):
        write(self.tree / "Makefile", "VERSION = 6\nPATCHLEVEL = 12\n")
        write(self.root / "kernel-patches/backports/6.12/left-out", "\ufeff# CRLF\r\nno: why\r\n")
        self.refuses("the main series lacks:\n  no\n")

    def test_dry_run_and_list(self):
        before = self.state()
        self.assertIn("Would apply 6 patches", self.apply("--dry-run"))
        self.assertEqual(self.apply("--list").splitlines(),
                         [str(self.root / name) for name, _, _ in SERIES])
        self.assertEqual(self.state(), before)

    def test_already_applied(self):
        fill(self.tree, PATCHED)
        before = self.state()
        self.assertIn("already applied", self.apply())
        self.assertIn("already applied", self.apply("--without", "i915"))
        self.assertEqual(self.state(), before)
        self.refuses("nothing to undo", "--undo")

    def test_xe_is_a_part_of_its_own(self):
        patch = self.root / "kernel-patches/i915-0001-oa.patch"
        patch.write_text(patch.read_text().replace("drm/i915: Add", "drm/xe/oa: As for i915, add"))
        self.assertNotIn("CONFIG_DRM_XE", self.apply("--without", "xe"))
        self.assertEqual(self.texts()[I915], BASE[I915])
        self.assertIn("CONFIG_DRM_XE", self.apply("--without", "i915"))
        self.assertEqual(self.texts(), PATCHED)

    def test_without_simgpu_and_the_selftests(self):
        test = "tools/testing/selftests/perf_events/device/i915_oa_test.c"
        self.add_patch("drm/simgpu: Add it", {DRM: "obj-y += a/\n"}, {DRM: "obj-y += simgpu/\n"})
        self.add_patch("selftests/perf_events: Test i915", {}, {test: "int test;\n"})
        write(self.tree / DRM, "obj-y += vendor/\n")
        self.refuses("add --without tests")
        self.assertNotIn("SIMGPU", self.apply("--without", "tests"))
        self.assertEqual(self.texts(), PATCHED | {DRM: "obj-y += vendor/\n"})
        write(self.tree / DRM, "obj-y += a/\n")
        self.assertRegex(self.apply("--without", "I915"), "(?s)Applied 1 patch .*DRM_SIMGPU=m")
        self.assertNotIn(test, self.texts())

    def test_version_in_between(self):
        fill(self.root / "kernel-patches/backports/6.18", {"left-out": ""})
        for version, nearest in ("7.0", "6.18"), ("7.2", "7.3"), ("8.0", "7.3"), ("6.14", "6.12"):
            write(self.tree / "Makefile", "VERSION = {}\nPATCHLEVEL = {}\n".format(
                *version.split(".")))
            command = self.refuses(f"The nearest is that for {nearest}.").splitlines()[-1]
            self.assertIn(f"for Linux {nearest} to", self.succeeds(*shlex.split(command)).stdout)
        self.refuses("invalid choice: '6.14'", "--as", "6.14")
        self.assertIn("untested on Linux 6.14", self.apply("--as", "v6.12.8"))
        self.assertEqual(self.texts()[STREAM], "int older;\n")

    def test_checkout_with_a_space_and_autocrlf(self):
        kernel, self.tree = self.tree, self.root
        self.make_git()
        self.tree, self.root = kernel, self.top / "My Documents"
        shutil.move(self.top / "checkout", self.root)
        self.succeeds("git", "clone", "--config=core.autocrlf=true", ".", self.top / "a clone")
        self.root = self.top / "a clone"
        self.apply()
        self.assertEqual(self.texts(), PATCHED)
        self.assertIn("a clone/build", self.succeeds("scripts/backport", "6.12", "patches").stdout)

    def test_parts_left_out_can_follow(self):
        self.assertNotIn("I915", self.apply("--without", "i915", "--without", "perf"))
        core = self.texts()
        self.assertEqual((core[I915], core[HEADER]), (BASE[I915], BASE[HEADER]))
        self.assertIn("Applied 3 patches", self.apply())
        self.assertEqual(self.texts(), PATCHED)
        for expected in core, BASE:
            self.apply("--undo")
            self.assertEqual(self.texts(), expected)

    def test_fix_that_the_tree_has(self):
        for fix in CANCEL, "\thrtimer_cancel(&in_other_words);\n":
            fixed = changed(CORE, "\tfree(", fix + "\tfree(")
            fill(self.tree, fixed)
            self.assertIn("Skipping kernel-patches/0001-timer.patch", self.apply())
            self.assertEqual(self.texts(), PATCHED | fixed)
            self.apply("--undo")
            self.assertEqual(self.texts(), BASE | fixed)

    def test_upstream_fix_that_the_tree_lacks(self):
        faulty = BASE[CORE] + "void perf_group_detach(void);\n"
        fill(self.tree, {CORE: faulty})
        self.assertIn("lack commit 42c5ca1f0a28", self.apply("--dry-run"))
        fill(self.tree, {CORE: faulty + "void perf_promote_sibling_to_leader(void);\n"})
        self.assertNotIn("Warning", self.apply("--dry-run"))

    def test_skip(self):
        self.refuses("is of 4", "--skip", "0001")
        self.refuses("is of 0", "--skip", "no-such")
        self.apply("--skip", "0001-timer")
        self.assertEqual(self.texts(), PATCHED | {CORE: BASE[CORE]})

    def test_patches_saved_on_windows(self):
        for path in (self.root / name for name, _, _ in SERIES):
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        self.apply()
        self.assertEqual(self.texts(), PATCHED)


class Refusing(Vendor):
    def test_not_a_kernel(self):
        self.fails("is not a folder", "scripts/apply", self.tarball)
        (self.tree / CORE).unlink()
        self.refuses("not the top folder of a kernel")

    def test_unsupported_version(self):
        write(self.tree / "Makefile", "VERSION = 6\nPATCHLEVEL = 1\n")
        self.refuses("no series for Linux 6.1, only for 7.3, 6.12")

    def test_conflict(self):
        write(self.tree / I915, "int vendor;\n")
        for options in (), ("--dry-run",):
            error = self.refuses(f"i915-0001-oa.patch does not apply:\n  {I915}: differs", *options)
        self.assertIn("--without i915", error)
        self.apply("--without", "i915")

    def test_another_version_of_the_series(self):
        fill(self.tree, PATCHED | {STREAM: "int older;\n"})
        self.refuses("another version of the series")

    def test_another_version_that_this_script_applied(self):
        self.apply()
        self.edit(self.root / SERIES[2][0], "+F: device", "+F: device/")
        self.edit(self.root / SERIES[3][0], " F: device", " F: device/")
        self.refuses("another version of the series")
        self.apply("--undo")
        self.assertIn("Applied 6 patches", self.apply())

    def test_numbers_taken(self):
        for message, files in (
            ("type 23 is PERF_RECORD_V",
             changed(UAPI, "\tPERF_RECORD_MAX", "\tPERF_RECORD_V,\n\tPERF_RECORD_MAX")),
            ("type 23 is PERF_RECORD_V", {UAPI: BASE[UAPI] + "#define PERF_RECORD_V 0x17\n"}),
            ("feature 35 is HEADER_V",
             changed(HEADER, "\tHEADER_LAST", "\tHEADER_V,\n\tHEADER_LAST")),
            ("feature 36 is HEADER_V", changed(HEADER, "};", "\tHEADER_V = 36,\n};")),
            ("0x0010 is PERF_PMU_CAP_V", {PMU: BASE[PMU] + "#define PERF_PMU_CAP_V 0x10\n"}),
            ("0x0010 is PERF_PMU_CAP_V", {PMU: BASE[PMU] + "#define PERF_PMU_CAP_V (1U << 4)\n"}),
        ):
            fill(self.tree, BASE | files)
            self.refuses(message)

    def test_crlf(self):
        fill(self.tree, {name: text.replace("\n", "\r\n") for name, text in BASE.items()})
        self.refuses("CRLF line endings")

    def test_link_out_of_the_tree(self):
        folder = (self.tree / I915).parent
        folder.symlink_to(folder.rename(self.top / "i915"))
        self.refuses("symbolic link")
        self.apply("--without", "i915")
        self.assertEqual((self.top / "i915/i915_perf.c").read_text(), BASE[I915])


class Undoing(Vendor):
    def test_to_the_byte(self):
        (self.tree / CORE).write_bytes(BASE[CORE].encode() + b"/* \xff */")
        (self.tree / CORE).chmod(0o440)
        (self.tree / SCRIPT).parent.mkdir()
        os.link(self.tree / I915, self.top / "other-link")
        before = self.state()
        self.apply()
        self.assertEqual(self.state()[CORE][0], before[CORE][0])
        self.assertEqual((self.top / "other-link").read_text(), BASE[I915])
        self.assertIn("Would take 6 patches", self.apply("--undo", "--dry-run"))
        shipped = self.root / SERIES[0][0]
        shipped.write_text("The series has changed since.")
        self.apply("--undo")
        self.assertEqual(self.state(), before)

    def test_later_work_is_kept(self):
        self.apply()
        work = {"kernel/events/device/mine.c": "int mine;\n"}
        fill(self.tree, work | {CORE: PATCHED[CORE] + "int mine;\n"})
        self.apply("--undo")
        self.assertEqual(self.texts(), BASE | work | {CORE: BASE[CORE] + "int mine;\n"})

    def test_later_work_in_the_way(self):
        self.apply()
        for name in STREAM, I915:
            fill(self.tree, PATCHED | {name: "int mine;\n"})
            self.refuses(f"nothing was undone:\n  {name}\n", "--undo")

    def test_inside_another_repository(self):
        kernel, self.tree = self.tree, self.top
        write(self.top / ".gitignore", "/checkout\n")
        self.make_git()
        self.tree = kernel
        self.apply()
        self.assertEqual(self.texts(), PATCHED)
        self.assertEqual(self.git("rev-list", "--count", "HEAD"), "1")
        self.apply("--undo")
        self.assertEqual(self.git("status", "--porcelain"), "")

    def test_repository_of_the_packaging_alone(self):
        fill(self.tree, {".gitignore": "/*\n!/debian\n", "debian/rules": "all:\n"})
        self.make_git()
        self.apply()
        self.assertEqual(self.texts()[STREAM], PATCHED[STREAM])
        self.assertEqual(self.git("rev-list", "--count", "HEAD"), "1")

    def test_full_disk(self):
        before = self.state()
        done = self.apply_with_fault("usertree.replace", "len(calls) == 6",
                                     "raise OSError(28, 'No space')")
        self.assertIn("No space", done.stderr)
        self.assertEqual((done.returncode, self.state()), (1, before))

    def test_interrupt_waits_for_the_end(self):
        self.apply_with_fault("usertree.replace", "len(calls) == 6",
                              "os.kill(os.getpid(), signal.SIGINT)")
        self.assertEqual(self.texts(), PATCHED)

    def test_killed(self):
        before = self.state()
        self.apply_with_fault("usertree.replace", "len(calls) == 6", KILL)
        self.assertNotIn(self.texts(), (BASE, PATCHED))
        self.refuses("broke off", "--dry-run")
        self.apply("--undo")
        self.assertEqual(self.state(), before)

        self.apply_with_fault("usertree.replace", "len(calls) == 6", KILL)
        self.assertIn("Applied 6 patches", self.apply())
        self.apply_with_fault("usertree.replace", "len(calls) == 3", KILL, "--undo")
        self.assertNotIn(self.texts(), (BASE, PATCHED))
        self.apply("--undo")
        self.assertEqual(self.state(), before)


class RealSeries(unittest.TestCase):
    def test_the_tests_can_be_left_out(self):
        """--without tests goes by the subject, so no other patch may touch their files."""
        for path in ROOT.glob("kernel-patches/*.patch"):
            text = path.read_text()
            if not re.search(r"(?m)^Subject: \[.*?\] (drm/simgpu|selftests)", text):
                self.assertNotRegex(text, r"(?m)^diff --git .*(simgpu|tools/testing/)", path.name)

    def test_its_numbers_are_guarded(self):
        """The guard learns the numbers from the patches, so it must find them there."""
        sys.path.insert(0, str(ROOT / "scripts"))
        self.addCleanup(sys.path.remove, str(ROOT / "scripts"))
        from lib import clashes, patchlist
        from lib.stage import Content

        theirs = {UAPI: b"enum { PERF_RECORD_V = 23, PERF_RECORD_MAX };",
                  HEADER: b"enum { HEADER_V = 39, HEADER_W, HEADER_LAST_FEATURE };",
                  PMU: b"".join(b"#define PERF_PMU_CAP_V%d BIT(%d)\n" % (n, n) for n in range(32))}
        tree = {name: Content(data, 0o644) for name, data in theirs.items()}
        for version in patchlist.versions():
            taken = "\n".join(clashes.taken_numbers(patchlist.read(version), tree))
            self.assertIn("record type 23", taken)
            if version == patchlist.main_version():
                for text in "feature 39", "feature 40", "PMU capability":
                    self.assertIn(text, taken)
