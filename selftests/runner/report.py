# SPDX-License-Identifier: GPL-2.0-only
"""Prints results as they come from any thread, and keeps the totals."""

import textwrap
import threading
from pathlib import Path

from tap_parser import Tally


class Report:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.passed = 0
        self.failed = 0
        self.culprits: list[str] = []
        self.omissions: list[str] = []

    def leave_out(self, names: list[str], reason: str) -> None:
        self.omissions.append(f"Not run: {', '.join(names)}, since {reason}")

    def add(self, name: str, tally: Tally, seconds: float, log: Path) -> None:
        with self.lock:
            self.passed += tally.passed
            self.failed += len(tally.failures)
            verdict = "FAIL" if tally.failures else "ok"
            total = tally.passed + len(tally.failures)
            print(f"{verdict:4} {name:48} {tally.passed:4}/{total:<4} {seconds:6.1f} s", flush=True)
            if tally.failures:
                self.culprits.append(name)
                print(textwrap.indent("\n".join([*tally.failures, f"log: {log}"]), "     | "), flush=True)

    def add_earlier(self, name: str, cases: int) -> None:
        with self.lock:
            self.passed += cases
            print(f"{'ok':4} {name:48} {cases:4}/{cases:<4}  earlier", flush=True)

    def finish(self) -> int:
        """Prints the last line, and returns the exit status."""
        for omission in self.omissions:
            print(omission)
        if self.culprits:
            print(f"Failures in: {', '.join(self.culprits)}")
        print(f"{self.passed} passed, {self.failed} failed")
        return 0 if self.passed and not self.failed else 1
