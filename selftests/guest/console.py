# SPDX-License-Identifier: GPL-2.0-only
"""Judges a guest's console log."""

import re
from pathlib import Path

from machine import GuestError

# Not "Call Trace": the kernel also prints one when a memory limit does its job.
TROUBLE = re.compile(r"WARNING: (CPU|.* at )|\bBUG:|kernel BUG at|\bOops\b|Kernel panic|UBSAN:"
                     r"|rcu\w* .*detected .*stall|blocked for more than \d+ seconds")


def read(log: Path) -> str:
    return log.read_text(errors="replace") if log.exists() else ""


def check(log: Path) -> None:
    for line in read(log).splitlines():
        if TROUBLE.search(line):
            raise GuestError(f"the kernel complained: {line}")
