# SPDX-License-Identifier: GPL-2.0
"""Try patches on a copy of the few files that they touch."""

import re
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

from .git import Git
from .merge import Collision, merge_hunk
from .patch import Conflict, Patch


@dataclass(frozen=True)
class Content:
    data: bytes
    mode: int


# Keyed by the path from the top of the kernel. None is a file that is not there.
Snapshot = dict[str, Content | None]


class Stage:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.loaded: Snapshot = {}
        self.git = Git(scratch, GIT_CEILING_DIRECTORIES=str(scratch.parent))

    def load(self, snapshot: Snapshot) -> None:
        """Start afresh from these files."""
        self.loaded = snapshot
        self.git.folder = Path(tempfile.mkdtemp(dir=self.scratch))
        self.put(snapshot)

    def put(self, snapshot: Snapshot) -> None:
        for name, content in snapshot.items():
            if content:
                path = self.git.folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.data)
                path.chmod(0o755 if content.mode & stat.S_IXUSR else 0o644)

    def content(self, name: str) -> Content | None:
        path, original = self.git.folder / name, self.loaded[name]
        if not path.exists():
            return None
        mode = stat.S_IMODE(path.stat().st_mode)
        if original and not (original.mode ^ mode) & stat.S_IXUSR:
            mode = original.mode
        return Content(path.read_bytes(), mode)

    def read(self, names: Iterable[str]) -> Snapshot:
        return {name: self.content(name) for name in names}

    def peel(self, patches: list[Patch]) -> list[Patch]:
        """Take off the patches that the files have, last first, and return them.

        Of each patch, only the part for the loaded files counts.
        """
        present = []
        for patch in reversed(patches):
            names = [name for name in patch.paths if name in self.loaded]
            if names and all((self.git.folder / name).exists()
                             for name in names if name in patch.new_paths):
                try:
                    patch.apply(self.git, "--reverse", *(f"--include={name}" for name in names))
                    present.append(patch)
                except Conflict:
                    pass
        return present[::-1]

    def fits(self, patch: Patch) -> bool:
        try:
            patch.apply(self.git, "--check")
            return True
        except Conflict:
            return False

    def apply(self, patch: Patch) -> list[str]:
        """Apply a patch, and merge the hunks that git rejects. Return the files of those."""
        folder = self.git.folder
        if any((folder / name).exists() == (name in patch.new_paths) for name in patch.paths):
            patch.apply(self.git)
            return []
        try:
            patch.apply(self.git, "--reject")
            return []
        except Conflict:
            if not (rejects := [name for name in patch.paths if (folder / f"{name}.rej").exists()]):
                raise
        for name in rejects:
            path, reject = folder / name, folder / f"{name}.rej"
            for hunk in re.split(rb"(?m)^(?=@@ )", reject.read_bytes())[1:]:
                line = int(re.split(rb"[-, ]+", hunk)[1])
                try:
                    path.write_bytes(merge_hunk(name, hunk, path.read_bytes()))
                except Collision:
                    raise Conflict(f"{patch.name} does not apply:\n  {name}: differs from what "
                                   f"the patch expects near line {line}") from None
            reject.unlink()
        return rejects

    def diff(self, before: Snapshot, after: Snapshot) -> bytes:
        self.load(before)
        self.git.raw("init", "--template=")
        self.git.raw("add", "--force", ".")
        self.put(after)
        self.git.raw("add", "--force", "--intent-to-add", ".")
        return self.git.raw("diff", "--no-renames")
