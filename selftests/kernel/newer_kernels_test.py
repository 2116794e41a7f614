#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Interfaces that came after Linux 6.1. Where the kernel lacks one, it must refuse an outsider as well."""

import ctypes
import errno
import fcntl
import os
import resource
import shutil
import signal
import socket
import struct
import subprocess
from pathlib import Path

import tap
from live_policy import LINUX, LiveCase, enter, errno_in, log_records

libc = ctypes.CDLL(None, use_errno=True)
AT_FDCWD, AT_EXECVE_CHECK = -100, 0x10000
LISTXATTRAT, PROCESS_MADVISE, MADV_COLD = 465, 440, 20
FUSE_DEV_IOC_BACKING_OPEN = 0x4010e501
CORE_PATTERN = Path("/proc/sys/kernel/core_pattern")


def must(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")


class NewerKernels(LiveCase):
    def records(self):
        return [(record["verb"], record["object"]) for record in log_records(self.name)]

    def test_asking_whether_a_file_may_be_executed(self):
        def ask(path):
            words = (ctypes.c_char_p * 2)(b"script", None)
            return lambda: must(libc.execveat(AT_FDCWD, bytes(path), words, words, AT_EXECVE_CHECK))

        for script in self.allowed, self.denied:
            shutil.copy("/usr/bin/true", script)
        self.apply(self.boundary(deny={"execute": str(self.denied)}))
        results = [errno_in(cgroup, ask(path)) for cgroup, path in
                   [(None, self.denied), (self.inside, self.allowed), (self.inside, self.denied)]]
        self.assertEqual(results, [0, 0, errno.EACCES] if LINUX >= (6, 14) else [errno.EINVAL] * 3)

    def test_a_core_dump_reaches_a_socket_that_the_task_may_not(self):
        self.apply(self.boundary(deny={"connect": "any"}))
        path = self.files / "cores"
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind(str(path))
        listener.listen()
        self.assertEqual(errno_in(self.inside, lambda: socket.socket(socket.AF_UNIX).connect(str(path))), errno.EACCES)
        if LINUX >= (6, 16):
            self.addCleanup(CORE_PATTERN.write_text, CORE_PATTERN.read_text())
            CORE_PATTERN.write_text(f"@{path}")
            with subprocess.Popen(["sh", "-c", "kill -SEGV $$"], preexec_fn=lambda: (
                    resource.setrlimit(resource.RLIMIT_CORE, (-1, -1)), enter(self.inside))) as crashing:
                listener.settimeout(60)
                with listener.accept()[0] as connection, connection.makefile("rb") as dump:
                    self.assertEqual(dump.read()[:4], b"\x7fELF")
            self.assertEqual(crashing.returncode, -signal.SIGSEGV)
        self.assertEqual([record["count"] for record in log_records(self.name)], [1])

    def test_listing_xattrs_logs_nothing(self):
        os.setxattr(self.allowed, "trusted.decoy", b"1")
        self.apply()
        path = bytes(self.allowed)
        result = errno_in(self.inside, lambda: must(libc.syscall(LISTXATTRAT, AT_FDCWD, path, 0, None, 0)))
        self.assertEqual((result, self.records()), (0 if LINUX >= (6, 13) else errno.ENOSYS, []))

    def test_fuse_passthrough_needs_the_right_to_mount(self):
        subprocess.run(["modprobe", "fuse"], check=True)
        device = os.open("/dev/fuse", os.O_RDWR)
        self.addCleanup(os.close, device)
        self.apply(self.boundary(waive={"privileges": "a test"}))
        request = struct.pack("iIQ", 0, 0, 0)
        result = errno_in(self.inside, lambda: fcntl.ioctl(device, FUSE_DEV_IOC_BACKING_OPEN, request))
        self.assertEqual((result, self.records()), (errno.EPERM, [("kernel", "mount")]))

    def test_no_capability_shows_an_outsiders_memory(self):
        self.apply(self.boundary(waive={"privileges": "a test", "debug-interfaces": "a test"}))
        for name in "environ", "auxv", "maps", "smaps", "smaps_rollup", "pagemap", f"task/{os.getpid()}/maps":
            with self.subTest(name):
                path = f"/proc/{os.getpid()}/{name}"
                self.assertEqual(errno_in(self.inside, lambda: os.open(path, os.O_RDONLY)), errno.EACCES)
        self.assertEqual(errno_in(self.inside, lambda: os.open("/proc/self/maps", os.O_RDONLY)), 0)
        outsider = os.pidfd_open(os.getpid())
        self.addCleanup(os.close, outsider)
        results = [errno_in(cgroup, lambda: must(libc.syscall(PROCESS_MADVISE, outsider, None, 0, MADV_COLD, 0)))
                   for cgroup in (None, self.inside)]
        self.assertEqual(results, [0, errno.EACCES])


tap.main()
