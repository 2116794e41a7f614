#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`host` rules and the `host-mounts` guard hold on file systems that are mounted after `apply`."""

import ctypes
import os
import select
import shutil
import subprocess
from pathlib import Path

import tap
from live_policy import LiveCase, boundary_status, can_read, entries, log_records, paddock, wait_for

libc = ctypes.CDLL(None, use_errno=True)
CLONE_NEWNS, MS_BIND, MS_REC, MS_PRIVATE, MNT_DETACH = 0x20000, 0x1000, 0x4000, 0x40000, 2
OPEN_TREE, MOVE_MOUNT, AT_FDCWD, OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH = 428, 429, -100, 1, 4
UNMOUNTS = 300


def must(result):
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(source, point, kind=None, flags=0):
    Path(point).mkdir(parents=True, exist_ok=True)
    must(libc.mount(bytes(Path(source)), bytes(Path(point)), kind, flags, None))


def opens(path):
    try:
        os.close(os.open(path, os.O_RDONLY))
    except PermissionError:
        return False
    return True


class Container:
    """A task with a root of its own and the host's directory at /x, which reads /x/file on request."""

    points = ["x"]

    def __init__(self, case, source):
        (asked, self.ask), (self.answer, answered) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                self.serve(case, source, asked, answered)
            finally:
                os._exit(0)
        os.close(asked)
        os.close(answered)
        case.addCleanup(self.end)
        case.assertEqual(os.read(self.answer, 1), b".")

    def serve(self, case, source, asked, answered):
        must(libc.unshare(CLONE_NEWNS))
        mount("none", "/", flags=MS_REC | MS_PRIVATE)
        mount("root", case.empty, b"tmpfs")
        for point in self.points:
            mount(source, case.empty / point, flags=MS_BIND)
        os.chdir(case.empty)
        procs = os.open(case.inside / "cgroup.procs", os.O_WRONLY)
        must(libc.pivot_root(b".", b".") or libc.umount2(b".", MNT_DETACH))
        os.write(procs, b"0")
        os.write(answered, b".")
        while os.read(asked, 1):
            os.write(answered, b"y" if self.try_to_read(asked) else b"n")

    def try_to_read(self, asked):
        return any(opens(f"/{point}/file") for point in self.points)

    def reads(self):
        os.write(self.ask, b"?")
        return {b"y": True, b"n": False}[os.read(self.answer, 1)]

    def end(self):
        if self.pid:
            os.kill(self.pid, 9)
            os.waitpid(self.pid, 0)
            os.close(self.ask)
            os.close(self.answer)
        self.pid = 0


class BusyContainer(Container):
    """Tries from one request to the next. With so many mounts, it is always finding the host's path to one."""

    points = [f"x{number}" for number in range(40)]

    def try_to_read(self, asked):
        succeeded = False
        while not select.select([asked], [], [], 0)[0]:
            succeeded |= super().try_to_read(asked)
        return succeeded


