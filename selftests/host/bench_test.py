#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What the benchmark prints reaches the manual. Its scripts run here with every measurement and command replaced."""

import contextlib
import itertools
import json
import re
import shutil
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from unittest import mock

import tap

sys.path.insert(0, "selftests/bench")
import boundaries
import calls
import compiling
import figures

KERNELS = re.findall(r"<!-- bench:calls-(\S+) -->", figures.PAGES[1].read_text())
STALE = "stale\n"


def made_up_cost(confinement, case):
    """Each rival adds its own multiple of a number that tells the cases apart."""
    rival = 2 if "-a" in confinement else 3 if "-l" in confinement else 1 if "-d" in confinement else 0
    return 50000 + rival * (1001 + [*calls.CALLS.values(), *calls.JOBS.values()].index(case))


class Figures(unittest.TestCase):
    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.dir / "docs").mkdir()
        for page in figures.PAGES:
            (self.dir / page).write_text(figures.BLOCK.sub(rf"\1{STALE}\3", page.read_text()))
        self.enterContext(contextlib.chdir(self.dir))
        self.before = self.pages()
        self.print_logs()

    def print_logs(self):
        with (mock.patch("subprocess.Popen", side_effect=AssertionError("a real command")),
              mock.patch.multiple(calls, run=mock.Mock(), subprocess=mock.Mock(), CGROUPS=mock.MagicMock(),
                                  Path=lambda path: self.dir / "absent", apply=lambda *_: 4.26, measure=made_up_cost,
                                  kernel_memory=mock.Mock(side_effect=[1000, 13345, 500, 12380]),
                                  measure_once=made_up_cost, programs=lambda key: [2 << 20]),
              mock.patch.multiple(boundaries, PINS=self.dir / "absent", load=mock.Mock(),
                                  change_one=mock.Mock(side_effect=[90000, 150000])),
              mock.patch.multiple(calls.scene, files=contextlib.nullcontext, SCRATCH=self.dir),
              mock.patch.object(calls.lookup, "learn_address"),
              mock.patch.object(calls.forks, "added_by_hooks", return_value=500),
              mock.patch.object(compiling, "cost", return_value=["0.125", 77]), mock.patch("sys.argv", ["calls"])):
            with open("6.12.md", "w") as log, contextlib.redirect_stdout(log):
                calls.main()
                boundaries.main()
            with open("compiling.md", "w") as log, contextlib.redirect_stdout(log):
                compiling.main(self.dir)
        for kernel in set(KERNELS) - {"6.12"}:
            shutil.copy("6.12.md", f"{kernel}.md")

    def pages(self):
        return "".join(page.read_text() for page in figures.PAGES)

    def blocks(self):
        return {found[2]: found[0] for found in figures.BLOCK.finditer(self.pages())}

    def test_every_block_is_written_and_nothing_else(self):
        figures.write(self.dir, KERNELS)
        self.assertNotIn(STALE, "".join(self.blocks().values()))
        self.assertEqual(figures.BLOCK.sub(rf"\1{STALE}\3", self.pages()), self.before)
        for name, text in [("headline", "| volume: open, 4 path components | 1,001 | 2,002 | 3,003 |\n"),
                           ("headline", "| connect | 1,017 | 2,034 | 3,051 |\n"), ("headline", "| nginx request |"),
                           ("calls-6.1", "| volume: open, 10 components | 50,000 | 1,002 | 2,004 | 3,006 | 0 |\n"),
                           ("calls-6.12", "| connect by name | 50,000 | 1,017 | 2,034 | 3,051 | 0 |\n"),
                           ("calls-6.12", "| fork and exec | 50,000 | 1,522 | 2,044 | 3,066 | 500 |\n"),
                           ("scale-6.12", "| 1,000 boundaries | 1,007 |"), ("scale-6.1", "the programs were kept"),
                           ("memory-6.1", "12,345 KiB, and the machine code was 2,048 KiB"),
                           ("boundaries-6.1", "12.0 KiB. Changing one took 90 million instructions among 10, and 150"),
                           ("release", "| this one | 0.125 | 77 |\n"),
                           ("memory-6.12", "`apply` took 4.3 billion instructions"),
                           ("compiling", "| 10,000 | 0.125 | 77 | 0.125 | 77 |\n")]:
            self.assertIn(text, self.blocks()[name])

    def test_one_kernel_leaves_the_others_figures(self):
        figures.write(self.dir, ["6.1"])
        self.assertEqual({name for name, text in self.blocks().items() if STALE not in text},
                         {"compiling", "release", "calls-6.1", "scale-6.1", "memory-6.1", "boundaries-6.1"})

    def test_a_new_kernel_is_added_once_under_its_version(self):
        Path("next.md").write_text(re.sub(r"(?m)^Linux .*", "Linux 9.4.1+deb15-amd64", Path("6.12.md").read_text()))
        for _ in range(2):
            figures.write(self.dir, ["next"])
        self.assertEqual(self.pages().count(STALE), self.before.count(STALE) - 2)
        for kind, text in ("calls", "## Linux 9.4\n\n| Case"), ("scale", "On Linux 9.4:"), ("memory", "On Linux 9.4,"):
            self.assertEqual(self.pages().count(f"<!-- bench:{kind}-next -->\n{text}"), 1)

    def test_a_run_that_was_cut_short_writes_nothing(self):
        Path("6.12.md").write_text(Path("6.12.md").read_text().partition("| 5,000 instances")[0])
        self.assertRaisesRegex(SystemExit, "6.12.md is incomplete", figures.write, self.dir, KERNELS)
        self.assertEqual(self.pages(), self.before)

    def test_a_missing_marker_is_named(self):
        Path("README.md").write_text("")
        self.assertRaisesRegex(SystemExit, "marker for headline", figures.write, self.dir, KERNELS)


class Hooks(unittest.TestCase):
    def test_a_fork_pays_for_its_programs_and_for_the_way_into_each(self):
        """Here that way takes 100, and starting a job is one fork and three opens. Most jobs are disturbed."""
        times = {"pd_task_alloc": 50, "pd_file_open": 140, "a_neighbour": 9000}
        runs, interrupted = Counter(), Counter()
        disturbances = itertools.cycle([1, 4, 0, 2])

        def job(forks, opens):
            def run():
                others = next(disturbances)
                runs.update(pd_task_alloc=1 + forks + others, pd_file_open=3 + opens, a_neighbour=opens)
                interrupted.update(pd_file_open=others * 20000)
            return run

        def listing(*_):
            return json.dumps([{"name": name, "run_cnt": count, "run_time_ns": count * times[name] + interrupted[name]}
                               for name, count in runs.items()] + [{"id": 1}])

        with tempfile.NamedTemporaryFile("w+") as setting, mock.patch.object(calls.scene, "run", listing):
            with mock.patch.object(calls.forks, "COUNTING", Path(setting.name)), contextlib.redirect_stdout(None):
                added = calls.forks.added_by_hooks(job(10, 40), job(0, 900), job(0, 0), 240)
            self.assertEqual((added, setting.read()), (150 + 4 * 240, ""))


tap.main()
