# SPDX-License-Identifier: GPL-2.0-only
"""Reads TAP strictly: whatever is not a plain pass, announced by a plan, is a failure."""

import re
from dataclasses import dataclass, field

PLAN = re.compile(r"1\.\.(\d+)\s*(#.*)?$")
RESULT = re.compile(r"(not )?ok(?:\s+(\d+))?(?:\s|$)")
DIRECTIVE = re.compile(r"(?<!\\)#\s*(SKIP|TODO|XFAIL|XPASS)", re.IGNORECASE)


@dataclass
class Tally:
    passed: int = 0
    # Each is a verdict, below the output that led up to it.
    failures: list[str] = field(default_factory=list)


def parse(lines: list[str], exit_problem: str = "") -> Tally:
    """Judges one test program's output. `exit_problem` says how it ended, if not with status 0."""
    tally = Tally()
    plans: list[int] = []
    problems: list[str] = []
    context: list[str] = []
    count = 0

    for line in lines:
        if plan := PLAN.match(line):
            plans.append(int(plan[1]))
        elif result := RESULT.match(line):
            count += 1
            if result[2] and int(result[2]) != count and not problems:
                problems.append(f"result {count} is numbered {result[2]}")
            if result[1] or DIRECTIVE.search(line):
                tally.failures.append("\n".join([*context, line]))
            else:
                tally.passed += 1
            context = []
        elif line.startswith("Bail out!"):
            problems.append(line)
        elif not line.startswith("TAP version"):
            context.append(line)

    if len(plans) != 1:
        problems.append("more than one plan" if plans else "no plan")
    elif plans[0] != count:
        problems.append(f"planned {plans[0]} tests but ran {count}")
    elif count == 0:
        problems.append("no tests")
    # A failed test already explains a bad status.
    if exit_problem and (problems or not tally.failures):
        problems.append(exit_problem)
    if problems:
        tally.failures.append("\n".join([*context, "; ".join(problems)]))
    return tally


class KselftestSplitter:
    """Takes apart the output of run_kselftest.sh, which nests each program's TAP behind '# '."""

    START = re.compile(r"# selftests: \S+: (\S+)$")
    END = re.compile(r"(not )?ok \d+ selftests: \S+: \S+(?: # (.*))?$")

    def __init__(self) -> None:
        self.running: str | None = None
        self.lines: list[str] = []

    def feed(self, line: str) -> tuple[str, Tally] | None:
        """Returns a program's name and tally when `line` ends it."""
        if self.running is None:
            if start := self.START.match(line):
                self.running, self.lines = start[1], []
        elif end := self.END.match(line):
            name, self.running = self.running, None
            return name, parse(self.lines, end[2] or ("failed" if end[1] else ""))
        else:
            self.lines.append(line.removeprefix("# "))
        return None
