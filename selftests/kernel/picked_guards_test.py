#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A boundary with `guards: none` enforces its own rules, and changes nothing else."""

import os

import tap
from live_policy import LiveCase, can_read, enter, log_records, paddock
from peers import Daemon, listen, neighbours_boundary, read_semaphore
from residents import Resident


class PickedGuards(LiveCase):
    def test_its_tasks_count_as_the_host_until_a_guard_is_over_them(self):
        cases = {"allows-host": ("deny", "allow", "host"), "denies-host": ("allow", "deny", "host"),
                 "allows-name": ("deny", "allow", f"boundary {self.name}")}
        boundaries = [neighbours_boundary(self, name, *case) for name, case in cases.items()]
        unguarded = self.boundary(guards="none")
        self.apply(unguarded, *boundaries)
        self.assert_confined()
        neighbours = {name: Resident(self, self.cgroup(name)) for name in cases}
        ports = {name: neighbour.call(listen) for name, neighbour in neighbours.items()}
        for number, (over, is_host) in enumerate((([unguarded], True), ([self.boundary(guards="tamper")], False),
                                                  ([unguarded, self.boundary("-more", guards="tamper")], False))):
            self.apply(*over)
            daemon = Daemon(self, f"daemon-{number}")
            for name, allowed in zip(cases, (is_host, not is_host, True)):
                verdicts = daemon.verdicts(neighbours[name], ports[name])
                self.assertEqual(verdicts, {**dict.fromkeys(verdicts, allowed), "sigio back": True}, (name, number))

    def test_without_the_cgroups_guard_it_manages_any_cgroup(self):
        elsewhere = self.cgroup("elsewhere")
        # This one has the hook for moves attached.
        waiving = self.boundary("-waiving", select={"cgroups": f"/{self.name}/waiving"}, waive={"cgroups": "a test"})
        self.apply(self.boundary(guards="none"), waiving)
        for cgroup, allowed in (self.inside, True), (self.cgroup("waiving"), False):
            task = Resident(self, cgroup)
            paddock("explain", "--pid", task.pid, "write", elsewhere / "cgroup.procs", status=0 if allowed else 1)
            self.assertEqual([task.may(os.mkdir, elsewhere / cgroup.name), task.may(enter, elsewhere)], [allowed] * 2)
        self.assertEqual(log_records(self.name), [])

    def test_it_cannot_make_itself_a_hole(self):
        select = {"cgroups": f"/{self.name}/inside", "except": {"cgroups": f"/{self.name}/inside/hole"}}
        self.apply(self.boundary(select=select, guards="none"))
        Resident(self, self.inside).call(os.mkdir, self.inside / "hole")
        self.assert_confined(self.inside / "hole")

    def test_what_it_makes_is_as_the_host_would_have_made_it(self):
        made = self.inside / "made"
        named = self.boundary("-named", select={"cgroups": f"/{self.name}/inside/made"})
        others = [named, neighbours_boundary(self, "denies-name", "allow", "deny", f"boundary {self.name}-named"),
                  neighbours_boundary(self, "allows-host", "deny", "allow", "host")]
        self.apply(self.boundary(guards="none"), *others)
        daemon = Daemon(self, "daemon")
        daemon.task.call(os.mkdir, made)
        target, denying = Resident(self, made), Resident(self, self.cgroup("denies-name"))
        self.assertFalse(denying.may(os.kill, target.pid, 0))
        self.assertEqual([record["object"] for record in log_records(f"{self.name}-denies-name")],
                         [f"boundary {self.name}-named"])
        allowing = Resident(self, self.cgroup("allows-host"))
        paddock("explain", "--pid", allowing.pid, "signal", "boundary", self.name)
        paddock("remove", self.name)
        self.assertTrue(allowing.may(read_semaphore, daemon.semaphore))

    def test_learning_keeps_the_choice(self):
        for guards, printed in ("none", "guards: none\n"), (["tamper", "mounts"], "guards:\n  - mounts\n  - tamper\n"):
            self.apply(self.boundary(guards=guards, mode="audit", default="deny", deny=None))
            self.assertTrue(can_read(self.inside, self.allowed))
            self.assertIn(printed, paddock("learn", "--boundary", self.name))


tap.main()
