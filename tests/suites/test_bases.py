# SPDX-License-Identifier: GPL-2.0
"""Plain 'git am' and 'patch -F0' take the patches on the base and on the backports' releases.

Only the files that the patches touch are unpacked.
"""

import re
import shutil
import subprocess

import pytest

from lib import patchlist
from lib.cli import ROOT, TREE, Refusal
from lib.git import PROJECT, Git, identity

UAPI = "include/uapi/linux/perf_event.h"
KERNELS = {f"backport-{version}": (f"linux-{version}", version)
           for version in patchlist.backports()}
KERNELS |= {"backports-main": ("linux", patchlist.main_version()),
            "oldest-6.18": ("linux-6.18.5", "6.18"), "oldest-6.12": ("linux-6.12.8", "6.12")}


@pytest.fixture(scope="module", params=KERNELS)
def kernel(request, tmp_path_factory):
    """A git tree of that kernel, and its patches."""
    name, version = KERNELS[request.param]
    old, new = set(), set()
    for patch in patchlist.read(version):
        new.update(patch.new_paths)
        old.update(f"*/{path}" for path in patch.paths if path not in new)
    git = Git(tmp_path_factory.mktemp(name), **identity(*PROJECT))
    subprocess.run(["bash", "-c", '. "$0/common.sh"; unpack_kernel "$("$0/fetch" "$1")" "${@:2}"',
                    ROOT / "scripts/lib", name, "--wildcards", "--no-wildcards-match-slash", *old],
                   cwd=git.folder, check=True)
    git.raw("init")
    git.raw("add", "--force", ".")
    git.raw("commit", "-m", "Base")
    git.raw("tag", "base")
    return git, patchlist.patches(version)


def with_patch(git, patches):
    return all(not subprocess.run(["patch", "-p1", "-F0", "--force", "--no-backup-if-mismatch",
                                   "-i", patch], cwd=git.folder, check=False).returncode
               for patch in patches)


def abi(git):
    """What the patches add to the UAPI, without comments."""
    return re.findall(r"^\+(?!\+\+|\s*(?:/?\*|$)).*",
                      git.text("diff", "base", "--", "include/uapi"), re.MULTILINE)


@pytest.fixture
def fresh(kernel, tmp_path):
    git, patches = kernel
    return Git(shutil.copytree(git.folder, tmp_path / "linux"), **identity(*PROJECT)), patches


def test_git_am_gives_the_same_abi(fresh):
    git, patches = fresh
    git.raw("am", *patches)
    assert any(re.search(r"PERF_RECORD_DEVICE\s+= 23,", line) for line in abi(git))
    assert abi(git) == abi(Git(TREE))


def test_patch_gives_what_git_am_does(fresh):
    git, patches = fresh
    git.raw("am", *patches)
    wanted = git.commit("HEAD")
    git.raw("reset", "--hard", "base")
    assert with_patch(git, patches)
    git.raw("add", "--force", ".")
    assert git.text("diff", "--cached", wanted) == ""


def test_a_changed_line_of_context_is_noticed(fresh):
    git, patches = fresh
    header = git.folder / UAPI
    last = "PERF_RECORD_MAX,"
    header.write_text(header.read_text().replace(last, f"PERF_RECORD_V,\n{last}"))
    git.raw("commit", "--all", "-m", "A vendor's record")
    with pytest.raises(Refusal, match=UAPI):
        git.raw("am", *patches)
    git.raw("am", "--abort")
    assert not with_patch(git, patches)
