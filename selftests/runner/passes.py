# SPDX-License-Identifier: GPL-2.0-only
"""Remembers which tests have passed for one state of the source, so that a long run can be resumed."""

import hashlib
import os
import subprocess
from pathlib import Path

NOT_SOURCE = {".git", "build", "__pycache__"}


def source_digest(checkout: Path) -> str:
    """Covers the commit too, since the tests of the packages build that and not the working tree."""
    digest = hashlib.sha256()
    if (checkout / ".git").exists():
        # A repository may have no commit yet.
        digest.update(subprocess.run(["git", "rev-parse", "HEAD"], cwd=checkout, capture_output=True).stdout)
    for directory, subdirectories, names in os.walk(checkout):
        subdirectories[:] = sorted(set(subdirectories) - NOT_SOURCE)
        for path in (Path(directory, name) for name in sorted(names)):
            content = path.read_bytes() if path.is_file() else b""
            digest.update(repr((str(path), path.lstat().st_mode, len(content))).encode() + content)
    return digest.hexdigest()


class Passes:
    """A `key` names a test and all that it ran on."""

    def __init__(self, checkout: Path, directory: Path) -> None:
        self.checkout = checkout
        self.source = source_digest(checkout)
        self.directory = directory / self.source

    def path(self, key: str) -> Path:
        return self.directory / hashlib.sha256(key.encode()).hexdigest()

    def recall(self, key: str) -> int:
        """How many cases passed, or 0 if the test has yet to pass."""
        return int(self.path(key).read_text()) if self.path(key).exists() else 0

    def remember(self, key: str, cases: int) -> None:
        # After an edit, nobody knows which state the test saw.
        if source_digest(self.checkout) == self.source:
            self.directory.mkdir(parents=True, exist_ok=True)
            staged = self.path(key).with_suffix(".new")
            staged.write_text(str(cases))
            staged.rename(self.path(key))
