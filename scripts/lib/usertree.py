# SPDX-License-Identifier: GPL-2.0
"""Read and change someone else's kernel tree, be it plain files or a git checkout."""

import os
import stat
import subprocess
from pathlib import Path
from typing import Iterable

from . import quilt
from .cli import Refusal, note
from .files import listing
from .git import PROJECT, Git, identity
from .journal import Change, Journal, partial, replace
from .patch import Patch
from .stage import Content, Snapshot, Stage

JOURNAL = ".perf-device-undo"
UNFINISHED = {"rebase-apply": "'git am' or a rebase", "rebase-merge": "a rebase",
              "MERGE_HEAD": "a merge", "CHERRY_PICK_HEAD": "a cherry-pick",
              "REVERT_HEAD": "a revert", "sequencer": "a cherry-pick or a revert"}

# Each patch, with its files as it leaves them.
Steps = list[tuple[Patch, Snapshot]]


def some(names: list[str]) -> str:
    return listing(names[:10]) + (f"\n  and {len(names) - 10} more" if names[10:] else "")


def on_disk(top: Path, name: str) -> Content | None:
    path = top / name
    if path.resolve() != path:
        raise Refusal(f"{path} is a symbolic link, or is behind one; the series changes only "
                      "files that are in the tree")
    if not path.exists():
        return None
    return Content(path.read_bytes(), stat.S_IMODE(path.stat().st_mode))


class PlainTree:
    def __init__(self, top: Path) -> None:
        self.top = top
        # dpkg-source would take it for a change to the source anywhere but in quilt's folder.
        inside = quilt.manages(top) and not (top / JOURNAL).exists()
        self.journal = Journal(top / ".pc" / JOURNAL if inside else top / JOURNAL)

    def read(self, names: Iterable[str]) -> Snapshot:
        return {name: on_disk(self.top, name) for name in names}

    def check_idle(self) -> None:
        """Nothing here knows of work in progress."""

    def check_clean(self) -> None:
        """Edits are kept: undo goes back to the files as they are now."""

    def check_writable(self, change: Change) -> None:
        folders = {next(folder for folder in (self.top / name).parents if folder.exists())
                   for name in change.after} | {self.top}
        if locked := [str(folder) for folder in sorted(folders) if not os.access(folder, os.W_OK)]:
            raise Refusal(f"you cannot write to these folders:{some(locked)}")
        if quilt.APPLIED not in change.after and (held := quilt.holding(self.top, change.after)):
            raise Refusal(f"these patches of quilt's lie on top; pop them first:{some(held)}")

    def runs(self) -> list[int]:
        """The journal's changes that this tree has, the last first."""
        return list(reversed(range(len(self.journal.applied))))

    def complete(self, change: Change, stage: Stage, steps: Steps) -> str:
        """Add what else the change takes in this kind of tree, and say what that is."""
        if not quilt.manages(self.top):
            return ""
        header = "Subject: Add PERF_RECORD_DEVICE\n\nThis joins these patches of perf-device:\n\n"
        header += "".join(f"  {patch.subject}\n" for patch, _ in steps) + "\n"
        name, files = quilt.push(self.top, change.before,
                                 header.encode() + stage.diff(change.before, change.after))
        change.before |= self.read(files)
        change.after |= files
        return f", as quilt's patch {name}"

    def prepare_apply(self, change: Change, steps: Steps) -> str:
        change.new_folders = sorted({str(folder) for name in change.after
                                     for folder in Path(name).parents
                                     if not (self.top / folder).exists()})
        return f"The old files are kept in {self.journal.path.relative_to(self.top)}, for --undo."

    def prepare_undo(self, change: Change, applied: Change) -> str:
        change.new_folders = applied.new_folders
        return "Later edits, if any, are kept."

    def put(self, files: Snapshot, folders: list[str]) -> None:
        for name, content in files.items():
            path = self.top / name
            partial(path).unlink(missing_ok=True)
            if not content:
                path.unlink(missing_ok=True)
            elif content != on_disk(self.top, name):
                path.parent.mkdir(parents=True, exist_ok=True)
                replace(path, content)
        for folder in (self.top / name for name in reversed(folders)):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()

    def write(self, change: Change) -> None:
        self.put(change.after, change.new_folders)

    def settle(self, change: Change) -> bool:
        """Take back a write that broke off. Return whether it had in fact finished."""
        edited = [name for name, content in self.read(change.after).items()
                  if content not in (change.before[name], change.after[name])]
        if edited:
            raise Refusal("an earlier run broke off, and these files were changed since. "
                          f"Save those changes and take them out, then try again:{some(edited)}")
        self.put(change.before, change.new_folders)
        return False


