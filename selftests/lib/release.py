# SPDX-License-Identifier: GPL-2.0-only
"""The last release, which this build must be able to replace, and a way to compare the two."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

COMMIT = "a761094498f3c5c3164eef9204d26f12f80ecfc7"
# The layout that it pins. Its record in selftests/layouts, and every earlier one, is final.
LAYOUT = 2
TARGET = Path("build/release", COMMIT, "paddock")
PROGRAM = str(Path(__file__).resolve().parents[2] / TARGET)
POLICIES = Path(PROGRAM).with_name("policies")
ABSENT = f"this copy lacks the release's commit {COMMIT[:7]}, as a source tarball or a shallow clone does"


def in_history(checkout: Path) -> bool:
    """Raises if there is a repository that git cannot read, since that may well have the commit."""
    if not (checkout / ".git").exists():
        return False
    answer = subprocess.check_output(["git", "cat-file", "--batch-check"], input=COMMIT, cwd=checkout, text=True)
    return answer.split()[1] != "missing"


def require_build() -> None:
    if not TARGET.exists():
        print(f"Bail out! the release is not built: use selftests/run, or make {TARGET}")
        sys.exit(1)


def key_paths(value: Any, path: str = "") -> set[str]:
    """Each place in a JSON value, with its type. All items of a list share one place."""
    found = {f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"}
    if isinstance(value, dict):
        found.update(*(key_paths(item, f"{path}.{key}") for key, item in value.items()))
    elif isinstance(value, list):
        found.update(*(key_paths(item, f"{path}[]") for item in value))
    return found


def json_values(text: str) -> list[Any]:
    """Of one document, or of JSON Lines."""
    values = []
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        values.append(value)
        text = text[end:]
    return values


class Outcome(NamedTuple):
    """What a script can rely on. Messages are for people, and serve only to explain a failed test."""

    status: int
    values: list[Any]
    messages: str

    def lost_in(self, later: "Outcome") -> list[str]:
        """A later build may add keys."""
        lost = sorted(key_paths(self.values) - key_paths(later.values))
        return lost if later.status == self.status else [f"status {self.status}, now {later.status}", *lost]


def outcome(program: str, *words: Any, **options: Any) -> Outcome:
    done = subprocess.run([program, *map(str, words)], stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          **options)
    data = done.stdout
    # A job's own output is on standard output, so its account is a line of standard error.
    if words[:1] == ("run",):
        data = "\n".join(line for line in done.stderr.splitlines() if line.startswith("{"))
    return Outcome(done.returncode, json_values(data) if "--json" in words else [], done.stderr)
