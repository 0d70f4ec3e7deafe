# SPDX-License-Identifier: GPL-2.0
"""Read a patch as 'git format-patch' wrote it, and apply it. Every script does both here."""

import codecs
import email.utils
import hashlib
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .cli import ROOT, Refusal
from .git import Git

REWORDINGS = (
    (r"patch failed: (.*):(\d+)", r"\1: differs from what the patch expects near line \2"),
    (r"(.*): already exists in .*", r"\1: exists already"),
    (r"(.*): (No such file or directory|does not exist in index)", r"\1: is missing"),
)


class Conflict(Refusal):
    """A patch does not fit. The message has a line for each file in the way."""


def mail_text(path: Path) -> bytes:
    """A patch file, without what an editor or a checkout on Windows adds."""
    mail = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    return mail.replace(b"\r\n", b"\n") if mail.partition(b"\n")[0].endswith(b"\r") else mail


@dataclass(frozen=True)
class Patch:
    name: str   # the path from the top of the checkout
    author: str
    email: str
    date: str   # as git stores it
    subject: str
    body: bytes
    diff: bytes
    paths: tuple[str, ...]
    new_paths: tuple[str, ...]

    @staticmethod
    def read(path: Path) -> "Patch":
        return Patch.parse(os.path.relpath(path, ROOT), mail_text(path))

    @staticmethod
    def parse(name: str, mail: bytes) -> "Patch":
        with tempfile.TemporaryDirectory() as scratch:
            info = Git(Path(scratch)).text("mailinfo", "-b", "body", "diff", stdin=mail)
            body, diff = (Path(scratch, part).read_bytes() for part in ("body", "diff"))
        header: dict[str, str] = dict(re.findall(r"^(\w+): (.*)$", info, re.MULTILINE))
        touched = re.findall(r"^diff --git a/(\S+) b/(\S+)\n(new file )?",
                             diff.decode(errors="replace"), re.MULTILINE)
        if not touched or not header.keys() >= {"Author", "Email", "Date", "Subject"}:
            raise Refusal(f"{name} is not a patch as 'git format-patch' writes them")
        try:
            date = email.utils.parsedate_to_datetime(header["Date"])
        except ValueError as error:
            raise Refusal(f"{name}: {error}") from None
        return Patch(name, header["Author"], header["Email"],
                     f"{date.timestamp():.0f} {date.strftime('%z') or '+0000'}",
                     header["Subject"], body, diff,
                     tuple(sorted({path for old, new, _ in touched for path in (old, new)})),
                     tuple(new for _, new, created in touched if created))

    @property
    def message(self) -> bytes:
        return f"{self.subject}\n\n".encode() + self.body

    @property
    def digest(self) -> str:
        """The same whatever the line numbers and blob ids."""
        return hashlib.sha256(b"".join(re.findall(rb"(?m)^[-+ ].*\n", self.diff))).hexdigest()

    def lines(self, signs: str) -> set[tuple[str, bytes]]:
        """The lines that have a word and one of these signs, each with its file."""
        parts = re.split(rb"(?m)^diff --git \S+ b/(\S+)\n(?:[^@\n].*\n)*?(?=@@ |diff |\Z)",
                         self.diff)
        return {(name.decode(), line) for name, hunks in zip(parts[1::2], parts[2::2])
                for line in re.findall(rb"(?m)^[%s](.*\w.*)" % signs.encode(), hunks)}

    def apply(self, git: Git, *options: str) -> None:
        """Apply all of it or none. Lines may have moved, but there is no fuzz."""
        try:
            git.raw("apply", "--whitespace=nowarn", *options, stdin=self.diff, LC_ALL="C")
        except Refusal as error:
            said = str(error).splitlines()[1:]
            lines = [found.expand(wording) for line in said for pattern, wording in REWORDINGS
                     if (found := re.fullmatch(f"error: {pattern}", line))]
            raise Conflict(f"{self.name} does not apply:"
                           + "".join(f"\n  {line}" for line in lines or said)) from None
