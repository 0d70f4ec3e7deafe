# SPDX-License-Identifier: GPL-2.0
"""Record a change as the top patch of a tree that quilt or dpkg-source manages.

Files that change behind quilt's back keep it from popping or refreshing its patches.
"""

import os
from itertools import count
from pathlib import Path

from .cli import Refusal
from .stage import Content, Snapshot

APPLIED = ".pc/applied-patches"


def manages(top: Path) -> bool:
    return (top / APPLIED).exists() or (top / ".pc/.version").exists()


def lines(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).splitlines() if path.exists() else []


def holding(top: Path, files: Snapshot) -> list[str]:
    """The pushed patches that change any of these files."""
    return [patch for patch in lines(top / APPLIED)
            if any((top / ".pc" / patch / name).exists() for name in files)]


def appended(path: Path, name: str) -> Content:
    data = path.read_bytes() if path.exists() else b""
    return Content(data + b"\n" * (data[-1:] not in b"\n") + f"{name}\n".encode(),
                   path.stat().st_mode & 0o777 if path.exists() else 0o644)


def push(top: Path, before: Snapshot, patch: bytes) -> tuple[str, Snapshot]:
    """The path of a new patch, and the files that 'quilt import' and 'quilt push' would write."""
    folder = (top / [*lines(top / ".pc/.quilt_patches"), "patches"][0]).resolve()
    name = [*lines(top / ".pc/.quilt_series"), "series"][0]
    series = next((place / name for place in (top / ".pc", top) if (place / name).is_file()),
                  folder / name).resolve()
    if not (folder.is_relative_to(top) and series.is_relative_to(top)):
        raise Refusal(f"quilt manages {top} with patches from outside it, in {folder}. Add the "
                      'series there; see "Plain patches" in Documentation/vendor-kernels.md.')
    listed = [line.split()[0] for line in lines(series) if line.partition("#")[0].strip()]
    if listed[-1:] != lines(top / APPLIED)[-1:]:
        raise Refusal(f"quilt manages {top}, and the last patch in {series} is not its top one; "
                      "run 'quilt push -a' first")

    name = next(name for number in count(1)
                if not (folder / (name := f"perf-device-{number}.patch")).exists())
    files = {folder / name: Content(patch, 0o644), series: appended(series, name),
             top / APPLIED: appended(top / APPLIED, name)}
    # An empty backup stands for a file that was not there.
    files |= {top / ".pc" / name / path: old or Content(b"", 0o644) for path, old in before.items()}
    return (os.path.relpath(folder / name, top),
            {os.path.relpath(path, top): content for path, content in files.items()})
