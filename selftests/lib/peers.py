# SPDX-License-Identifier: GPL-2.0-only
"""A daemon, and each way in which a neighbour can reach it."""

import fcntl
import os
import select
import signal
import socket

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


def neighbours_boundary(case, name, default, effect, peer):
    rules = {"connect": f"unix {peer}", "accept": peer, **dict.fromkeys(PEER_VERBS, peer)}
    keys = {"deny": None, effect: rules}
    if default == "deny":
        rules["listen"] = "tcp 127.0.0.1"
    return case.boundary(f"-{name}", select={"cgroups": f"/{case.name}/{name}"}, default=default,
                         waive={"other-processes": "under test"}, **keys)
