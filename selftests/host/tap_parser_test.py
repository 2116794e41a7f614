#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""No way for a test to go wrong may count as a pass."""

import os
import subprocess
import sys
import unittest

import tap

sys.path.insert(0, "selftests/runner")
from tap_parser import KselftestSplitter, parse


def counts(text, exit_problem=""):
    tally = parse(text.split("\n"), exit_problem)
    return tally.passed, len(tally.failures)


class Parser(unittest.TestCase):
    def test_plan_may_come_first_or_last(self):
        self.assertEqual(counts("TAP version 13\n1..2\nok 1 a\nok 2 b"), (2, 0))
        self.assertEqual(counts("ok 1 a\nok 2 b\n1..2"), (2, 0))

    def test_failure_carries_only_its_own_output(self):
        tally = parse(["1..2", "# fine", "ok 1 a", "# why", "not ok 2 b"], "exit=1")
        self.assertEqual((tally.passed, tally.failures), (1, ["# why\nnot ok 2 b"]))

    def test_directives_fail(self):
        for directive in ("SKIP no root", "skip", "TODO", "XFAIL", "XPASS"):
            with self.subTest(directive):
                self.assertEqual(counts(f"1..1\nok 1 a # {directive}"), (0, 1))
        self.assertEqual(counts("1..1\nok 1 a \\# SKIP"), (1, 0))

    def test_broken_streams_fail(self):
        for text, problem in {
            "": "no plan",
            "ok 1 a": "no plan",
            "1..0 # SKIP all": "no tests",
            "1..2\nok 1 a": "planned 2 tests but ran 1",
            "1..1\nok 1 a\nok 2 b": "planned 1 tests but ran 2",
            "1..2\nok 1 a\nok 1 a": "result 2 is numbered 1",
            "1..1\nok 1 a\n1..1": "more than one plan",
            "1..1\nok 1 a\nBail out! fire": "Bail out! fire",
        }.items():
            with self.subTest(text):
                self.assertEqual(parse(text.splitlines()).failures, [problem])

    def test_bad_exit_after_passes_fails(self):
        self.assertEqual(counts("1..1\nok 1 a", "exit=139"), (1, 1))

    def test_lookalikes_are_not_results(self):
        self.assertEqual(counts("1..1\nokay\n# ok 1\n  ok 1\nok 1 a"), (1, 0))


class Splitter(unittest.TestCase):
    def test_programs_are_judged_by_their_own_tap(self):
        splitter = KselftestSplitter()
        ended = [splitter.feed(line) for line in (
            "TAP version 13", "1..4",
            "# selftests: paddock: good", "# 1..1", "# ok 1 a", "ok 1 selftests: paddock: good",
            "# selftests: paddock: liar", "# 1..1", "# not ok 1 a", "ok 2 selftests: paddock: liar",
            "# selftests: paddock: shy", "# 1..1", "# ok 1 a", "ok 3 selftests: paddock: shy # SKIP",
            "# selftests: paddock: cut", "# 1..1", "# ok 1 a",
        )]
        self.assertEqual([(name, tally.passed, tally.failures) for name, tally in filter(None, ended)],
                         [("good", 1, []), ("liar", 0, ["not ok 1 a"]), ("shy", 1, ["SKIP"])])
        self.assertEqual(splitter.running, "cut")


class Libraries(unittest.TestCase):
    def outcome(self, *command):
        environment = {**os.environ, "PADDOCK_TEST_GUEST": ""}
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=environment)
        return done.returncode, *counts(done.stdout)

    def shell(self, script):
        return self.outcome("bash", "-c", f". selftests/lib/tap.sh; {script}; tap_done")

    def python(self, body):
        script = f"import tap, unittest\nclass T(unittest.TestCase):\n def test(self):\n  {body}\ntap.main()"
        return self.outcome(sys.executable, "-c", script)

    def test_shell_passes(self):
        self.assertEqual(self.shell("tap_ok a true; tap_equal b x x; tap_expect c 2 such ls /no/file"), (0, 3, 0))

    def test_shell_failures(self):
        for script in ("tap_ok a false", "tap_equal a 'x' '*'", "tap_expect a 1 '' sh -c 'exit 2'",
                       "tap_expect a 0 yes echo no", "require_guest; tap_pass a"):
            with self.subTest(script):
                self.assertEqual(self.shell(script), (1, 0, 1))

    def test_python_passes(self):
        self.assertEqual(self.python("pass"), (0, 1, 0))

    def test_python_failures(self):
        for body in ("self.fail()", "1 / 0", "with self.subTest(): self.fail()", "self.skipTest('no')"):
            with self.subTest(body):
                self.assertEqual(self.python(body)[1:], (0, 1))

    def test_python_guard(self):
        self.assertEqual(self.outcome(sys.executable, "-c", "import tap; tap.require_guest()")[0], 1)


tap.main()
