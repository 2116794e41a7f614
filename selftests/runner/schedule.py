# SPDX-License-Identifier: GPL-2.0-only
"""Decides what runs where and in which order, and leaves out what has already passed."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import execute
from discovery import Test
from execute import Guest
from passes import Passes
from report import Report

CPUS = len(os.sched_getaffinity(0))
# Each has 2 GB of memory.
MOST_GUESTS = 4
# The longest first, so that the short ones fill the processors at the end.
GUEST_SUITES = ("kernel", "systemd", "boots")
SHARING_A_GUEST = ("kernel", "systemd")


class Job(NamedTuple):
    """One test that starts on the host, or all those that share one boot."""

    tests: list[Test]
    guest: Guest | None = None


def stages(tests: list[Test], guests: list[Guest]) -> list[tuple[int, list[Job]]]:
    """Each with the number of its jobs that run at once. No guest has to share its processor and miss a deadline."""
    in_guests = []
    for suite in GUEST_SUITES:
        chosen = [test for test in tests if test.suite == suite]
        groups = [chosen] if chosen and suite in SHARING_A_GUEST else [[test] for test in chosen]
        in_guests += [Job(group, guest) for group in groups for guest in reversed(guests)]
    on_host = [(CPUS, [Job([test]) for test in tests if test.suite == suite]) for suite in ("lint", "host")]
    return [*on_host, (min(CPUS, MOST_GUESTS), in_guests)]


def run_job(report: Report, passes: Passes, job: Job, resume: bool) -> None:
    keys = {test: f"{test.name} {job.guest}" for test in job.tests}
    tests = []
    for test in job.tests:
        if resume and (cases := passes.recall(keys[test])):
            report.add_earlier(execute.title(test.name, job.guest), cases)
        else:
            tests.append(test)
    if not tests:
        return
    if job.guest and tests[0].suite in SHARING_A_GUEST:
        tallies = execute.in_guest(report, tests, job.guest)
    else:
        tallies = {tests[0]: execute.on_host(report, tests[0], job.guest)}
    for test, tally in tallies.items():
        if not tally.failures:
            passes.remember(keys[test], tally.passed)


def run(report: Report, passes: Passes, tests: list[Test], guests: list[Guest], resume: bool) -> None:
    for width, jobs in stages(tests, guests):
        pool = ThreadPoolExecutor(width)
        try:
            list(pool.map(lambda job: run_job(report, passes, job, resume), jobs))
        finally:
            # After an interrupt, the jobs that are waiting must not start.
            pool.shutdown(cancel_futures=True)
