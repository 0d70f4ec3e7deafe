# SPDX-License-Identifier: GPL-2.0
"""Merge a change into a file that someone else has changed too.

'git am -3' needs the whole file that a patch was made from, which a vendor's tree does
not have. Here the old lines of a hunk are the base of the merge. As in git, two changes
conflict if they overlap or touch, except for the neighbours that NEIGHBOURS lists.
"""

import re
from collections import Counter
from difflib import Match, SequenceMatcher
from fnmatch import fnmatch
from typing import NamedTuple

Lines = list[str]

# How many lines of its own a file may have among those of a hunk.
REACH = 200
# The two ends of a file take part in a merge as lines.
TOP, BOTTOM = "\0top", "\0bottom"
TOP_LEVEL = r"#define |#include |[^\s#/](?!\w*:)"

ANY = r"(.*\n)*"
RESERVE = r"[ \t]*(\w*KABI_(RESERVE|USE|EXTEND(?!_))\w*\((.*,\n)*|void \*suse_kabi_padding;).*\n"
FILLER = r"\n|[ \t]*(/\*| \*|//).*\n"
GUARDED = rf"#ifndef __GENKSYMS__\n({FILLER}|{RESERVE})*#endif.*\n"
PADDING = rf"({FILLER})*(({RESERVE}|{GUARDED})({FILLER})*)+"
APPEND = r"(\n|#.*\n| *([^\s=#]+[ \t]*\+|CFLAGS_\S+[ \t]*:?)=(.*\\\n)*.*(?<!\\)\n)"
ENTRY = r"(\n|#.*\n|(source|comment) .*\n|(menu)?config .*\n(\n*[ \t].*\n)+)"

# Lines whose meaning does not depend on their order: the files, a pattern for the lines that
# the series changes, and one for the tree's if it is another. Enumerators and other members
# of a struct are not among them, since their place is their value.
NEIGHBOURS = (
    ("*Documentation/* *.gitignore *series", ANY, None),
    ("MAINTAINERS", r"([A-Z]:\s.*\n)*", None),
    ("MAINTAINERS", r"((?![A-Z]:\s).+\n([A-Z]:\s.*\n)*\n?)*", None),
    ("*Makefile *Kbuild *Build", rf"({APPEND}|ifn?(def|eq)\b.*\n{APPEND}*endif\b.*\n)*", None),
    ("*Makefile *Kbuild *Build", r"(\t\S+\.o[ \t]*\\\n)*", None),
    ("*Kconfig*", rf"({ENTRY}|(if|menu) .*\n{ENTRY}*end(if|menu)\b.*\n)*", None),
    ("*Kconfig*", r"(\t(select|imply|depends on) .*(?<!\\)\n)*", None),
    ("*.[ch]", r"(#include .*\n|\n)*", None),
    # clashes.py has made sure that these bits differ.
    ("include/linux/perf_event.h",
     r"(#define PERF_PMU_CAP_\w+[ \t]+(0x\w+|BIT\(\d+\))([ \t]*/\*.*\*/)?\n)*", None),
    ("*.[ch]", ANY, PADDING),
)


class Collision(Exception):
    """The two changes do not merge."""


class Edit(NamedTuple):
    start: int
    end: int
    new: Lines


def telling(lines: Lines) -> Lines:
    """Without those that are blank or only punctuation, which match anywhere."""
    return [line for line in lines if re.search(r"\w", line)]


def common(base: Lines, other: Lines) -> list[Match]:
    blocks = SequenceMatcher(None, base, other, autojunk=len(base) > 1000).get_matching_blocks()
    return [block for block in blocks if telling(base[block.a:block.a + block.size])]


def edits(base: Lines, other: Lines) -> list[Edit]:
    found, old, new = [], 0, 0
    for block in *common(base, other), Match(len(base), len(other), 0):
        start, end, added = old, block.a, other[new:block.b]
        # What both sides begin or end with is no part of the edit.
        while start < end and added[:1] == [base[start]]:
            start, added = start + 1, added[1:]
        while start < end and added[-1:] == [base[end - 1]]:
            end, added = end - 1, added[:-1]
        old, new = block.a + block.size, block.b + block.size
        # Lines that could stand in several places take the last, so that two edits agree.
        while start == end < old - 1 and added[:1] == [base[end]]:
            start, end, added = start + 1, end + 1, added[1:] + added[:1]
        while not added and start < end < old - 1 and base[start] == base[end]:
            start, end = start + 1, end + 1
        if start < end or added:
            found.append(Edit(start, end, added))
    return found


def text(lines: Lines) -> str:
    return "".join(f"{line}\n" for line in lines)


