#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A hostile tenant uses up its share of each map that all share, and its neighbour notices nothing."""

import contextlib
import errno
import fcntl
import itertools
import os
import resource
import struct
import time
from pathlib import Path

import tap
from live_policy import SOAK, LiveCase, can_read, enter, entries, errno_in, log_records, status_json, wait_for
from pools import (ACCOUNTS, AUDIT_NOTES, LOG_SIZE, NOTES, POOLS, add_to_total, empty_log, own_signals,
                   remove_semaphores, sweep_closed_files)
from residents import Resident, checked, delegate, libc, make_semaphore

CLONE_NEWIPC = 0x08000000
SHARE, GUARANTEED, RECORDS_SHARE = POOLS[NOTES] // 4, 64, 256
DRAFTS_SHARE = 8

serials = itertools.count()


def make_queue():
    name = f"/queue-{os.getpid()}-{next(serials)}".encode()
    checked(libc.mq_open(name, os.O_CREAT | os.O_RDWR, 0o600, struct.pack("8q", 0, 1, 1, *[0] * 5)))
    libc.mq_unlink(name)


def make_cgroup(top):
    os.mkdir(top / f"{os.getpid()}-{next(serials)}")


def repeat(most, action, *arguments):
    """How many succeed before the first refusal. The kernel reports a refused cgroup as ENOMEM."""
    for count in range(most):
        try:
            action(*arguments)
        except OSError as error:
            assert error.errno in (errno.EPERM, errno.ENOMEM), error
            return count
    return most


def be_denied(directory, count):
    start = f"{directory}/{os.getpid()}-"
    for i in range(count):
        with contextlib.suppress(PermissionError):
            os.mkdir(start + str(i))


