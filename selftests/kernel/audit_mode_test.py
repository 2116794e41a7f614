#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Switching one boundary between audit mode and absent changes no verdict of any other."""

import os

import tap
from live_policy import LiveCase, can_read, paddock
from peers import Daemon, listen, neighbours_boundary
from residents import Resident


class AuditMode(LiveCase):
    def switch(self, present, *others):
        audited = self.boundary(mode="audit", default="deny", deny=None)
        paddock("apply", "--prune", self.policy(*others, *[audited] * present))

    def test_peers(self):
        cases = {"allows-host": ("deny", "allow", "host", True), "denies-host": ("allow", "deny", "host", False),
                 "allows-name": ("deny", "allow", f"boundary {self.name}", False),
                 "denies-name": ("allow", "deny", f"boundary {self.name}", True)}
        boundaries = [neighbours_boundary(self, name, *case[:3]) for name, case in cases.items()]
        self.switch(False, *boundaries)
        neighbours = {name: Resident(self, self.cgroup(name)) for name in cases}
        ports = {name: neighbour.call(listen) for name, neighbour in neighbours.items()}
        # What a daemon made while audited must count as the host's afterwards, and the other way round.
        daemons = [Daemon(self, "first")]
        for present in None, True, False:
            if present is not None:
                self.switch(present, *boundaries)
            if present:
                daemons.append(Daemon(self, "second"))
            for name, neighbour in neighbours.items():
                allowed = cases[name][3]
                for daemon in daemons:
                    verdicts = daemon.verdicts(neighbour, ports[name])
                    expected = {**dict.fromkeys(verdicts, allowed), "sigio back": True}
                    self.assertEqual(verdicts, expected, (name, present))
                if present:
                    paddock("explain", "--pid", neighbour.pid, "signal", "host", status=0 if allowed else 1)

    def assert_reads(self, task, cgroup, verdicts):
        for path, allowed in zip((self.allowed, self.denied), verdicts):
            self.assertEqual(can_read(cgroup, path), allowed, path)
            paddock("explain", "--pid", task.pid, "read", path, status=0 if allowed else 1)

    def test_it_yields_its_place_in_a_full_stack(self):
        below = self.cgroup("inside/below")
        task = Resident(self, below)
        eight = [self.boundary(f"-{i}", select={"cgroups": f"/{self.name}/inside" + "/below" * (i % 2)},
                               deny={"read": self.denied} if i == 7 else None) for i in range(8)]
        for present in False, True:
            self.switch(present, *eight)
            self.assert_reads(task, below, [True, False])

    def test_a_cgroup_that_an_audited_task_made_can_be_excepted(self):
        other = self.boundary("-other", select={"cgroups": f"/{self.name}/pool",
                                                "except": {"cgroups": f"/{self.name}/pool/free-*"}})
        maker, pool = Resident(self, self.inside), self.cgroup("pool")
        for present in False, True:
            self.switch(present, other)
            cgroup = pool / f"free-{present}"
            maker.call(os.mkdir, cgroup)
            self.assertTrue(can_read(cgroup, self.denied))
            paddock("explain", "--pid", Resident(self, cgroup).pid, "read", self.denied)
        self.assert_confined(pool)


tap.main()
