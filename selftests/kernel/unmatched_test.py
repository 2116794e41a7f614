#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`status` lists the rules that cannot match, on the host and in containers, and no mount can hang a command."""

import contextlib
import ctypes
import json
import os
import socket
import stat
import struct
import subprocess
import threading

import tap
from live_policy import LiveCase, can_read, paddock, status_json

libc = ctypes.CDLL(None, use_errno=True)
CLONE_NEWNS, MS_REC, MS_PRIVATE, MNT_DETACH, SYS_PIVOT_ROOT = 0x20000, 0x4000, 0x40000, 2, 155
FUSE_INIT, USER = 26, 1000


def must(result):
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(source, target, kind=None, flags=0, options=None):
    must(libc.mount(os.fsencode(source), os.fsencode(target), kind, flags, options))


def project(volume, stamp):
    """Writes or rotates a volume as the kubelet does."""
    (volume / stamp).mkdir(parents=True)
    for name in ("token", "ca.crt"):
        (volume / stamp / name).touch()
        if not (volume / name).is_symlink():
            (volume / name).symlink_to(f"..data/{name}")
    (volume / "..data_tmp").symlink_to(stamp)
    os.rename(volume / "..data_tmp", volume / "..data")


def swallow_requests(fuse):
    """Once its server has read a request, the task that waits for the answer cannot even be killed."""
    with contextlib.suppress(OSError):
        while request := os.read(fuse, 1 << 18):
            opcode, unique = struct.unpack_from("<4xIQ", request)
            if opcode == FUSE_INIT:
                os.write(fuse, struct.pack("<IiQ4IHHI", 40, 0, unique, 7, 22, 0, 0, 0, 0, 4096))


