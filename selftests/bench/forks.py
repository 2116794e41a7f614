# SPDX-License-Identifier: GPL-2.0-only
"""What confinement adds to a fork and exec.

The state of the kernel's allocators moves the whole job by thousands of instructions, but little from one process to
the next. So a confined process is compared with its neighbour. No process can be without paddock's hooks while they
are attached, so what those add to an outsider is counted instead.
"""

import functools
import json
import operator
import statistics
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import scene

# Now and then one process is far from its neighbours, so the middle one counts.
PROCESSES = 15
COUNTING = Path("/proc/sys/kernel/bpf_stats_enabled")
ONCE_A_FORK = "pd_task_alloc"

Job = Callable[[], int]


def added(plain: Job, confined: Job) -> int:
    return statistics.median_low(confined() - plain() for _ in range(PROCESSES))


def totals() -> Counter[str]:
    """How often paddock's programs have run, for how long, and how many forks they have seen."""
    total: Counter[str] = Counter()
    for program in json.loads(scene.run("bpftool", "--json", "prog", "list")):
        name, runs = program.get("name", ""), program.get("run_cnt", 0)
        if name.startswith(("pd_", "optional_")):
            total.update(runs=runs, time=program.get("run_time_ns", 0), forks=runs if name == ONCE_A_FORK else 0)
    return total


def counted_once(job: Job) -> Counter[str]:
    before = totals()
    job()
    return totals() - before


def counted(job: Job) -> Counter[str]:
    """The least of each total, since an interrupt or another task can only add to it."""
    was = COUNTING.read_text()
    COUNTING.write_text("1")
    try:
        return functools.reduce(operator.and_, (counted_once(job) for _ in range(PROCESSES)))
    finally:
        COUNTING.write_text(was)


def added_by_hooks(forking: Job, opening: Job, idle: Job, added_to_open: int) -> int:
    """The jobs are an outsider's. `idle` enters no hook once it has started, so it shows what starting takes.

    The kernel times a program, but not the way into its hook and out. An open enters one hook, and so gives that.
    """
    starting = counted(idle)
    forks, opens = counted(forking) - starting, counted(opening) - starting
    untimed = added_to_open - opens["time"] / opens["runs"]
    print(f"A fork enters {forks['runs'] / forks['forks']:.1f} hooks, each with {untimed:.0f} beyond its time.")
    return round((forks["time"] + forks["runs"] * untimed) / forks["forks"])