class LateMounts(LiveCase):
    def setUp(self):
        super().setUp()
        self.home = Path("/home") / self.name
        self.apply(self.boundary(deny={"read": f"host {self.files}/vault/**"}))

    def attach(self, source, point, kind=None, flags=0):
        made = next(path for path in [*reversed(point.parents), point] if not path.exists())
        mount(source, point, kind, flags)
        self.addCleanup(shutil.rmtree, made)
        self.addCleanup(libc.umount2, bytes(point), MNT_DETACH)
        return point

    def late(self, point):
        self.attach("late", point, b"tmpfs")
        (point / "below").mkdir()
        for directory in point, point / "below":
            (directory / "file").touch()
        return point

    def assert_reads(self, containers, verdicts):
        """By the kernel, and by `explain`."""
        self.assertEqual([container.reads() for container in containers], verdicts)
        for container, allowed in zip(containers, verdicts):
            paddock("explain", "--pid", container.pid, "read", "/x/file", status=0 if allowed else 1)

    def assert_verdict(self, source, allowed):
        container = Container(self, source)
        self.assertEqual(container.reads(), allowed)
        self.assert_reads([container], [allowed])
        return container

    def test_a_home_is_guarded(self):
        self.assert_verdict(self.late(self.home), False)
        self.assert_verdict(self.home / "below", False)
        self.assertEqual({record["guard"] for record in log_records(self.name)}, {"host-mounts"})

    def test_one_inside_another_is_guarded(self):
        self.assert_verdict(self.late(self.late(self.home) / "inner"), False)

    def test_one_beneath_a_file_system_that_was_there(self):
        self.attach("early", self.files / "vault", b"tmpfs")
        self.apply(self.boundary(deny={"read": f"host {self.files}/vault/**"}))
        self.assert_verdict(self.late(self.files / "vault/late"), False)

    def cover_as_a_user(self, point):
        """As fusermount does. The server never answers."""
        server = os.open("/dev/fuse", os.O_RDWR)
        self.addCleanup(os.close, server)
        options = f"fd={server},rootmode=40000,user_id=1000,group_id=1000"
        must(libc.mount(b"cover", bytes(point), b"fuse", 0, options.encode()))

    def test_a_users_mount_over_a_real_one_is_no_drift(self):
        for kind in "tmpfs", "ramfs":
            with self.subTest(kind):
                point = self.attach("real", self.files / kind, kind.encode())
                (point / "file").touch()
                boundary = self.boundary(deny={"read": f"host {point}/**"})
                self.apply(boundary)
                container = Container(self, point)
                self.cover_as_a_user(point)
                try:
                    paddock("status")
                    self.apply(boundary)
                    self.assertFalse(container.reads())
                finally:
                    must(libc.umount2(bytes(point), MNT_DETACH))
                paddock("status")

    def test_a_users_own_rule_holds_and_covers_no_more(self):
        self.assert_verdict(self.late(self.files / "vault/disk"), False)
        self.assert_verdict(self.late(self.files / "data"), True)

    def test_a_volume_is_the_containers_own_though_it_is_staged_in_a_guarded_place(self):
        staged = self.late(Path("/var/lib/kubelet/plugins") / self.name)
        self.assert_verdict(staged, False)
        volume = Path("/var/lib/kubelet/pods") / self.name / "volumes/csi/data/mount"
        self.assert_verdict(self.attach(staged, volume, flags=MS_BIND), True)

    def test_a_later_mount_in_a_denied_place_is_noticed(self):
        container = self.assert_verdict(self.late(self.files / "data"), True)
        self.attach(self.files / "data", self.files / "vault/disk", flags=MS_BIND)
        self.assertFalse(container.reads())

    def test_another_path_under_the_hosts_root_is_denied(self):
        self.attach(self.late(self.files / "vault/disk"), self.files / "elsewhere", flags=MS_BIND)
        self.assertFalse(can_read(self.inside, self.files / "elsewhere/file"))
        self.assertTrue(can_read(self.inside, self.late(self.files / "data") / "file"))
        paddock("explain", self.files / "policy.yaml", "read", self.files / "elsewhere/file", status=1)

    def test_verdicts_outlast_the_hosts_own_mount(self):
        """As when an automounted directory expires, before the container has touched it."""
        before = entries("unmounted")
        points = self.home, self.files / "vault/disk", self.files / "data"
        containers = [Container(self, self.late(point) / "below") for point in points]
        subprocess.run(["umount", *points], check=True)
        self.assert_reads(containers, [False, False, True])
        self.apply(self.boundary(deny={"read": [f"host {self.files}/data/below/file"]}))
        self.assert_reads(containers, [False, True, False])
        for container in containers:
            container.end()
        wait_for(lambda: entries("unmounted") <= before, "the notes to go")

    def reads_as_the_hosts_mount_comes_and_goes(self, disk):
        """Whether any read succeeded, and how many were denied."""
        self.late(disk)
        # A long climb gives the unmount time to land in it.
        source, point = disk.joinpath(*"d" * 100), bytes(disk)
        source.mkdir(parents=True)
        (source / "file").touch()
        container = BusyContainer(self, source)
        copies = [libc.syscall(OPEN_TREE, AT_FDCWD, point, OPEN_TREE_CLONE) for _ in range(UNMOUNTS)]
        os.write(container.ask, b"?")
        for copy in copies:
            self.addCleanup(os.close, copy)
            must(libc.umount2(point, MNT_DETACH))
            must(libc.syscall(MOVE_MOUNT, copy, b"", AT_FDCWD, point, MOVE_MOUNT_F_EMPTY_PATH))
        return container.reads(), boundary_status(self.name)["counters"]["denied"]

    def test_no_read_slips_through_an_unmount(self):
        succeeded, denied = self.reads_as_the_hosts_mount_comes_and_goes(self.files / "vault/disk")
        self.assertFalse(succeeded)
        self.assertGreater(denied, 0)

    def test_no_read_is_lost_to_an_unmount(self):
        self.assertEqual(self.reads_as_the_hosts_mount_comes_and_goes(self.files / "data"), (True, 0))

    def test_each_of_many_homes_on_one_file_system(self):
        """As one NFS export's are. The container has the last, and others expire after it."""
        export = self.late(self.files / "export")
        for user in range(12):
            shutil.copytree(export / "below", export / str(user))
            self.attach(export / str(user), self.home / str(user), flags=MS_BIND)
        subprocess.run(["umount", export], check=True)
        container = self.assert_verdict(self.home / "11", False)
        subprocess.run(["umount", self.home / "11", self.home / "0"], check=True)
        self.assert_reads([container], [False])
        self.assertEqual({record["guard"] for record in log_records(self.name)}, {"host-mounts"})

    def test_two_places_with_different_rules_are_denied_until_the_next_apply(self):
        rules = self.boundary(deny={"read": [f"host {self.files}/{name}/below/**" for name in "ab"],
                                    "write": f"host {self.files}/b/file"})
        self.apply(rules)
        self.attach(self.late(self.files / "a"), self.files / "b", flags=MS_BIND)
        container = self.assert_verdict(self.files / "a", False)
        self.assertEqual([record["rule"] for record in log_records(self.name)], ["host-paths-differ"])
        self.apply(rules)
        self.assertTrue(container.reads())

    def test_the_hosts_last_mount_may_have_shown_only_a_part(self):
        whole = self.late(self.files / "data")
        (whole / "other").mkdir()
        (whole / "other/file").touch()
        part = self.attach(whole / "below", self.files / "vault/part", flags=MS_BIND)
        containers = [Container(self, source) for source in (part, whole / "other")]
        subprocess.run(["umount", whole, part], check=True)
        self.apply(self.boundary(deny={"read": f"host {self.files}/vault/part/file"}))
        self.assert_reads(containers, [False, True])

    def test_a_former_path_that_was_too_deep_to_keep_is_denied(self):
        point = self.late(self.files.joinpath(*"abcdefghijkl"))
        container = self.assert_verdict(point, True)
        subprocess.run(["umount", point], check=True)
        self.assertFalse(container.reads())
        self.assertEqual([record["rule"] for record in log_records(self.name)], ["host-path-lost"])
        answer = paddock("explain", "--json", "--pid", container.pid, "read", "/x/file", status=1)
        self.assertIn("host-path-lost", answer)


tap.main()
