#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A resumed run skips only what has passed, for the same source and on the same images."""

import contextlib
import io
import sys
import tempfile
import unittest
from pathlib import Path

import tap

sys.path.insert(0, "selftests/runner")
import discovery
import schedule
from discovery import Test
from execute import Guest
from passes import Passes
from report import Report

CHECKOUT = Path.cwd()
OLD, NEW = Guest("old", 12, (Path("old-1"),)), Guest("new", 13, (Path("new-1"),))
SCRIPT = '#!/bin/sh\necho "${0##*/}" $1 $PADDOCK_GUEST_DEBIAN >>build/ran\necho 1..1\n'
# It stands in for a guest in which the one test passes, and ends as build/status says.
BOOT = """#!/bin/sh
echo boot $2 $4 >>build/ran
printf '%s\\n' '# selftests: paddock: k_test.sh' '# 1..1' '# ok 1' 'ok 1 selftests: paddock: k_test.sh'
exit $(cat build/status)
"""


class Resume(unittest.TestCase):
    def setUp(self):
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        self.write("selftests/guest/boot", BOOT)
        self.write("build/status", "0")

    def write(self, name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        Path(name).chmod(0o755)
        return Path(name)

    def script(self, suite, name, ending="echo ok 1"):
        return Test(suite, self.write(f"selftests/{suite}/{name}_test.sh", SCRIPT + ending))

    def run_tests(self, tests, guests=(), resume=True, short=False):
        """What really ran, and the totals."""
        ran, report = self.write("build/ran", ""), Report()
        with contextlib.redirect_stdout(io.StringIO()):
            plan = schedule.stages(tests, list(guests), short)
            schedule.run(report, Passes(Path.cwd(), Path("build/passed")), plan, resume)
        return sorted(ran.read_text().splitlines()), report.passed, report.failed

    def test_only_failures_run_again_and_passes_still_count(self):
        tests = [self.script("host", "good"), self.script("host", "bad", "echo not ok 1")]
        everything = (["bad_test.sh", "good_test.sh"], 1, 1)
        self.assertEqual(self.run_tests(tests), everything)
        self.assertEqual(self.run_tests(tests), (["bad_test.sh"], 1, 1))
        self.assertEqual(self.run_tests(tests, resume=False), everything)

    def test_any_change_of_the_source_starts_afresh(self):
        tests, source = [self.script("host", "good")], self.write("a/b.c", "1")
        for change in (lambda: None, lambda: source.write_text("2"), lambda: source.chmod(0o644),
                       lambda: source.rename("a/c.c")):
            change()
            self.assertEqual(self.run_tests(tests)[0], ["good_test.sh"])
            self.assertEqual(self.run_tests(tests)[0], [])

    def test_a_pass_during_an_edit_is_not_kept(self):
        tests, source = [self.script("host", "good", "echo 2 >a.c; echo ok 1")], self.write("a.c", "1")
        self.run_tests(tests)
        source.write_text("1")
        self.assertEqual(self.run_tests(tests)[0], ["good_test.sh"])

    def test_each_kernel_and_each_version_of_it_runs_by_itself(self):
        tests = [self.script("boots", "b"), self.script("kernel", "k")]
        self.assertEqual(self.run_tests(tests, [OLD]), (["b_test.sh old 12", "boot old 12"], 2, 0))
        on_new = (["b_test.sh new 13", "boot new 13"], 4, 0)
        self.assertEqual(self.run_tests(tests, [OLD, NEW]), on_new)
        self.assertEqual(self.run_tests(tests, [OLD, NEW._replace(images=(Path("new-2"),))]), on_new)

    def test_a_short_run_boots_once_and_a_resumed_one_does_the_rest(self):
        tests = [self.script("boots", "b"), self.script("kernel", "k")]
        self.assertEqual(self.run_tests(tests, [OLD, NEW], resume=False, short=True)[0], ["boot old 12"])
        self.assertEqual(self.run_tests(tests, [OLD, NEW]),
                         (["b_test.sh new 13", "b_test.sh old 12", "boot new 13"], 4, 0))

    def test_a_short_run_leaves_out_only_what_it_names_and_tries_the_hooks_on_both_kernels(self):
        with contextlib.chdir(CHECKOUT):
            tests = discovery.find([], slow_too=False)
            named_as_left_out = discovery.find(list(schedule.NOT_IN_A_SHORT_RUN), slow_too=False)
        placed = {(test.name, job.guest) for stage in schedule.stages(tests, [OLD, NEW], short=True)
                  for job in stage.jobs for test in job.tests}
        self.assertEqual({test.name for test in tests} - {name for name, _ in placed},
                         {test.name for test in named_as_left_out})
        for name in "kernel/containment_test.c", *schedule.CLOSE_TO_THE_KERNEL:
            self.assertLessEqual({(name, OLD), (name, NEW)}, placed)
        self.assertIn(("kernel/release_test.py", OLD), placed)

    def test_no_pass_is_kept_from_a_guest_that_failed(self):
        tests = [self.script("kernel", "k")]
        self.write("build/status", "125")
        for _ in range(2):
            self.assertEqual(self.run_tests(tests, [OLD]), (["boot old 12"], 1, 1))


tap.main()
