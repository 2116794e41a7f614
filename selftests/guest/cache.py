# SPDX-License-Identifier: GPL-2.0-only
"""The Python side of cache.sh: files that are made once and shared by all guests."""

import fcntl
import os
import subprocess
from pathlib import Path
from typing import Callable

HERE = Path(__file__).resolve().parent


def directory() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("PADDOCK_CACHE") or Path(base) / "paddock").resolve()


def fetch(script: str, *arguments: str) -> Path:
    """Runs one of the scripts that fill the cache, and returns the path that it prints."""
    done = subprocess.run([HERE / script, *arguments], check=True, stdout=subprocess.PIPE, text=True)
    return Path(done.stdout.strip())


def cached(path: Path, build: Callable[[Path], None]) -> Path:
    """Has `build` write the file unless it exists. A rename publishes it, so readers need no lock."""
    if not path.exists():
        with open(f"{path}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                staged = Path(f"{path}.new")
                build(staged)
                staged.rename(path)
    return path