class Unmatched(LiveCase):
    def entries(self, expected=0):
        return {entry["what"]: entry for entry in status_json(expected)["unmatched"]}

    def tmpfs(self, name):
        path = self.files / name
        path.mkdir()
        mount("tmpfs", path, b"tmpfs", options=b"mode=755")
        self.addCleanup(libc.umount2, bytes(path), MNT_DETACH)
        return path

    def silent_mount(self, path, owner=0, reads_requests=False):
        """A fuseblk mount whose server never answers."""
        subprocess.run(["modprobe", "-a", "fuse", "loop"], check=True)
        disk = self.file(f"disk-{path.name}", "\0" * 4096)
        loop = subprocess.check_output(["losetup", "--find", "--show", disk], text=True).strip()
        self.addCleanup(subprocess.run, ["losetup", "--detach", loop], check=True)
        fuse = os.open("/dev/fuse", os.O_RDWR)
        self.addCleanup(os.close, fuse)
        path.mkdir(exist_ok=True)
        mount(loop, path, b"fuseblk", 0, f"fd={fuse},rootmode=40000,user_id={owner},group_id=0,allow_other".encode())
        # Forcing it aborts the connection, which releases whoever waits.
        self.addCleanup(libc.umount2, bytes(path), 1 | MNT_DETACH)
        if reads_requests:
            threading.Thread(target=swallow_requests, args=(fuse,), daemon=True).start()

    @contextlib.contextmanager
    def container(self, root):
        """Yields a function that says whether a task in `inside`, with that root, may read a path."""
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        child = os.fork()
        if not child:
            try:
                ours.close()
                must(libc.unshare(CLONE_NEWNS))
                mount("none", "/", flags=MS_REC | MS_PRIVATE)
                procs = os.open(self.inside / "cgroup.procs", os.O_WRONLY)
                os.chdir(root)
                must(libc.syscall(SYS_PIVOT_ROOT, b".", b"."))
                must(libc.umount2(b".", MNT_DETACH))
                os.write(procs, b"0")
                while path := theirs.recv(4096):
                    theirs.send(str(0 if libc.open(path, os.O_RDONLY) >= 0 else ctypes.get_errno()).encode())
            finally:
                os._exit(0)
        theirs.close()

        def may_read(path):
            ours.send(path.encode())
            return {b"0": True, b"13": False}[ours.recv(16)]

        try:
            self.assertTrue(may_read("/"))
            yield may_read
        finally:
            ours.close()
            os.waitpid(child, 0)

    def test_the_host_as_it_is_now(self):
        top = self.files
        rules = [f"{top}/{name}" for name in ("denied", "denied,", "vault", "control", "cam*", "none/**")]
        self.apply(self.boundary(deny={"read": [*rules, "fs nfs"], "signal": f"boundary {self.name}-trial"},
                                 allow={"read": f"{top}/later", "ptrace": "boundary absent"}, default=None),
                   self.boundary("-trial", mode="audit"))
        (top / "vault").mkdir()
        os.mknod(top / "control", stat.S_IFSOCK)
        os.mknod(top / "cam0", stat.S_IFCHR, os.makedev(1, 3))
        (top / "later").symlink_to("allowed")
        found = self.entries()
        self.assertEqual({what: entry["meant"] for what, entry in found.items()}, {
            f"deny read {top}/denied,": f"read: {top}/denied", f"deny read {top}/vault": f"read: {top}/vault/**",
            f"deny read {top}/control": f"connect: unix {top}/control", f"deny read {top}/cam*": "device: char 1:3",
            f"deny read {top}/none/**": None, "deny read fs nfs": None, "allow ptrace boundary absent": None,
            f"deny signal boundary {self.name}-trial": None, f"allow read {top}/later": f"read: {top}/allowed"})
        entry = found[f"deny read {top}/vault"]
        with open(entry["file"]) as written:
            self.assertIn("/vault", written.readlines()[entry["line"] - 1])
        self.assertIn(f"  meant     read: {top}/vault/**\n", paddock("status"))
        self.assertIn("paddock_unmatched 9\n", paddock("status", "--prometheus"))
        paddock("status", "--boundary", self.name)

    def test_a_containers_own_links(self):
        root = self.tmpfs("root")
        (root / "bin").mkdir()
        (root / "bin/busybox").touch()
        (root / "bin/wget").symlink_to("/bin/busybox")
        (root / "escape").symlink_to(f"../../..{self.denied}")
        project(root / "k", "..2026_01_02_15_04_05.123456789")
        self.apply(self.boundary(deny={"read": ["/k/token", "/escape"], "execute": "/usr/bin/wget"}))
        with self.container(root) as may_read:
            self.assertEqual([may_read("/k/token"), may_read("/k/ca.crt")], [False, True])
            project(root / "k", "..2026_01_02_16_00_00.987654321")
            self.assertEqual([may_read("/k/token"), may_read("/k/ca.crt")], [False, True])
            found = self.entries()
        self.assertEqual({what: (entry["instance"], entry["meant"]) for what, entry in found.items()}, {
            "deny execute /usr/bin/wget": (f"/{self.name}/inside", "execute: /bin/busybox"),
            "deny read /escape": (None, None)})

    def test_a_user_changes_nothing(self):
        home = self.files / "home"
        for user in ("mallory", "victim", "mounted"):
            (home / user).mkdir(parents=True)
            os.chown(home / user, USER, USER)
        (home / "victim/.ssh").mkdir()
        expect = {"allowed": {"read": self.allowed}, "denied": {"read": f"{home}/mallory/.ssh/a"}}
        boundary = self.boundary(deny={"read": [f"{home}/*/.ssh/**", f"host {home}/mounted/**"]}, expect=expect)
        self.apply(boundary)
        (home / "mallory/.ssh").symlink_to("/")
        os.lchown(home / "mallory/.ssh", USER, USER)
        self.silent_mount(home / "mounted", owner=USER)
        (entry,) = self.entries().values()
        self.assertIn(f"{home}/mallory/.ssh leads to / through a link", entry["reason"])
        self.assertNotIn("warning", self.apply(boundary))
        self.assertEqual([can_read(self.inside, self.allowed), can_read(self.inside, home / "victim/.ssh")],
                         [True, False])

    def test_a_mount_that_never_answers(self):
        root = self.tmpfs("root")
        silent = root / "silent"
        self.silent_mount(silent, reads_requests=True)
        policy = self.policy(self.boundary(deny={"read": [f"host {silent}/a/key", "/silent/*/key", self.denied]}))
        commands = [["apply", policy], ["check", "--strict", policy], ["explain", policy, "read", f"{silent}/a/key"]]
        running = [subprocess.Popen(["paddock", *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
                   for words in commands]
        for process, status in zip(running, (0, 1, 1)):
            self.assertRegex(process.communicate(timeout=120)[0], f"warning: .* at {silent} does not answer")
            self.assertEqual(process.returncode, status)
        self.assert_confined()
        with self.container(root):
            found = json.loads(paddock("status", "--json", timeout=120))["unmatched"]
        self.assertEqual([(entry["instance"], "does not answer" in entry["reason"]) for entry in found],
                         [(f"/{self.name}/inside", True), (None, True)])


tap.main()
