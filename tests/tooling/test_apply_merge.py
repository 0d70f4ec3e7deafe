# SPDX-License-Identifier: GPL-2.0
"""scripts/apply on a tree that has lines of its own near the series', before or after."""

from sandbox import write
from vendor import BASE, CORE, DRM, FILLER, I915, PATCHED, PMU, STREAM, Vendor, changed, fill

KCONFIG = "drivers/gpu/drm/Kconfig"
STRUCT = "struct pmu {\n\tint type;\n\tint (*check)(void);\n@};\n\nenum action {\n\tSTOP,\n};\n"
ENUM = "enum state {\n\tOFF,\n\tON,\n@\tLAST,\n};\n"
OBJECTS = "obj-y += a/\nobj-y += b/\n@obj-y += y/\nobj-y += z/\n"
ENTRY = "{0}\nS:\tMaintained\nF:\t{0}/\n\n".format
CONFIG = 'config {0}\n\tbool "{0}"\n\thelp\n\t  {0}.\n\n\t  If unsure, say N.\n\n'.format
FUNCTION = ("int {}(void)\n{{\n\tint a, b;\n\n\tlock();\n\ta = one();\n\tb = two();\n@"
            "\tunlock();\n\tlog();\n\treturn a + b;\n}}\n\n").format

# A file, its text, and what the series and the vendor each put at the '@'.
NEIGHBOURS = (
    (DRM, OBJECTS, "obj-y += simgpu/\n", "ifdef CONFIG_V\nobj-$(CONFIG_V)\t+= v/\nendif\n"),
    ("end/Makefile", "obj-y += a/\n@", "obj-y += simgpu/\n", "obj-y += v/\n"),
    ("list/Makefile", "x-y := \\\n\ta.o \\\n@\tz.o\n", "\toa.o \\\n", "\tv.o \\\n"),
    (KCONFIG, 'source "a"\n@source "z"\n', 'source "simgpu"\n', 'source "v"\n'),
    ("init/Kconfig", CONFIG("A") + "@" + CONFIG("Z"), CONFIG("OURS"), "config V\n\tbool\n\n"),
    ("i915/Kconfig", "config A\n\tselect B\n@\thelp\n", "\tselect OURS\n", "\tselect V\n"),
    ("Documentation/index.rst", "   a\n@   z\n", "   simgpu\n", "   v\n"),
    ("includes.c", "#include <a.h>\n@#include <z.h>\n", "#include <o.h>\n", "#include <v.h>\n"),
    ("rhel.h", STRUCT, "\n\tvoid (*sync)(void);\n", "\n\tRH_KABI_RESERVE(1)\n"),
    ("android.h", STRUCT, "\tvoid (*sync)(void);\n", "\tANDROID_KABI_RESERVE(1);\n"),
    ("suse.h", STRUCT, "\tvoid (*sync)(void);\n",
     "#ifndef __GENKSYMS__\n\tvoid *suse_kabi_padding;\n#endif\n"),
    ("used.h", STRUCT, "\tvoid (*sync)(void);\n",
     "\t/*\n\t * Padding.\n\t */\n\tRH_KABI_USE(1,\n\t\t    int v)\n\t/* Free. */\n"
     "\tRH_KABI_RESERVE(2)\n\tRH_KABI_EXTEND(int w)\n"),
)
CONFLICTS = (
    ("state.h", ENUM, "\tOURS,\n", "\tTHEIRS,\n"),
    ("state.h", ENUM, "\tOURS,\n", "\tRH_KABI_EXTEND_ENUM(THEIRS)\n"),
    ("pmu.h", STRUCT, "\tvoid (*sync)(void);\n", "\tint theirs;\n"),
    ("code.c", FUNCTION("f"), "\tours();\n", "\treturn 0;\n"),
    ("flags.h", "#define A 1\n@\nint z;\n", "#define OURS 2\n", "#define THEIRS 2\n"),
    (DRM, OBJECTS, "obj-y += simgpu/\n", "endif\n"),
    (DRM, OBJECTS, "obj-y += simgpu/\n", "obj-y := v/\n"),
    (KCONFIG, CONFIG("A") + "@" + CONFIG("Z"), CONFIG("OURS"), "\t  More on A.\n\n"),
)


def at(text, *lines):
    return text.replace("@", "".join(lines))


