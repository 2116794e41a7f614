# SPDX-License-Identifier: GPL-2.0-only
"""Runs tests, on this machine or in a guest, and reports what their TAP says."""

import subprocess
import time
from pathlib import Path

from discovery import Test
from report import Report
from tap_parser import KselftestSplitter, Tally, parse

LOGS = Path("build/test-logs")
TEST_SECONDS = 600
BOOT_SECONDS = 120
TIMED_OUT = 124


def log_path(name: str) -> Path:
    LOGS.mkdir(parents=True, exist_ok=True)
    return LOGS / f"{name.replace('/', '-').replace(' ', '-')}.log"


def on_host(report: Report, test: Test, kernel: str = "") -> None:
    name = f"{kernel} {test.name}".strip()
    log, start = log_path(name), time.monotonic()
    # In the foreground, so that an interrupt from the terminal reaches the test.
    command = ["timeout", "--foreground", "--kill-after=10", str(TEST_SECONDS), str(test.program)]
    with log.open("wb") as output:
        status = subprocess.call([*command, *([kernel] if kernel else [])], stdin=subprocess.DEVNULL,
                                 stdout=output, stderr=subprocess.STDOUT)
    problem = {0: "", TIMED_OUT: f"timed out after {TEST_SECONDS} s"}.get(status, f"exit={status}")
    tally = parse(log.read_text(errors="replace").split("\n"), problem)
    report.add(name, tally, time.monotonic() - start, log)


def in_guest(report: Report, tests: list[Test], kernel: str) -> None:
    """Runs tests of one suite, one after another in the same guest."""
    suite = tests[0].suite
    log = log_path(f"{kernel} {suite}")
    command = ["selftests/guest/boot", "--kernel", kernel, *(["--systemd"] if suite == "systemd" else []),
               "--timeout", str(BOOT_SECONDS + TEST_SECONDS * len(tests)), "--",
               "selftests/runner/in-guest", str(TEST_SECONDS), *(str(test.program) for test in tests)]
    waiting = {test.program.name: test for test in tests}
    splitter = KselftestSplitter()
    # What came after the last finished test: there a dead guest leaves its trace.
    rest: list[str] = []
    start = time.monotonic()

    with log.open("w", buffering=1) as output, subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True, errors="replace") as guest:
        assert guest.stdout
        for line in guest.stdout:
            output.write(line)
            rest.append(line.rstrip("\n"))
            if splitter.running is None:
                start = time.monotonic()
            if ended := splitter.feed(rest[-1]):
                program, tally = ended
                report.add(f"{kernel} {waiting.pop(program).name}", tally, time.monotonic() - start, log)
                rest = []

    failures = [f"{test.name} did not finish" for test in waiting.values()]
    if guest.returncode or failures:
        failures.insert(0, "\n".join([*rest, f"the guest ended with status {guest.returncode}"]))
        report.add(f"{kernel} {suite} guest", Tally(0, failures), time.monotonic() - start, log)
