# SPDX-License-Identifier: GPL-2.0-only
"""What confinement adds to a fork and exec.

The state of the kernel's allocators moves the whole job by thousands of instructions, but little from one process to
the next. So each figure is the difference between neighbouring processes.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Now and then one process is far from its neighbours, so the middle one counts.
PROCESSES = 15
SECONDS_TO_DETACH = 120

Job = Callable[[], int]


def added(plain: Job, confined: Job) -> int:
    return statistics.median_low(confined() - plain() for _ in range(PROCESSES))


def count_trampolines() -> int:
    return Path("/proc/kallsyms").read_text().count(" bpf_trampoline_")


def detach(pins: Path, other_trampolines: int) -> None:
    """The programs stay loaded, since freeing them would stir the allocators."""
    if count_trampolines() <= other_trampolines:
        sys.exit("/proc/kallsyms does not show paddock's trampolines, so the end of detaching cannot be seen")
    for program in pins.glob("hooks-*/*-program"):
        program.with_name(program.name.removesuffix("-program")).unlink(missing_ok=True)
    # The kernel closes the links afterwards, one at a time, and the programs run until it has.
    deadline = time.monotonic() + SECONDS_TO_DETACH
    while count_trampolines() > other_trampolines:
        if time.monotonic() > deadline:
            sys.exit(f"paddock's programs were still attached after {SECONDS_TO_DETACH} s")
        time.sleep(1)


def added_by_hooks(outsider: Job, pins: Path, other_trampolines: int) -> int:
    """Leaves paddock's programs detached."""
    attached = statistics.median_low(outsider() for _ in range(PROCESSES))
    detach(pins, other_trampolines)
    return attached - statistics.median_low(outsider() for _ in range(PROCESSES))
