# SPDX-License-Identifier: GPL-2.0-only
"""Tasks that stay in a cgroup and make calls on request, and cgroups that an ordinary user owns."""

import ctypes
import os
import pickle
import signal
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from live_policy import enter

USER = 1000
IPC_PRIVATE = 0

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def make_semaphore() -> int:
    return checked(libc.semget(IPC_PRIVATE, 1, 0o666))


def become_user() -> None:
    os.setgroups([])
    os.setgid(USER)
    os.setuid(USER)


def delegate(cgroup: Path, user: int = USER) -> Path:
    """As systemd does for a user's own manager."""
    for path in cgroup, cgroup / "cgroup.procs":
        os.chown(path, user, user)
    return cgroup


class Resident:
    """It lives until the test ends. What it is asked to call must be a function that it already has."""

    def __init__(self, case: unittest.TestCase, cgroup: Path | None) -> None:
        requests, answers = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                self.serve(requests[0], answers[1])
            finally:
                os._exit(1)
        os.close(requests[0])
        os.close(answers[1])
        self.requests, self.answers = os.fdopen(requests[1], "wb", 0), os.fdopen(answers[0], "rb")
        case.addCleanup(self.end)
        if cgroup:
            self.call(enter, cgroup)

    @staticmethod
    def serve(requests: int, answers: int) -> None:
        reader = os.fdopen(requests, "rb")
        while True:
            function, arguments = pickle.load(reader)
            try:
                answer = function(*arguments)
            except Exception as error:
                answer = error
            os.write(answers, pickle.dumps(answer))

    def start(self, function: Callable[..., Any], *arguments: Any) -> None:
        """For a call that never returns."""
        self.requests.write(pickle.dumps((function, arguments)))

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.start(function, *arguments)
        answer = pickle.load(self.answers)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def may(self, function: Callable[..., Any], *arguments: Any) -> bool:
        try:
            self.call(function, *arguments)
            return True
        except PermissionError:
            return False

    def end(self) -> None:
        if not self.requests.closed:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
            self.requests.close()
            self.answers.close()
