#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""With each map full, or no memory for its entries, confined tasks are denied and outsiders never are."""

import contextlib
import ctypes
import errno
import os
import resource
import subprocess
import threading

import tap
from live_policy import (LINUX, PINS, LiveCase, boundary_status, can_read, enter, entries, errno_in, figure, libbpf,
                         log_records, paddock, scaled)
from pools import NOTES, POOLS, own_signals, sweep_closed_files
from residents import libc, make_semaphore

CLONE_NEWIPC = 0x08000000
# No kernel address, cgroup ID or boundary ID is expected among these.
JUNK = 1 << 40
MOST_ENTRIES, LARGEST_VALUE = 33000, 1024
# A map's cache of free entries is refilled a moment later, so one failure does not show that it is dry.
RETRIES = 5
# More than the kernel's caches hold entries for.
THREADS = 400
# Before this, the kernel lets task storage exceed any memory limit.
STORAGE_CAN_STARVE = LINUX >= (6, 4)


@contextlib.contextmanager
def filled(name, stopped_by):
    """Adds entries until the kernel takes no more."""
    keys = (ctypes.c_uint64 * MOST_ENTRIES)(*range(JUNK, JUNK + MOST_ENTRIES))
    values = ctypes.create_string_buffer(MOST_ENTRIES * LARGEST_VALUE)
    fd, added, result = libbpf.bpf_obj_get(bytes(PINS / "maps" / name)), 0, 0
    try:
        for _ in range(RETRIES):
            count = ctypes.c_uint32(MOST_ENTRIES - added)
            result = libbpf.bpf_map_update_batch(fd, ctypes.byref(keys, 8 * added), values, ctypes.byref(count), None)
            added += count.value
        assert result == -stopped_by, f"filling {name} ended with {result} after {added} entries"
        yield added
    finally:
        libbpf.bpf_map_delete_batch(fd, keys, ctypes.byref(ctypes.c_uint32(added)), None)
        os.close(fd)


def ask_for_sigio():
    """The kernel sweeps made-up entries out of `signal_senders`, so this takes real ones until it is refused."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (2 * POOLS[NOTES], 2 * POOLS[NOTES]))
    for _ in range(POOLS[NOTES]):
        own_signals()


def touch_from_many_threads(path, forbidden):
    """Each thread needs task storage of its own for the mount's note, and keeps it until all have tried."""
    errors, all_tried, tried = [], threading.Event(), threading.Semaphore(0)

    def touch():
        for name in path, forbidden:
            try:
                os.utime(name)
                errors.append((name, 0))
            except OSError as error:
                errors.append((name, error.errno))
        tried.release()
        all_tried.wait()

    for _ in range(THREADS):
        threading.Thread(target=touch).start()
        tried.acquire()
    all_tried.set()
    assert forbidden == path or {code for name, code in errors if name == forbidden} == {errno.EACCES}
    if worst := max(code for name, code in errors if name == path):
        raise OSError(worst, "utime")


