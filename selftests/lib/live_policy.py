# SPDX-License-Identifier: GPL-2.0-only
"""For guest tests of the loader: the command, decoy files and cgroups, and tasks that try things inside."""

import contextlib
import ctypes
import errno
import itertools
import json
import os
import shutil
import subprocess
import time
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tap

CGROUPS = Path("/sys/fs/cgroup")
PINS = Path("/sys/fs/bpf/paddock")
TOOLS = Path("build/selftests/tools").resolve()
NEXT_BUILD = str(Path("build/next/paddock").resolve())
SOAK = os.environ.get("PADDOCK_SOAK") == "1"
LINUX = tuple(int(part) for part in os.uname().release.split(".")[:2])

libbpf = ctypes.CDLL("libbpf.so.1")
serials = itertools.count()


def scaled(short: int, full: int) -> int:
    """`make soak` runs at full length."""
    return full if SOAK else short


def figure(text: str) -> None:
    print(f"# figure: {text}", flush=True)


def wait_for(condition: Callable[[], Any], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.05)


def paddock(*words: Any, status: int | None = 0, program: str = "paddock", **options: Any) -> str:
    """Returns all that it printed, and fails on any other exit status."""
    command = [program, *map(str, words)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{' '.join(command)[:200]}: status {done.returncode}, not {status}:\n{done.stdout}")
    return done.stdout


def status_json(expected: int = 0) -> dict[str, Any]:
    return json.loads(paddock("status", "--json", status=expected))


def boundary_status(name: str) -> dict[str, Any]:
    return next(boundary for boundary in status_json()["boundaries"] if boundary["name"] == name)


def log_records(boundary: str) -> list[dict[str, Any]]:
    done = subprocess.run(["paddock", "log", "--json", "--boundary", boundary], capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.decode().splitlines()]


def enter(cgroup: Path) -> None:
    (cgroup / "cgroup.procs").write_text("0")


def errno_in(cgroup: Path | None, action: Callable[[], Any]) -> int:
    """0 if `action` succeeds in a new task in the cgroup. It must import nothing, since files may be denied."""
    child = os.fork()
    if not child:
        code = 255
        try:
            if cgroup:
                enter(cgroup)
            try:
                action()
                code = 0
            except OSError as error:
                code = error.errno
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if not 0 <= code < 255:
        raise AssertionError(f"the task in {cgroup} failed with {code}")
    return code


def can_read(cgroup: Path | None, path: Path) -> bool:
    code = errno_in(cgroup, lambda: os.open(path, os.O_RDONLY))
    if code not in (0, errno.EACCES):
        raise AssertionError(f"opening {path}: {os.strerror(code)}")
    return not code


def remove_cgroups(top: Path) -> None:
    if top.stat().st_nlink > 2:
        for child in [Path(entry) for entry in os.scandir(top) if entry.is_dir()]:
            remove_cgroups(child)
    top.rmdir()


def bpf_objects(kind: str) -> list[dict[str, Any]]:
    """The kernel's programs, links or maps, without those that bpftool loads for a moment to list them."""
    listed = json.loads(subprocess.run(["bpftool", "--json", kind, "show"], capture_output=True).stdout)
    return [one for one in listed if not one.get("name", "").startswith(("pid_iter", "libbpf"))]


def entries(name: str) -> int:
    """Of a pinned hash map."""
    fd, key, previous, count = libbpf.bpf_obj_get(bytes(PINS / "maps" / name)), ctypes.c_uint64(), None, 0
    while not libbpf.bpf_map_get_next_key(fd, previous, ctypes.byref(key)):
        previous, count = ctypes.byref(key), count + 1
    os.close(fd)
    return count


class LiveCase(unittest.TestCase):
    """Each test has the files `allowed` and `denied`, a cgroup `inside` below `top`, and a name of its own."""

    def setUp(self) -> None:
        tap.require_guest()
        self.name = f"t{os.getpid()}-{next(serials)}"
        self.files = Path("/srv") / self.name
        self.files.mkdir(parents=True)
        self.allowed, self.denied = self.file("allowed"), self.file("denied")
        self.top = CGROUPS / self.name
        self.inside = self.cgroup("inside")
        self.empty = self.files / "empty"
        self.empty.mkdir()
        self.addCleanup(shutil.rmtree, self.files)
        self.addCleanup(paddock, "apply", "--prune", self.empty)
        self.addCleanup(remove_cgroups, self.top)

    def file(self, name: str, text: str = "") -> Path:
        (self.files / name).write_text(text)
        return self.files / name

    def cgroup(self, name: str) -> Path:
        (self.top / name).mkdir(parents=True)
        return self.top / name

    def boundary(self, suffix: str = "", **keys: Any) -> dict[str, Any]:
        """By default it selects `inside`, and denies only `denied`."""
        usual = {"select": {"cgroups": f"/{self.name}/inside"}, "default": "allow", "deny": {"read": str(self.denied)}}
        merged = {"version": 1, "boundary": self.name + suffix, **usual, **keys}
        return {key: value for key, value in merged.items() if value is not None}

    def policy(self, *boundaries: dict[str, Any], name: str = "policy.yaml") -> Path:
        return self.file(name, "\n---\n".join(json.dumps(one, indent=1, default=str) for one in boundaries))

    def apply(self, *boundaries: dict[str, Any], status: int = 0) -> str:
        return paddock("apply", self.policy(*boundaries or [self.boundary()]), status=status)

    def assert_confined(self, cgroup: Path | None = None) -> None:
        cgroup = cgroup or self.inside
        verdicts = [can_read(cgroup, self.allowed), can_read(cgroup, self.denied), can_read(None, self.denied)]
        self.assertEqual(verdicts, [True, False, True])

    @contextlib.contextmanager
    def watched(self, what: str, *also_denied: Path, cpus: int = 1, times_may_fail: bool = False) -> Iterator[None]:
        """
        Tasks keep trying the files while the body runs, and no verdict may be wrong. On one CPU they run whenever
        the loader waits, and it preempts them in mid-check for its next step. A second busy CPU slows emulation.
        """
        usual = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, usual)
        os.sched_setaffinity(0, sorted(usual)[:cpus])
        (self.top / "cpu.weight").write_text("10")
        command = [TOOLS / "watcher", self.inside, self.allowed, self.denied, *also_denied]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as watcher:
            self.assertEqual(watcher.stdout.readline(), "ready\n")
            start = time.monotonic()
            try:
                yield
            finally:
                counts = json.loads(watcher.communicate()[0])
        wrong = counts["wrongly_allowed"] + counts["wrongly_denied"] + counts["outside_denied"]
        figure(f"{what} in {time.monotonic() - start:.0f} s: {counts['checks']} confined checks, "
               f"{counts['outside_checks']} outside, {wrong} wrong")
        self.assertEqual(wrong, counts["times_denied"] if times_may_fail else 0, counts)
        self.assertGreater(min(counts["checks"], counts["outside_checks"]), 100)
