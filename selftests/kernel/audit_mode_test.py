#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Switching one boundary between audit mode and absent changes no verdict of any other."""

import fcntl
import os
import select
import signal
import socket

import tap
from live_policy import LiveCase, can_read, paddock
from residents import Resident, checked, libc, make_semaphore

IPC_RMID, GETVAL, WAIT_ALL = 0, 12, 1 << 30
PTRACE_SEIZE, PTRACE_INTERRUPT, PTRACE_DETACH = 0x4206, 0x4207, 17
PEER_VERBS = "signal", "ptrace", "inspect", "ipc"

kept = []


def serve(path):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
    kept.append(socket.socket(socket.AF_UNIX))
    kept[-1].bind(path)
    kept[-1].listen()
    return make_semaphore()


def connect(path):
    socket.socket(socket.AF_UNIX).connect(path)


def trace(pid):
    checked(libc.ptrace(PTRACE_SEIZE, pid, None, None))
    checked(libc.ptrace(PTRACE_INTERRUPT, pid, None, None))
    os.waitpid(pid, WAIT_ALL)
    checked(libc.ptrace(PTRACE_DETACH, pid, None, None))


def read_semaphore(semaphore):
    checked(libc.semctl(semaphore, 0, GETVAL))


def send_sigio(pid):
    reader, writer = os.pipe()
    fcntl.fcntl(reader, fcntl.F_SETOWN, pid)
    fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
    os.write(writer, b"x")


def got_sigio():
    return bool(signal.sigtimedwait([signal.SIGIO], 0))


def listen():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
    kept.append(socket.socket())
    kept[-1].bind((b"127.0.0.1", 0))
    kept[-1].listen()
    return kept[-1].getsockname()[1]


def reaches(port):
    """Loopback has finished the handshake, or dropped it, by the time that `connect` returns."""
    with socket.socket(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as client:
        client.connect_ex((b"127.0.0.1", port))
        ended = bool(select.select([], [client], [], 0.1)[1])
        return ended and not client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)


class Daemon:
    def __init__(self, case, name):
        self.task, self.path = Resident(case, case.inside), str(case.files / name)
        self.semaphore = self.task.call(serve, self.path)
        case.addCleanup(libc.semctl, self.semaphore, 0, IPC_RMID)

    def verdicts(self, neighbour, port):
        pid = self.task.pid
        return {"connect": neighbour.may(connect, self.path), "signal": neighbour.may(os.kill, pid, signal.SIGWINCH),
                "ptrace": neighbour.may(trace, pid), "inspect": neighbour.may(os.readlink, f"/proc/{pid}/cwd"),
                "ipc": neighbour.may(read_semaphore, self.semaphore), "accept": self.task.call(reaches, port),
                "sigio": neighbour.may(send_sigio, pid) and self.task.call(got_sigio),
                "sigio back": self.task.may(send_sigio, neighbour.pid) and neighbour.call(got_sigio)}


class AuditMode(LiveCase):
    def switch(self, present, *others):
        audited = self.boundary(mode="audit", default="deny", deny=None)
        paddock("apply", "--prune", self.policy(*others, *[audited] * present))

    def neighbour(self, name, default, effect, peer):
        rules = {"connect": f"unix {peer}", "accept": peer, **dict.fromkeys(PEER_VERBS, peer)}
        keys = {"deny": None, effect: rules}
        if default == "deny":
            rules["listen"] = "tcp 127.0.0.1"
        return self.boundary(f"-{name}", select={"cgroups": f"/{self.name}/{name}"}, default=default,
                             waive={"other-processes": "under test"}, **keys)

    def test_peers(self):
        cases = {"allows-host": ("deny", "allow", "host", True), "denies-host": ("allow", "deny", "host", False),
                 "allows-name": ("deny", "allow", f"boundary {self.name}", False),
                 "denies-name": ("allow", "deny", f"boundary {self.name}", True)}
        boundaries = [self.neighbour(name, *case[:3]) for name, case in cases.items()]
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
