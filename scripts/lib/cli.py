# SPDX-License-Identifier: GPL-2.0
"""Folders and error reporting for the Python scripts."""

import os
import re
import sys
from pathlib import Path
from typing import Callable, NoReturn

ROOT = Path(__file__).resolve().parents[2]
BUILD = (ROOT / (os.environ.get("BUILD") or "build")).resolve()
TREE = BUILD / "linux"


class Refusal(Exception):
    """An error whose message tells the user all they need."""


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(main: Callable[[], int], builds: bool = True) -> NoReturn:
    try:
        for folder in ROOT, BUILD:
            if builds and re.search(r"[\s:]", str(folder)):
                raise Refusal(f"'{folder}' has a space or a colon in its path, "
                              "which the kernel's build cannot handle")
        sys.exit(main())
    except (Refusal, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