class Merging(Vendor):
    def offer(self, *cases):
        for path in self.root.glob("kernel-patches/more-*"):
            path.unlink()
        self.add_patch("More", {name: at(text) for name, text, _, _ in cases},
                       {name: at(text, ours) for name, text, ours, _ in cases})
        fill(self.tree, {name: at(text, theirs) for name, text, _, theirs in cases})

    def round_trip(self, merged):
        before = self.texts()
        out = self.apply()
        self.assertEqual(self.texts(), PATCHED | merged)
        self.assertIn("already applied", self.apply())
        self.apply("--undo")
        self.assertEqual(self.texts(), before)
        return out

    def test_neighbours(self):
        self.offer(*NEIGHBOURS)
        merged = {name: at(text, ours, theirs) for name, text, ours, theirs in NEIGHBOURS}
        self.assertIn(f"\n  {KCONFIG}\n  {DRM}\n", self.round_trip(merged))
        self.make_git()
        self.round_trip(merged)

    def test_neighbours_that_come_later(self):
        self.offer(*((name, text, ours, "") for name, text, ours, _ in NEIGHBOURS))
        self.apply()
        for order in 1, -1:
            fill(self.tree, {name: at(text, *lines[::order]) for name, text, *lines in NEIGHBOURS})
            self.assertIn("already applied", self.apply())
        fill(self.tree, {name: at(text, *lines) for name, text, *lines in NEIGHBOURS})
        self.apply("--undo")
        self.assertEqual(self.texts(),
                         BASE | {name: at(text, theirs) for name, text, _, theirs in NEIGHBOURS})

    def test_maintainers_and_capabilities(self):
        for path in self.root.glob("kernel-patches/*-[so]*.patch"):
            path.unlink()
        self.offer(("MAINTAINERS", ENTRY("A") + "@" + ENTRY("Z"), ENTRY("OURS"), ENTRY("V")))
        fill(self.tree, changed(PMU, "BIT(3)\n", "BIT(3)\n#define PERF_PMU_CAP_V\t0x0100\n"))
        self.apply()
        self.assertEqual(self.texts()["MAINTAINERS"], "".join(map(ENTRY, ("A", "OURS", "V", "Z"))))
        self.assertIn("CAP_NEW\t0x0010\n#define PERF_PMU_CAP_V", self.texts()[PMU])

    def test_conflicts(self):
        for case in CONFLICTS:
            with self.subTest(case):
                self.offer(case)
                self.refuses(f"more.patch does not apply:\n  {case[0]}: differs")

    def test_changed_context(self):
        def theirs(text):
            return text.replace("one()", "uno()").replace("\tlog();\n", "\tmine();\n" * 40)[:-2]

        self.offer(("code.c", FUNCTION("f"), "\tours();\n", ""))
        write(self.tree / "code.c", theirs(at(FUNCTION("f"))))
        self.round_trip({"code.c": theirs(at(FUNCTION("f"), "\tours();\n"))})

    def test_twin_of_the_place(self):
        twin = at(FUNCTION("twin")).replace("log()", "other()")
        self.offer(("code.c", twin + FUNCTION("f"), "\tours();\n", ""))
        write(self.tree / "code.c", twin + "int f(void)\n{\n\treturn 0;\n}\n")
        self.refuses("code.c: differs")
        # Two places in the function itself are as like it.
        head, body = at(FUNCTION("f")).replace("log()", "mine()").split("\n\n")[:2]
        write(self.tree / "code.c", f"{head}\n\n{body[:-1]}{body}\n")
        self.refuses("code.c: differs")

    def test_change_that_the_tree_has_among_its_own(self):
        self.offer((DRM, OBJECTS, "obj-y += o/\n", "obj-y += v/\nobj-y += o/\n"))
        (self.root / "kernel-patches/0003-stream.patch").unlink()
        theirs = self.texts()[DRM]
        self.assertIn("more.patch: the tree has this change", self.apply("--without", "i915"))
        self.assertEqual(self.texts()[DRM], theirs)


class EditedSince(Vendor):
    def setUp(self):
        super().setUp()
        self.add_patch("More", {}, {"more.c": FILLER})

    def test_in_the_series_own_lines(self):
        self.apply("--without", "i915")
        edits = {CORE: PATCHED[CORE].replace("cancel(timer)", "cancel(&mine)"),
                 STREAM: "int mine;\n", "more.c": FILLER.replace("filler3", "mine")}
        fill(self.tree, edits)
        self.assertIn("already applied", self.apply("--without", "i915"))
        self.assertIn("Applied 1 patch ", self.apply())
        self.assertEqual(self.texts(), PATCHED | edits)

    def test_without_the_record(self):
        fill(self.tree, PATCHED | {"more.c": FILLER.replace("filler3", "mine")})
        before = self.state()
        out = self.apply()
        self.assertIn("already applied", out)
        self.assertIn("another version of them:\n  kernel-patches/more-0001", out)
        self.assertEqual(self.state(), before)
        fill(self.tree, {PMU: BASE[PMU]})
        (self.tree / "kernel/events/device/stream.c").unlink()
        self.refuses("another version of the series")

    def test_patch_that_was_taken_out(self):
        self.apply()
        fill(self.tree, {CORE: BASE[CORE], I915: PATCHED[I915] + "int mine;\n"})
        self.assertIn("Applied 1 patch ", self.apply())
        self.assertEqual(self.texts()[CORE], PATCHED[CORE])
