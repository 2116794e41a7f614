#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A boundary with `guards: none` enforces its own rules, and changes nothing else."""

import ctypes
import os

import tap
from live_policy import LiveCase, can_read, enter, log_records, paddock
from peers import Daemon, listen, neighbours_boundary
from residents import Resident, checked, libc

SYS_CLONE3, CLONE_INTO_CGROUP, SIGCHLD = 435, 1 << 33, 17


def clone_into(cgroup):
    arguments = (ctypes.c_uint64 * 11)(CLONE_INTO_CGROUP, 0, 0, 0, SIGCHLD)
    arguments[10] = os.open(cgroup, os.O_PATH)
    child = checked(libc.syscall(SYS_CLONE3, arguments, ctypes.c_size_t(ctypes.sizeof(arguments))))
    if not child:
        os._exit(0)
    os.waitpid(child, 0)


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
            self.assertEqual([task.may(clone_into, elsewhere), task.may(os.mkdir, elsewhere / cgroup.name),
                              task.may(enter, elsewhere)], [allowed] * 3)
        self.assertEqual(log_records(self.name), [])

    def test_an_exception_makes_a_hole_as_usual(self):
        select = {"cgroups": f"/{self.name}/inside", "except": {"cgroups": f"/{self.name}/inside/hole"}}
        self.apply(self.boundary(select=select, guards="none"))
        self.assertTrue(can_read(self.cgroup("inside/hole"), self.denied))
        self.assert_confined(self.cgroup("inside/other"))

    def test_learning_keeps_the_choice(self):
        for guards, printed in ("none", "guards: none\n"), (["tamper", "mounts"], "guards:\n  - mounts\n  - tamper\n"):
            self.apply(self.boundary(guards=guards, mode="audit", default="deny", deny=None))
            self.assertTrue(can_read(self.inside, self.allowed))
            self.assertIn(printed, paddock("learn", "--boundary", self.name))


tap.main()
