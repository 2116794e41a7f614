#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`explain --pid` and the kernel agree where the answer depends on mounts, roots and the instance."""

import ctypes
import json
import os
import shutil
import subprocess
from pathlib import Path

import tap
from live_policy import LiveCase, enter, paddock

libc = ctypes.CDLL(None, use_errno=True)
CLONE_NEWNS, MS_BIND, MS_REC, MS_PRIVATE, SYS_PIVOT_ROOT = 0x20000, 0x1000, 0x4000, 0x40000, 155


def must(result):
    if result:
        raise OSError(ctypes.get_errno(), "set-up failed")


def mount(source, target, kind=b"", flags=0):
    must(libc.mount(os.fsencode(source), os.fsencode(target), kind, flags, None))


def opens(verb, path):
    try:
        os.close(os.open(path, os.O_WRONLY if verb == "write" else os.O_RDONLY))
        return True
    except PermissionError:
        return False


class Explain(LiveCase):
    def tmpfs(self, name):
        path = self.files / name
        path.mkdir(parents=True, exist_ok=True)
        mount("tmpfs", path, b"tmpfs")
        self.addCleanup(subprocess.run, ["umount", path], check=True)
        (path / "file").touch()
        return path

    def agree(self, cases, prepare=lambda: None):
        """Each case is a verb, a path and whether it is allowed. All must work before the task is confined."""
        results, hold = os.pipe(), os.pipe()
        child = os.fork()
        if not child:
            try:
                os.close(hold[1])
                prepare()
                control = [opens(verb, path) for verb, path, _ in cases]
                enter(self.inside)
                os.write(results[1], json.dumps([control, [opens(verb, path) for verb, path, _ in cases]]).encode())
                os.read(hold[0], 1)
            finally:
                os._exit(0)
        os.close(results[1])
        try:
            control, confined = json.loads(os.read(results[0], 4096))
            self.assertTrue(all(control))
            for (verb, path, allowed), seen in zip(cases, confined):
                with self.subTest(f"{verb} {path}"):
                    self.assertEqual(seen, allowed)
                    paddock("explain", "--pid", child, verb, path, status=0 if allowed else 1)
        finally:
            os.close(hold[1])
            os.waitpid(child, 0)

    def test_in_a_container(self):
        volume = Path("/var/lib/containers/storage/volumes") / self.name / "_data"
        volume.mkdir(parents=True)
        self.addCleanup(shutil.rmtree, volume.parent)
        (volume / "file").touch()
        covered = self.files / "covered"
        covered.mkdir()
        mount(self.tmpfs("secret/with space"), covered, flags=MS_BIND)
        self.addCleanup(subprocess.run, ["umount", covered], check=True)
        on_top, root = self.tmpfs("secret/with space"), self.tmpfs("root")
        self.apply(self.boundary(deny={"read": f"host {self.files}/secret/**"}))
        self.tmpfs("secret/later")
        mounts = {"on-top": on_top, "covered": covered, "secret": self.files / "secret", "volume": volume,
                  "etc": "/etc", "sys": "/sys"}

        def contain():
            must(libc.unshare(CLONE_NEWNS))
            mount("none", "/", flags=MS_REC | MS_PRIVATE)
            for name, source in mounts.items():
                (root / name).mkdir()
                mount(source, root / name, flags=MS_BIND | MS_REC)
            (root / "link").symlink_to("/etc/passwd")
            os.chdir(root)
            must(libc.syscall(SYS_PIVOT_ROOT, b".", b"."))
            must(libc.umount2(b".", 2))

        # The host still has the covered one mounted in the denied place, and covering it must not free it.
        self.agree([("read", "/file", True), ("read", "/on-top/file", False), ("read", "/covered/file", False),
                    ("read", "/secret/later/file", False), ("write", "/volume/file", True), ("read", "/link", False)],
                   contain)

    def test_within_the_instance(self):
        below = self.cgroup("inside/below")
        self.apply(self.boundary(waive={"cgroups": "manages its own"}))
        self.agree([("write", self.inside / "cgroup.procs", True), ("write", self.inside / "cgroup.max.depth", False),
                    ("write", below / "cgroup.max.depth", True), ("write", self.top / "cgroup.procs", False)])


tap.main()