def independent(name: str, base: Lines, ours: Edit, theirs: Edit) -> bool:
    """Whether both edits can be kept although they touch."""
    def fits(pattern: str, edit: Edit) -> bool:
        return all(re.fullmatch(pattern, text(lines))
                   for lines in (base[edit.start:edit.end], edit.new) if lines)

    # Past the ends of the base, nothing is known of what the tree has.
    return ((theirs.end <= ours.start or ours.end <= theirs.start)
            and 0 < theirs.start and theirs.end < len(base)
            and any(fits(our_kind, ours) and fits(their_kind or our_kind, theirs)
                    for files, our_kind, their_kind in NEIGHBOURS
                    if any(fnmatch(name, pattern) for pattern in files.split())))


def merge_lines(name: str, base: Lines, ours: Lines, theirs: Lines) -> Lines:
    their_edits = edits(base, theirs)
    kept = list(their_edits)
    for edit in edits(base, ours):
        near = [other for other in their_edits
                if other.start <= edit.end and edit.start <= other.end]
        if edit in near:
            continue
        fresh = [line for line in telling(edit.new) if line not in base]
        if fresh and fresh[0] in theirs:
            # The tree has these lines among its own. They must not come twice.
            if not any(other[:2] == edit[:2] and f"\n{text(edit.new)}" in f"\n{text(other.new)}"
                       and independent(name, base, edit, other) for other in near):
                raise Collision
        elif all(independent(name, base, edit, other) for other in near):
            kept.insert(0, edit)
        else:
            raise Collision
    # The sort is stable, so of two insertions at one place ours comes first.
    result = list(base)
    for start, end, new in reversed(sorted(kept, key=lambda edit: edit[:2])):
        result[start:end] = new
    return result


def split(data: bytes) -> Lines:
    return [TOP, *data.decode("latin-1").removesuffix("\n").split("\n"), BOTTOM]


def join(lines: Lines, like: bytes) -> bytes:
    return "\n".join(lines[1:-1]).encode("latin-1") + b"\n" * like.endswith(b"\n")


def merge_files(name: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
    return join(merge_lines(name, split(base), split(ours), split(theirs)), theirs)


def same_function(heading: str, above: Lines) -> bool:
    """Whether a hunk with this heading may follow these lines of code."""
    def name(line: str) -> list[str]:
        return re.findall(r"\w+", line[:80].partition("(")[0])[-1:]

    found = (line for line in reversed(above) if re.match(r"[A-Za-z_](?!\w*:)", line))
    return name(next(found, "")) == name(heading)


def locate(base: Lines, lines: Lines, heading: str | None) -> slice | None:
    """The stretch of the file that is most like the base, if it has half of its lines."""
    counts = Counter(lines)
    anchors = sorted((row for row, line in enumerate(base)
                      if telling([line]) and 0 < counts[line] < 50),
                     key=lambda row: counts[base[row]])[:8]
    found = []
    for row, place in ((row, place) for row in anchors
                       for place, line in enumerate(lines) if line == base[row]):
        # Going outward from the anchor, the nearer of two equal matches wins.
        up = common(base[row::-1], lines[place::-1][:row + REACH])
        down = common(base[row:], lines[place:place + len(base) - row + REACH])
        matched = {row + step * (block.a + offset): place + step * (block.b + offset)
                   for step, blocks in ((-1, up), (1, down))
                   for block in blocks for offset in range(block.size)} | {row: place}
        shared = set(telling([base[row] for row in matched]))
        start, end = min(matched.values()), max(matched.values()) + 1
        # Functions often have a twin, so the place must be in the one that the hunk names.
        if 2 * len(shared) >= len(set(telling(base))) and (
                heading is None or same_function(heading, lines[:start])
                or any(counts[line] == 1 and re.match(TOP_LEVEL, line) for line in shared)):
            found.append((-len(shared), end - start, start, end))
    return slice(*min(found)[2:]) if found else None


def merge_hunk(name: str, hunk: bytes, data: bytes) -> bytes:
    """The file with a hunk of a unified diff, whose lines it does not have as they were."""
    header, *rows = split(hunk)[1:-1]
    if not rows[0].startswith(" "):
        rows.insert(0, " " + TOP)
    if not rows[-1].startswith(" "):
        rows.append(" " + BOTTOM)
    base, ours = ([row[1:] for row in rows if row[0] != sign] for sign in "+-")
    heading = header.split("@@", 2)[2].strip() if re.search(r"\.(c|h|sh|py)$", name) else None
    lines = split(data)
    place = locate(base, lines, heading)
    if not place or any(row.startswith("\\") for row in rows):
        raise Collision
    elsewhere = list(lines)
    elsewhere[place] = [f"{line}\0" for line in lines[place]]
    if locate(base, elsewhere, heading):
        raise Collision
    lines[place] = merge_lines(name, base, ours, lines[place])
    return join(lines, data)
