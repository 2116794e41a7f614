#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Nothing that a user or a workload makes or holds stops the administrator's commands."""

import ctypes
import fcntl
import json
import mmap
import os
import shutil
import socket
import struct
import subprocess
from pathlib import Path

import tap
from live_policy import PINS, LiveCase, can_read, enter, paddock, scaled, status_json, wait_for
from residents import Resident, become_user, checked, delegate, libc

STORE, RECORDS = Path("/var/lib/paddock"), Path("/run/paddock/containers")
HOOK = Path("/usr/share/containers/oci/hooks.d/paddock.json")
SYS_USERFAULTFD, UFFDIO_API, UFFDIO_REGISTER, PAGE = 323, 0xc018aa3f, 0xc020aa00, 4096
PATIENCE = 200


def make_all(top, names):
    directory = os.open(top, os.O_RDONLY)
    for name in names:
        os.mkdir(name, dir_fd=directory)


def remove_all(top, names):
    directory = os.open(top, os.O_RDONLY)
    for name in names:
        os.rmdir(name, dir_fd=directory)


def churn(top):
    while True:
        os.makedirs(top / "a/b/c")
        os.chmod(top / "a", 0o300)
        for path in "a/b/c", "a/b", "a":
            os.rmdir(top / path)


def hold_locks(paths):
    for path in paths:
        fcntl.flock(os.open(path, os.O_RDONLY), fcntl.LOCK_EX)


def send_for_ever(cgroup, address):
    """The kernel holds the socket's lock while it waits for a page that nobody supplies."""
    page = mmap.mmap(-1, PAGE, flags=mmap.MAP_PRIVATE)
    faults = checked(libc.syscall(SYS_USERFAULTFD, 0))
    fcntl.ioctl(faults, UFFDIO_API, struct.pack("3Q", 0xaa, 0, 0))
    start = ctypes.addressof(ctypes.c_char.from_buffer(page))
    fcntl.ioctl(faults, UFFDIO_REGISTER, struct.pack("4Q", start, PAGE, 1, 0))
    connection = socket.create_connection(address)
    enter(cgroup)
    connection.send(page)


class Interference(LiveCase):
    def setUp(self):
        super().setUp()
        self.home = delegate(self.cgroup("home"))
        self.user = Resident(self, None)
        self.user.call(become_user)
        self.addCleanup(shutil.rmtree, STORE / "quarantines", ignore_errors=True)

    def install_hook(self):
        HOOK.parent.mkdir(parents=True, exist_ok=True)
        HOOK.touch()
        self.addCleanup(HOOK.unlink)

    def start_container(self):
        """Returns its cgroup, and what the hook said."""
        cgroup = self.cgroup("container")
        state = {"id": "c", "pid": Resident(self, cgroup).pid, "annotations": {"tier": "web"}}
        return cgroup, paddock("oci-hook", input=json.dumps(state), timeout=PATIENCE)

    def quarantine(self, cgroup):
        self.addCleanup(paddock, "recover", "--without-seal", cgroup)
        said = paddock("quarantine", cgroup, timeout=PATIENCE)
        self.assertTrue(json.loads(paddock("status", "--json"))["quarantines"])
        return said

    def assert_commands_work(self):
        """Returns what `apply` said."""
        bound = self.cgroup("bound")
        said = self.apply()
        paddock("bind", self.name, bound)
        self.assert_confined(bound)
        self.assert_confined()
        self.assertEqual(status_json()["problems"], [])
        return said

    def select_containers(self, count):
        self.apply(*(self.boundary(f"-{i}", select={"containers": "all"}) for i in range(count)))

    def test_a_crowd_of_false_containers(self):
        stacked = scaled(8, 1)
        self.select_containers(stacked)
        names = [f"{i:064}" for i in range(16400 // stacked)]
        self.user.call(make_all, self.home, names)
        bound = self.cgroup("bound")
        self.apply()
        paddock("bind", self.name, bound)
        self.assertNotIn("problem", paddock("status"))
        for cgroup in self.inside, bound, self.home / names[-1]:
            self.assert_confined(cgroup)

    def test_too_many_boundaries_on_a_users_cgroup(self):
        self.user.call(make_all, self.home, ["0" * 64])
        self.select_containers(9)
        self.user.call(make_all, self.home, ["1" * 64])
        self.assertRegex(self.assert_commands_work(), "warning: more than 8 boundaries stack on 2 cgroups")
        self.assertIn("note: more than 8 boundaries stack on 2 cgroups", paddock("status"))
        self.assertFalse(can_read(self.home / ("0" * 64), self.allowed))

    def test_a_cgroup_that_was_crowded_already_holds_up_no_other_change(self):
        self.select_containers(9)
        self.cgroup("0" * 64)
        self.apply()
        self.assert_confined()
        self.assertIn("more than 8 boundaries stack", paddock("status", status=1))

    def test_deep_trees_long_names_and_changing_trees(self):
        self.select_containers(1)
        deep = ["/".join("d" * depth) for depth in range(1, 41)]
        long = [f"z{i:03900}:cri-containerd:{i:064}" for i in range(520)]
        self.user.call(make_all, self.home, deep + long)
        self.addCleanup(self.user.call, remove_all, self.home, long)
        churner = Resident(self, None)
        churner.call(become_user)
        churner.call(os.nice, 10)
        churner.start(churn, self.home)
        self.assertIn(f"user 1000 has too many cgroups in /{self.name}/home", self.assert_commands_work())

    def test_names_in_a_bpffs_that_anybody_may_write(self):
        self.install_hook()
        self.apply(self.boundary(select={"containers": "annotation tier=web"}))
        self.addCleanup(PINS.parent.chmod, PINS.parent.stat().st_mode)
        PINS.parent.chmod(0o1777)
        lock = PINS.with_name("paddock-containers")
        self.user.call(os.mkdir, lock)
        self.user.call(hold_locks, [lock])
        container, said = self.start_container()
        [aside] = PINS.parent.glob("*-aside-*")
        aside.rmdir()
        self.assertIn(f"an ordinary user had made {lock}, which is now {aside}", said)
        self.assert_confined(container)

    def test_locks_that_a_confined_root_holds(self):
        self.install_hook()
        self.apply(self.boundary(), self.boundary("-web", select={"containers": "annotation tier=web"}))
        directories = [RECORDS, RECORDS.with_name("jobs"), STORE / "quarantines"]
        for directory in directories:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        Resident(self, self.inside).call(hold_locks, directories)
        container, _ = self.start_container()
        self.assert_confined(container)
        job = self.policy(self.boundary("-job", select=None), name="job.yaml")
        paddock("run", job, "--", "true", cwd=self.empty, stdin=subprocess.DEVNULL, timeout=PATIENCE)
        self.quarantine(self.inside)

    def test_a_socket_that_stays_locked_does_not_put_off_a_quarantine(self):
        self.apply()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            sender = Resident(self, None)
            sender.start(send_for_ever, self.inside, listener.getsockname())
            wait_for(lambda: "userfault" in Path(f"/proc/{sender.pid}/wchan").read_text(), "the send to stall")
            self.assertIn("not every connection", self.quarantine(self.inside))


tap.main()
