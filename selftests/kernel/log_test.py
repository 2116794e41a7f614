#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The log: what a record says, how repeats and floods are held down, and that hostile names stay text."""

import ctypes
import json
import os
import signal
import subprocess
import time
from datetime import datetime

import tap
from live_policy import (LiveCase, boundary_status, can_read, enter, errno_in, figure, log_records, paddock, scaled,
                         wait_for)

PR_SET_NAME = 15


def try_reading(paths):
    for path in paths:
        try:
            os.close(os.open(path, os.O_RDONLY))
        except PermissionError:
            pass


class Log(LiveCase):
    def line_of(self, text):
        lines = (self.files / "policy.yaml").read_text().splitlines()
        return f"{self.files}/policy.yaml:{next(i for i, line in enumerate(lines, 1) if str(text) in line)}"

    def test_records_explain_themselves_and_repeats_merge(self):
        self.apply(self.boundary(audit={"read": self.allowed}))
        errno_in(self.inside, lambda: (os.setuid(1000), try_reading([self.denied] * 50 + [self.allowed])))
        self.assertFalse(can_read(self.inside, "/proc/kcore"))
        denied, audited, guarded = log_records(self.name)[:3]
        self.assertAlmostEqual(datetime.fromisoformat(denied.pop("time")).timestamp(), time.time(), delta=60)
        self.assertGreater(denied.pop("pid"), os.getpid())
        denied.pop("first_time")
        self.assertEqual(denied, {"verdict": "denied", "boundary": self.name, "cgroup": f"/{self.name}/inside",
                                  "uid": 1000, "comm": open("/proc/self/comm").read().strip(), "verb": "read",
                                  "object": str(self.denied), "rule": self.line_of(self.denied), "count": 50})
        self.assertEqual((audited["verdict"], audited["rule"]), ("audited", self.line_of(self.allowed)))
        self.assertIn(guarded["guard"], ("debug-interfaces", "privileges"))
        self.assertRegex(guarded["rule"], r"\.yaml:\d+$")
        self.assertIn(f"denied read {self.denied}, by {self.name}: {self.line_of(self.denied)};", paddock("log"))

    def test_interleaved_repeats_merge(self):
        self.apply(self.boundary(deny={"read": f"{self.files}/pair-*"}))
        pairs = [[self.file(f"pair-{i}-{side}") for side in "ab"] for i in range(100)]
        errno_in(self.inside, lambda: [try_reading(pair * 3) for pair in pairs])
        self.assertEqual([record["count"] for record in log_records(self.name)], [3] * 200)

    def test_audit_mode_and_the_default(self):
        self.apply(self.boundary(mode="audit", default="deny", deny=None))
        self.assertTrue(can_read(self.inside, self.denied))
        self.assertEqual([(record["verdict"], record["rule"]) for record in log_records(self.name)],
                         [("would-deny", "default")])

    def test_hostile_names_stay_text(self):
        hostile = b"\x1b[2J\r\x07\xff\xc2\x9b\xe2\x80\xae\""
        path = os.fsencode(self.files) + b"/hostile\n" + hostile
        os.close(os.open(path, os.O_CREAT))
        cgroup = self.cgroup(os.fsdecode(hostile))
        self.apply(self.boundary(select={"cgroups": f"/{self.name}/*"}, deny={"read": f"{self.files}/hostile*"}))
        prctl = ctypes.CDLL(None).prctl
        errno_in(cgroup, lambda: (prctl(PR_SET_NAME, b"\n" + hostile), try_reading([path])))
        escaped = r'\x1b[2J\x0d\x07\xff\xc2\x9b\xe2\x80\xae"'
        [record] = log_records(self.name)
        self.assertEqual((record["comm"], record["cgroup"]), (r"\x0a" + escaped, f"/{self.name}/{escaped}"))
        self.assertIn("den", paddock("explain", self.files / "policy.yaml", "read", record["object"], status=1))
        self.assertEqual(paddock("log", "--boundary", self.name).count("\n"), 1)
        for words in ["log"], ["log", "--json"], ["status"], ["status", "--json"], ["status", "--prometheus"]:
            output = subprocess.run(["paddock", *words], capture_output=True).stdout.decode()
            self.assertNotRegex(output, "[\0-\t\v-\x1f\x7f-\x9f\u202e]", words)

    def test_long_paths_are_cut_at_a_name_and_marked(self):
        deep = self.files.joinpath(*(letter * 200 for letter in "abc"))
        deep.mkdir(parents=True)
        fits = "f" * (254 - len(f"/{self.name}/in/"))
        self.apply(self.boundary(select={"cgroups": f"/{self.name}/in/*"}, deny={"read": [f"{self.files}/a*/**", "/"]}))
        for name, path in (fits, "/"), (fits + "g", deep):
            self.assertFalse(can_read(self.cgroup(f"in/{name}"), path))
        self.assertEqual([(record["cgroup"], record["object"]) for record in log_records(self.name)],
                         [(f"/{self.name}/in/{fits}", "/"), (f"/{self.name}/in...", f".../{'b' * 200}/{'c' * 200}")])

    def test_every_follower_gets_every_event_and_none_delays_a_verdict(self):
        self.apply()
        outputs = [self.files / f"follower-{i}" for i in range(3)]
        followers = [subprocess.Popen(["paddock", "log", "--follow", "--json", "--boundary", self.name],
                                      stdout=output.open("w")) for output in outputs]
        for follower in followers:
            self.addCleanup(follower.wait)
            self.addCleanup(follower.kill)

        def totals():
            return [sum(json.loads(line)["count"] for line in output.read_text().split("\n")[:-1])
                    for output in outputs]

        self.assertFalse(can_read(self.inside, self.denied))
        wait_for(lambda: totals() == [1, 1, 1], "the first event")
        followers[0].send_signal(signal.SIGSTOP)
        errno_in(self.inside, lambda: try_reading([self.denied] * 999))
        followers[0].send_signal(signal.SIGCONT)
        wait_for(lambda: totals() == [1000] * 3, "the repeats")

    def test_a_flood_does_not_push_out_a_neighbour(self):
        flood, count = self.cgroup("flood"), scaled(3000, 200000)
        self.apply(self.boundary(select={"cgroups": f"/{self.name}/*"},
                                 deny={"read": self.denied, "write": f"{self.files}/**"}))
        self.assertFalse(can_read(self.inside, self.denied))

        def make_directories():
            for i in range(count):
                try:
                    os.mkdir(f"{self.files}/{i}")
                except PermissionError:
                    pass

        errno_in(flood, make_directories)
        self.assertFalse(can_read(self.cgroup("late"), self.denied))
        places = [record["cgroup"].rsplit("/")[-1] for record in log_records(self.name)]
        counters = boundary_status(self.name)["counters"]
        figure(f"a flood of {count} different denials: {places.count('flood')} records kept, "
               f"{counters['overwritten']} replaced, {counters['dropped']} dropped")
        self.assertEqual([places.count(name) for name in ("inside", "flood", "late")], [1, 256, 1])
        self.assertEqual(counters["denied"], count + 2)
        self.assertEqual(len(places) + counters["dropped"] + counters["overwritten"], count + 2)
        self.assertIn(f"lost {counters['dropped']} events", paddock("log", "--boundary", self.name))

    def test_ps_works_and_the_log_stays_quiet(self):
        self.apply()
        loop = "for i in 1 2 3; do ps aux && ps -ef || exit; done"
        done = subprocess.run(["sh", "-c", loop], preexec_fn=lambda: enter(self.inside), capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("ps aux", done.stdout)
        # Of its checks, only opening /proc/PID/environ asks for a record, and those all merge.
        self.assertIn([(record["verb"], record["object"]) for record in log_records(self.name)],
                      ([], [("inspect", "host")]))
        self.assertGreater(boundary_status(self.name)["counters"]["quiet"], 0)


tap.main()