class UserGit(Git):
    """Git with the user's identity, filters and line endings, but without their hooks."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        # A hook or 'git rebase --exec' sets these, to name its own repository.
        local = subprocess.check_output(["git", "rev-parse", "--local-env-vars"], text=True).split()
        self.env = {name: value for name, value in os.environ.items() if name not in local}
        self.env.update(GIT_LITERAL_PATHSPECS="1", GIT_OPTIONAL_LOCKS="0", GIT_CONFIG_COUNT="1",
                        GIT_CONFIG_KEY_0="core.hooksPath", GIT_CONFIG_VALUE_0=os.devnull)


class GitTree:
    def __init__(self, top: Path, git: UserGit) -> None:
        self.top = top
        self.git = git
        self.git_dir = Path(git.text("rev-parse", "--absolute-git-dir"))
        self.journal = Journal(self.git_dir / JOURNAL.lstrip("."))
        self.head = git.commit("HEAD")
        self.branch = git.ask("symbolic-ref", "--quiet", "--short", "HEAD") or "HEAD"

    def read(self, names: Iterable[str]) -> Snapshot:
        files: Snapshot = dict.fromkeys(names)
        entries = [entry.split(maxsplit=3) for entry in
                   self.git.text("ls-tree", "-z", self.head, "--", *files).split("\0") if entry]
        if odd := [name for mode, _, _, name in entries if not stat.S_ISREG(int(mode, 8))]:
            raise Refusal(f"the series changes these, which are not plain files:{some(odd)}")
        blobs = self.git.raw("cat-file", "--batch=%(objectsize)",
                             stdin="".join(f"{entry[2]}\n" for entry in entries).encode())
        end = -1
        for mode, _, _, name in entries:
            start = blobs.index(b"\n", end + 1) + 1
            end = start + int(blobs[end + 1:start])
            files[name] = Content(blobs[start:end], stat.S_IMODE(int(mode, 8)))
        return files

    def check_idle(self) -> None:
        for name, what in UNFINISHED.items():
            if (self.git_dir / name).exists():
                raise Refusal(f"{what} is in progress in {self.top}; finish or abort it first")

    def check_clean(self, *names: str) -> None:
        status = self.git.raw("status", "--porcelain", "--untracked-files=no", "--", *names)
        if dirty := [line[3:] for line in status.decode(errors="replace").splitlines()]:
            raise Refusal(f"{self.top} has uncommitted changes; commit or stash them first:"
                          + some(dirty))

    def check_writable(self, change: Change) -> None:
        self.check_clean(*change.after)
        # Git itself would overwrite those that are ignored.
        if untracked := [name for name, content in change.before.items()
                         if on_disk(self.top, name) and not content]:
            raise Refusal("the series adds files that are there already, untracked; "
                          f"move them away first:{some(untracked)}")
        if hidden := [name for name, content in change.before.items()
                      if content and (self.top / name).exists()
                      and self.checked_out(name) != content.data]:
            raise Refusal("these files have changes that 'git status' does not show; "
                          f"commit them or take them out first:{some(hidden)}")

    def checked_out(self, name: str) -> bytes:
        """A file as git would store it, in case git wrote it with CRLF."""
        content = on_disk(self.top, name)
        return content.data.replace(b"\r\n", b"\n") if content else b""

    def contains(self, commit: str) -> bool:
        return self.git.ask("merge-base", "--is-ancestor", commit, self.head) is not None

    def runs(self) -> list[int]:
        """The changes that this branch has, the last first. After a rebase, only its files tell."""
        # Runs on two branches can share their first commits, so one that ends at HEAD wins.
        ordered = sorted(enumerate(self.journal.applied),
                         key=lambda item: item[1].new_commit == self.head)
        return [index for index, change in reversed(ordered)
                if (self.contains(change.new_commit) or change.branch == self.branch != "HEAD")
                and self.read(change.before) != change.before]

    def complete(self, change: Change, stage: Stage, steps: Steps) -> str:
        return ""

    def committer(self) -> str:
        """As fast-import wants it, with a date."""
        if known := self.git.ask("var", "GIT_COMMITTER_IDENT"):
            return known
        note("git has no user.name and user.email here, so the committer is a placeholder.")
        return self.git.text("var", "GIT_COMMITTER_IDENT", stdin=b"", **identity(*PROJECT))

    def store(self, commits: list[tuple[str | None, bytes, Snapshot]]) -> str:
        """Make commits on HEAD, each from an author, a message and files. No ref moves."""
        def data(value: bytes) -> bytes:
            return b"data %d\n%s\n" % (len(value), value)

        ref, committer = "refs/perf-device/new", self.committer()
        stream = [f"reset {ref}\nfrom {self.head}\n".encode()]
        for author, message, files in commits:
            stream += [f"commit {ref}\nmark :1\nauthor {author or committer}\n"
                       f"committer {committer}\n".encode(), data(message.rstrip() + b"\n")]
            for name, content in files.items():
                if content:
                    mode = 755 if content.mode & stat.S_IXUSR else 644
                    stream += [f"M {mode} inline {name}\n".encode(), data(content.data)]
                else:
                    stream.append(f"D {name}\n".encode())
        stream.append(f"\nget-mark :1\nreset {ref}\n\ndone\n".encode())
        return self.git.text("fast-import", "--quiet", "--done", stdin=b"".join(stream))

    def aim(self, change: Change, commit: str) -> None:
        change.branch, change.old_commit, change.new_commit = self.branch, self.head, commit
        self.git.ask("update-index", "-q", "--refresh")
        self.git.raw("read-tree", "--dry-run", "-m", "-u", self.head, commit)

    def prepare_apply(self, change: Change, steps: Steps) -> str:
        self.aim(change, self.store([(f"{patch.author} <{patch.email}> {patch.date}",
                                      patch.message, files) for patch, files in steps]))
        return f"They are the commits {self.head[:12]}..{change.new_commit[:12]} on {self.branch}."

    def prepare_undo(self, change: Change, applied: Change) -> str:
        if self.head == applied.new_commit and not self.git.text(
                "for-each-ref", "--count=1", "--contains", self.head, "refs/remotes"):
            self.aim(change, applied.old_commit)
            return f"{self.branch} is back at {applied.old_commit[:12]}."
        message = ("Revert the PERF_RECORD_DEVICE series\n\n"
                   f"This takes out the {applied.patches} patches that perf-device applied.")
        self.aim(change, self.store([(None, message.encode(), change.after)]))
        return (f"{self.branch} has moved on or was pushed, so its history stays: "
                f"the new commit {change.new_commit[:12]} reverts them.")

    def write(self, change: Change) -> None:
        self.git.raw("read-tree", "-m", "-u", change.old_commit, change.new_commit)
        self.git.raw("update-ref", "-m", "perf-device: " + ("apply" if change.undoes is None
                                                            else "undo"),
                     "HEAD", change.new_commit, change.old_commit)

    def settle(self, change: Change) -> bool:
        """Take back a write that broke off. Return whether it had in fact finished."""
        self.head = self.git.commit("HEAD")
        if self.head != change.old_commit:
            return self.contains(change.new_commit)

        def is_ours(name: str) -> bool:
            # Git may have been cut off inside the file.
            data = self.checked_out(name)
            before, after = change.before[name], change.after[name]
            return data == (before.data if before else b"") or bool(
                after and after.data.startswith(data))

        if edited := [name for name in change.after if not is_ours(name)]:
            raise Refusal("an earlier run broke off, and these files were changed since. "
                          f"Save those changes and take them out, then try again:{some(edited)}")
        self.git.raw("reset", "--quiet", self.head, "--", *change.after)
        for name, content in change.before.items():
            if not content:
                (self.top / name).unlink(missing_ok=True)
        if old := [name for name, content in change.before.items() if content]:
            self.git.raw("checkout-index", "--force", "--index", "--", *old)
        return False


Tree = PlainTree | GitTree


def hand_back(tree: Tree, change: Change) -> None:
    """Give what root has written to the owner of the tree."""
    owner = tree.top.stat()
    if os.geteuid() or not owner.st_uid:
        return
    paths = {tree.top / path for name in map(Path, change.after) for path in (name, *name.parents)}
    paths.add(tree.journal.path)
    if isinstance(tree, GitTree):
        paths.update((tree.top / tree.git.text("rev-parse", "--git-common-dir")).rglob("*"))
    for path in filter(os.path.lexists, paths):
        # A file with another link may be root's own, as in a clone of root's repository.
        if not (found := path.lstat()).st_uid and (stat.S_ISDIR(found.st_mode)
                                                   or found.st_nlink == 1):
            os.lchown(path, owner.st_uid, owner.st_gid)


def open_tree(top: Path) -> Tree:
    """A kernel that is not itself the top of a repository counts as plain files.

    So does one whose repository tracks only the packaging, as Debian's does, and one
    in which quilt has pushed patches.
    """
    if (top / ".git").exists() and not any((top / name).exists()
                                           for name in (JOURNAL, quilt.APPLIED)):
        git = UserGit(top)
        if (Path(git.text("rev-parse", "--show-toplevel")) == top
                and git.ask("rev-parse", "--verify", "--quiet", "HEAD:Makefile")):
            return GitTree(top, git)
    return PlainTree(top)
