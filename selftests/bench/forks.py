# SPDX-License-Identifier: GPL-2.0-only
"""What confinement adds to a fork and exec.

The state of the kernel's allocators moves the whole job by thousands of instructions, but little from one process to
the next. So each figure is the difference between neighbouring processes.
"""

import statistics
from collections.abc import Callable
from pathlib import Path

# Now and then one process is far from its neighbours, so the middle one counts.
PROCESSES = 7

Job = Callable[[], int]


def added(plain: Job, confined: Job) -> int:
    return statistics.median_low(confined() - plain() for _ in range(PROCESSES))


def added_by_hooks(outsider: Job, pins: Path) -> int:
    """Leaves paddock's programs detached. They stay loaded, since freeing them would stir the allocators."""
    attached = statistics.median_low(outsider() for _ in range(PROCESSES))
    for program in pins.glob("hooks-*/*-program"):
        program.with_name(program.name.removesuffix("-program")).unlink(missing_ok=True)
    return attached - statistics.median_low(outsider() for _ in range(PROCESSES))