class Exhaustion(LiveCase):
    def setUp(self):
        super().setUp()
        self.policy_file = self.policy(self.boundary(select={"cgroups": f"/{self.name}/in*"},
                                                     waive={"cgroups": "it makes some"}))
        self.outside = self.cgroup("outside")

    def make_cgroup(self):
        os.mkdir(self.inside / str(os.getpid()))

    def check_maps(self, error, limited, sigio_reason):
        """Within `limited`, the kernel ends the filling of a map with `error`."""
        # The kernel reports any failure to make a cgroup's directory as ENOMEM.
        for name, action, code in (("ipc_owners", make_semaphore, errno.EPERM),
                                   ("made_cgroups", self.make_cgroup, errno.ENOMEM)):
            with self.subTest(name):
                with limited(), filled(name, error) as added:
                    rounds, before = scaled(8, 100), entries(name)
                    inside = [errno_in(self.inside, action) for _ in range(rounds)]
                    self.assertEqual({errno_in(self.outside, action) for _ in range(rounds)}, {0})
                    # A starved map may still get an entry's worth now and then. No call may pass without one.
                    self.assertEqual(rounds - inside.count(code), entries(name) - before, inside)
                    self.assertIn(code, inside)
                    self.assert_confined()
                figure(f"{name}, stopped at {added} entries: {inside.count(code)} of {rounds} confined calls denied "
                       "and the rest recorded, no outsider denied")
                self.assertEqual(errno_in(self.inside, action), 0)
        with self.subTest("signal_senders"), limited():
            self.assertEqual([errno_in(self.inside, ask_for_sigio), errno_in(self.outside, ask_for_sigio)],
                             [errno.EPERM, 0])
        sweep_closed_files(self.inside)
        refusals = {(record["verb"], record["rule"]) for record in log_records(self.name)}
        self.assertLessEqual({("ipc", "map-full"), ("write", "map-full"), ("signal", sigio_reason)}, refusals)
        with self.subTest("accounts"), limited(), filled("accounts", error):
            self.assert_confined(self.cgroup("in-late"))
            self.assertTrue(can_read(self.outside, self.denied))
            self.assertIn(f"/{self.name}/in-late", [record["cgroup"] for record in log_records(self.name)])

    def test_full_maps(self):
        paddock("apply", self.policy_file)
        self.check_maps(errno.E2BIG, contextlib.nullcontext, "over-share")
        # With no room for a tenant's share, or for the charge, nothing can be noted.
        for name in "shares", "charges":
            with self.subTest(name), filled(name, errno.E2BIG):
                late = self.cgroup(f"in-{name}")
                self.assertEqual([errno_in(late, make_semaphore), errno_in(self.outside, make_semaphore)],
                                 [errno.EPERM, 0])
                self.assert_confined(late)
        with filled("counters", errno.E2BIG):
            self.assert_confined()
            self.apply(self.boundary("-more", deny={"read": self.allowed}))
            self.assertFalse(can_read(self.inside, self.allowed))
        self.assertEqual(boundary_status(f"{self.name}-more")["counters"]["denied"], 1)

    def test_failed_allocations(self):
        """Entries are charged to the cgroup that made the map, so a limit on that one starves it."""
        owner = self.top.with_name(f"{self.name}-owner")
        owner.mkdir()
        self.addCleanup(owner.rmdir)
        paddock("unload")
        paddock("apply", self.policy_file, preexec_fn=lambda: enter(owner))

        @contextlib.contextmanager
        def starved():
            (owner / "memory.max").write_text("0")
            try:
                yield
            finally:
                (owner / "memory.max").write_text("max")

        self.check_maps(errno.ENOMEM, starved, "map-full")
        with self.subTest("task storage"):
            self.check_task_storage(starved)

    def check_task_storage(self, starved):
        """With no note of the mount, and two that show the file, the call cannot be judged."""
        subprocess.run(["mount", "--bind", self.files, self.empty], check=True)
        try:
            with starved():
                inside = errno_in(self.inside, lambda: touch_from_many_threads(self.allowed, self.denied))
                self.assertEqual(errno_in(self.outside, lambda: touch_from_many_threads(self.denied, self.denied)), 0)
            self.assertEqual(errno_in(self.inside, lambda: os.utime(self.allowed)), 0)
        finally:
            subprocess.run(["umount", self.empty], check=True)
        unjudged = sum(record["count"] for record in log_records(self.name) if record["rule"] == "unknown-mount")
        figure(f"task storage, starved: {unjudged} of {2 * THREADS} confined calls denied for want of it, "
               "no outsider denied")
        self.assertEqual((inside, unjudged > 0), (errno.EACCES, True) if STORAGE_CAN_STARVE else (0, False))


tap.require_guest()
# The semaphores go with the namespace.
assert libc.unshare(CLONE_NEWIPC) == 0
# Each CPU has its own cache of free entries.
os.sched_setaffinity(0, {0})
tap.main()
