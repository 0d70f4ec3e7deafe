# SPDX-License-Identifier: GPL-2.0
"""scripts/apply on a tree that quilt manages, or that another user owns."""

import os

from sandbox import write
from vendor import BASE, CORE, PATCHED, SCRIPT, STREAM, Vendor

MINE = "int mine;\n"


class Quilt(Vendor):
    def quilt(self, *args):
        return self.succeeds("env", "-C", self.tree, "quilt", "--quiltrc=-", *args,
                             QUILT_PATCHES="debian/patches").stdout

    def vendor_patch(self, name):
        self.quilt("new", name)
        self.quilt("add", CORE)
        write(self.tree / CORE, (self.tree / CORE).read_text() + MINE)
        self.quilt("refresh")

    def source(self):
        return {name: text for name, text in self.texts().items()
                if not name.startswith((".pc/", "debian/"))}

    def test_series_becomes_the_top_patch(self):
        self.vendor_patch("vendor.patch")
        self.edit(self.tree / "debian/patches/series", "vendor.patch\n", "vendor.patch -p1\n# End")
        before, patched = self.state(), PATCHED | {CORE: PATCHED[CORE] + MINE}
        self.assertIn("quilt's patch debian/patches/perf-device-1.patch", self.apply())
        self.assertEqual(self.source(), patched)
        self.quilt("pop", "-a")
        self.assertEqual(self.source(), BASE)
        self.refuses("run 'quilt push -a' first")
        self.quilt("push", "-a", "--fuzz=0")
        self.assertEqual(self.source(), patched)
        self.assertTrue(os.access(self.tree / SCRIPT, os.X_OK))
        self.assertIn("already applied", self.apply())

        self.vendor_patch("later.patch")
        self.refuses("nothing was undone:\n  .pc/applied-patches", "--undo")
        self.quilt("pop")
        self.apply("--undo")
        self.assertEqual(self.state()[CORE], before[CORE])
        self.assertEqual(self.quilt("series").split(), ["vendor.patch", "later.patch"])
        self.quilt("pop", "-a")
        self.assertEqual(self.source(), BASE)

    def test_pushed_patches_in_a_git_tree(self):
        self.make_git()
        self.vendor_patch("vendor.patch")
        before = self.state()
        self.apply()
        self.assertEqual(self.quilt("top"), "perf-device-1.patch\n")
        self.apply("--undo")
        self.assertEqual(self.state(), before)

    def test_undo_under_a_later_quilt(self):
        self.apply()
        self.vendor_patch("vendor.patch")
        self.refuses("pop them first:\n  vendor.patch", "--undo")

    def test_import_of_the_list(self):
        self.quilt("import", *self.apply("--list").splitlines())
        self.quilt("push", "-a", "--fuzz=0")
        self.assertEqual(self.source(), PATCHED)


class AnotherUser(Vendor):
    def as_root(self, *options):
        """Return the files that do not belong to the tree's owner afterwards."""
        script = ('chown -R 1234:4321 "$0"; SUDO_UID=1234 scripts/apply "$@" "$0" >&2 && '
                  'find "$0" ! -uid 1234 -o ! -gid 4321')
        return self.succeeds("fakeroot", "sh", "-c", script, self.tree, *options,
                             FAKEROOTDONTTRYCHOWN="1").stdout

    def test_root_leaves_no_files_of_its_own(self):
        for prepare in str, self.make_git:
            prepare()
            self.assertEqual(self.as_root(), "")
            self.assertIn(STREAM, self.texts())
            self.assertEqual(self.as_root("--undo"), "")
            self.assertEqual(self.texts(), BASE)