class Shares(LiveCase):
    """`inside` is the neighbour. A hostile tenant has `bad`, or the cgroups that a user makes in `home`."""

    def setUp(self):
        super().setUp()
        self.home = delegate(self.cgroup("home"))
        rules = {"deny": {"read": self.denied, "write": f"{self.empty}/**"}, "waive": {"cgroups": "it makes some"}}
        selected = [f"/{self.name}/{name}" for name in ("inside", "bad*", "home/*")]
        self.boundaries = (self.boundary(select={"cgroups": selected}, **rules),
                           self.boundary("-trial", select={"cgroups": f"/{self.name}/trial"}, mode="audit"))
        self.apply(*self.boundaries)
        empty_log()
        self.assert_confined()
        self.records = self.neighbours_records()
        self.assertEqual(len(self.records), 1)
        self.addCleanup(wait_for, lambda: not status_json(None)["problems"], "the shares to be given back")
        self.addCleanup(sweep_closed_files, self.inside)
        self.addCleanup(remove_semaphores, entries("ipc_owners"))

    def neighbours_records(self):
        return [(record["object"], record["count"]) for record in log_records(self.name)
                if record["cgroup"] == f"/{self.name}/inside"]

    def half_taken(self, holding):
        """Stands for other tenants, since thousands of cgroups take long to make. Returns the share that is left."""
        if SOAK:
            return POOLS[holding] // 4
        add_to_total(holding, POOLS[holding] // 2)
        self.addCleanup(add_to_total, holding, -POOLS[holding] // 2)
        return GUARANTEED

    def fill_kernel_pages_with_zeroes(self):
        """A pipe's pages come from the same free lists as the slabs' do, unlike a task's own."""
        reader, writer = os.pipe()
        for end in reader, writer:
            self.addCleanup(os.close, end)
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 8 << 20)))

    def assert_only_they_suffer(self, *tenants):
        neighbour = Resident(self, self.inside)
        for action in [make_semaphore], [make_queue], [own_signals], [make_cgroup, self.inside]:
            neighbour.call(*action)
        self.assertEqual(self.neighbours_records(), self.records)
        self.assert_confined()
        self.apply(*self.boundaries)
        named = [problem.partition(" is at its share")[0] for problem in status_json(1 if tenants else 0)["problems"]]
        self.assertEqual(sorted(named), sorted(tenants))

    def test_instances_that_make_each_kind_of_note(self):
        """The first two take half of the pool, so the third gets only what is guaranteed."""
        tenants = [Resident(self, self.cgroup(f"bad-{i}")) for i in range(3)]
        actions = [make_semaphore], [own_signals], [make_cgroup, self.top / "bad-2"]
        made = [tenant.call(repeat, 2 * SHARE, *action) for tenant, action in zip(tenants, actions)]
        self.assertEqual((made[0], made[2]), (SHARE, GUARANTEED))
        self.assertAlmostEqual(made[1], SHARE, delta=GUARANTEED)
        refused = {record["cgroup"] for record in log_records(self.name) if record["rule"] == "over-share"}
        self.assertEqual(refused, {f"/{self.name}/bad-{i}" for i in range(3)})
        self.assert_only_they_suffer(*(f"the tenant {path}" for path in refused))

    def test_closed_files_take_no_share(self):
        share = self.half_taken(NOTES)
        bad = self.cgroup("bad")
        self.assertEqual(errno_in(bad, lambda: repeat(2 * share, own_signals)), 0)
        self.assertEqual(errno_in(bad, make_semaphore), 0)

    def test_nor_do_those_whose_memory_is_in_other_use(self):
        bad = self.cgroup("bad")
        self.assertEqual(errno_in(bad, lambda: repeat(SHARE, own_signals)), 0)
        # The kernel frees the pages of closed files in steps, each after a grace period.
        for _ in range(4):
            Path("/sys/kernel/slab/filp/shrink").write_text("1")
            time.sleep(0.2)
            self.fill_kernel_pages_with_zeroes()
        self.assertAlmostEqual(Resident(self, bad).call(repeat, 2 * SHARE, make_semaphore), SHARE, delta=GUARANTEED)

    def test_a_queue_made_beyond_the_share_is_not_the_hosts(self):
        def on_the_host(cgroup, call, *arguments):
            def action():
                checked(libc.setns(os.open("/proc/1/ns/ipc", os.O_RDONLY), CLONE_NEWIPC))
                if cgroup:
                    enter(cgroup)
                checked(call(f"/{self.name}".encode(), *arguments))

            return errno_in(None, action)

        share, tenant = self.half_taken(NOTES), self.cgroup("bad")
        self.addCleanup(on_the_host, None, libc.mq_unlink)
        self.assertEqual(Resident(self, tenant).call(repeat, 2 * share, make_semaphore), share)
        self.assertEqual(on_the_host(tenant, libc.mq_open, os.O_CREAT | os.O_RDWR, 0o600, None), 0)
        self.assertEqual(on_the_host(self.inside, libc.mq_open, os.O_RDWR), errno.EPERM)
        self.assertEqual([record["object"] for record in log_records(self.name) if record["verb"] == "ipc"
                          and record["cgroup"] == f"/{self.name}/inside"], [f"boundary {self.name}"])

    def test_a_user_whose_instances_make_cgroups(self):
        share, made = self.half_taken(NOTES), 0
        for cgroup in [self.cgroup(f"home/{i}") for i in range(4)]:
            made += Resident(self, cgroup).call(repeat, share // 2, make_cgroup, cgroup)
        self.assertEqual(made, share)
        self.assert_only_they_suffer(f"user 1000 in /{self.name}/home")

    def test_a_unit_that_restarts_and_leaves_objects_behind(self):
        made = 0
        for _ in range(6):
            unit = Resident(self, self.cgroup("bad"))
            made += unit.call(repeat, SHARE // 4, make_semaphore)
            unit.end()
            (self.top / "bad").rmdir()
        self.assertEqual(made, SHARE)
        self.assert_only_they_suffer(f"the tenant /{self.name}/bad")

    def test_an_instance_in_audit_mode_is_refused_nothing_and_takes_nothing(self):
        count = POOLS[NOTES] + POOLS[AUDIT_NOTES] + 1
        self.assertEqual(Resident(self, self.cgroup("trial")).call(repeat, count, make_semaphore), count)
        self.assert_only_they_suffer(f"the tenant /{self.name}/trial")

    def test_a_user_with_more_instances_than_accounts(self):
        share, task = self.half_taken(ACCOUNTS), Resident(self, None)
        for i in range(share + 2):
            (self.cgroup(f"home/{i}") / "cgroup.procs").write_text(str(task.pid))
            self.assertFalse(task.may(os.open, self.denied, os.O_RDONLY))
        self.assertFalse(can_read(self.cgroup("bad-but-late"), self.denied))
        [instances] = [one["instances"] for one in status_json(1)["boundaries"] if one["name"] == self.name]
        counted = [one["cgroup"].split("/")[2] for one in instances if one["denied"]]
        self.assertEqual((counted.count("home"), counted.count("bad-but-late")), (share, 1))
        self.assert_only_they_suffer(f"user 1000 in /{self.name}/home")

    def test_floods_of_records_from_restarts_and_from_a_users_many_instances(self):
        # A tenant that has lost records to others can keep a few less than its share, so this user is new.
        user = 1000 + os.getpid()
        delegate(self.home, user)
        for i in range(LOG_SIZE // RECORDS_SHARE // 2 + 1):
            for name in "bad", f"home/{i}":
                errno_in(self.cgroup(name), lambda: be_denied(self.empty, RECORDS_SHARE))
                (self.top / name).rmdir()
        places = [record["cgroup"].split("/")[2] for record in log_records(self.name)]
        self.assertEqual([places.count("bad"), places.count("home")], [RECORDS_SHARE] * 2)
        [note] = [note for note in status_json()["notes"] if "most of the log" in note]
        for tenant in f"the tenant /{self.name}/bad", f"user {user} in /{self.name}/home":
            self.assertIn(tenant, note)
        self.assert_only_they_suffer()

    def test_more_tasks_writing_records_than_the_tenant_has_drafts(self):
        bad = self.cgroup("bad")
        flooding = [Resident(self, bad) for _ in range(2 * DRAFTS_SHARE)]
        for task in flooding:
            task.start(be_denied, self.empty, 10**9)
        self.assertEqual(errno_in(self.inside, lambda: be_denied(self.empty, GUARANTEED)), 0)
        for task in flooding:
            task.end()
        self.assertEqual([count for _, count in self.neighbours_records()], [1] * (GUARANTEED + 1))
        self.assertIn(f"/{self.name}/bad", {record["cgroup"] for record in log_records(self.name)})


tap.require_guest()
# The test removes every IPC object that it can see.
assert libc.unshare(CLONE_NEWIPC) == 0
resource.setrlimit(resource.RLIMIT_NOFILE, (4 * SHARE, 4 * SHARE))
tap.main()
