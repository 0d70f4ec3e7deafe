# SPDX-License-Identifier: GPL-2.0
"""What scripts/apply did to a tree, kept there so that it can be undone."""

import gzip
import json
import os
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .cli import Refusal
from .merge import Collision, merge_files
from .stage import Content, Snapshot


@dataclass
class Change:
    before: Snapshot
    after: Snapshot
    patches: int
    undoes: int | None = None   # an index into Journal.applied
    digests: list[str] = field(default_factory=list)   # of the patches that the tree then had
    # Of a plain tree:
    new_folders: list[str] = field(default_factory=list)
    # Of a git tree:
    branch: str = ""
    old_commit: str = ""
    new_commit: str = ""

    def reversed_on(self, now: Snapshot) -> Snapshot:
        """The files without this change, but with whatever was done to them since."""
        result: Snapshot = {}
        edited = []
        for name, current in now.items():
            before, after = self.before[name], self.after[name]
            if current in (before, after):
                result[name] = before
            elif not before and current and after and current.data == after.data:
                result[name] = None
            elif before and after and current:
                try:
                    result[name] = Content(merge_files(name, after.data, before.data, current.data),
                                           (before if current.mode == after.mode else current).mode)
                except Collision:
                    edited.append(name)
            else:
                edited.append(name)
        if edited:
            raise Refusal("undoing would lose later changes to these files, so nothing was undone:"
                          + "".join(f"\n  {name}" for name in edited)
                          + "\nSave those changes and take them out, then try again.")
        return result


def partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.perf-device-new")


def replace(path: Path, content: Content) -> None:
    """Write all of a file or none, and leave its other hard links alone."""
    partial(path).unlink(missing_ok=True)
    try:
        partial(path).write_bytes(content.data)
        partial(path).chmod(content.mode)
        os.replace(partial(path), path)
    finally:
        partial(path).unlink(missing_ok=True)


def decode(saved: dict[str, Any]) -> Change:
    for side in "before", "after":
        saved[side] = {name: file and Content(file["data"].encode("latin-1"), file["mode"])
                       for name, file in saved[side].items()}
    return Change(**saved)


class Journal:
    """A change is pending from before its first write until after its last."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.applied: list[Change] = []
        self.pending: Change | None = None
        if not path.exists():
            return
        try:
            saved = json.loads(gzip.decompress(path.read_bytes()))
            self.applied = [decode(change) for change in saved["applied"]]
            self.pending = saved["pending"] and decode(saved["pending"])
        except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError) as error:
            raise Refusal(f"{path} is damaged ({error}). Remove it to go on; "
                          "what was applied before can then not be undone.") from None

    def save(self) -> None:
        if not self.applied and not self.pending:
            self.path.unlink(missing_ok=True)
            return
        text = json.dumps({"applied": [asdict(change) for change in self.applied],
                           "pending": self.pending and asdict(self.pending)},
                          default=lambda data: data.decode("latin-1"))
        replace(self.path, Content(gzip.compress(text.encode(), 1), 0o644))

    def begin(self, change: Change) -> None:
        self.pending = change
        self.save()

    def end(self, happened: bool) -> None:
        if self.pending and happened:
            if self.pending.undoes is None:
                self.applied.append(self.pending)
            else:
                del self.applied[self.pending.undoes]
        self.pending = None
        self.save()
