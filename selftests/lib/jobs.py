# SPDX-License-Identifier: GPL-2.0-only
"""For guest tests of `paddock run`."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import tap
from live_policy import CGROUPS, status_json

RECORDS = Path("/run/paddock/jobs")


def job_cgroups() -> list[Path]:
    return [*CGROUPS.glob("paddock-run-*"), *CGROUPS.glob("system.slice/paddock-run-*")]


def traces() -> list[Path]:
    """The record goes last, so without one the rest should have gone too."""
    return [*job_cgroups(), *RECORDS.glob("*")]


def keeper_of(front: subprocess.Popen[str]) -> int:
    children = Path(f"/proc/{front.pid}/task/{front.pid}/children").read_text().split()
    [keeper] = [pid for pid in children if Path(f"/proc/{pid}/comm").read_text() == "paddock-keeper\n"]
    return int(keeper)


def state_of(pid: int) -> str:
    """As `ps` shows it, or an empty string."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return ""


class JobCase(unittest.TestCase):
    """Jobs start in `work`, which lies in `files`, which only root may enter."""

    def setUp(self) -> None:
        tap.require_guest()
        self.files = Path(tempfile.mkdtemp(dir="/srv"))
        self.work = self.files / "work"
        self.work.mkdir()
        self.addCleanup(shutil.rmtree, self.files)

    def tearDown(self) -> None:
        self.assertEqual(traces(), [])

    def assert_no_boundary_left(self) -> None:
        self.assertEqual([one["name"] for one in status_json()["boundaries"] if "paddock-run" in one["name"]], [])

    def command(self, script: str, *options: str, rules: dict[str, Any] | None = None, **run: Any) -> list[str]:
        """Unless there are `rules`, the boundary denies only what its guards do."""
        path = self.files / "job.yaml"
        boundary = {"version": 1, "boundary": "job", **(rules or {"default": "allow"})}
        path.write_text(json.dumps(boundary | {"run": {"user": "dynamic", **run}}, default=str))
        return ["paddock", "run", *options, str(path), "--", "bash", "-c", script]

    def start(self, command: list[str], **options: Any) -> subprocess.Popen[str]:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        front = subprocess.Popen(command, **{"cwd": self.work, "text": True, **pipes, **options})
        self.addCleanup(front.__exit__, None, None, None)
        self.addCleanup(front.kill)
        return front

    def start_ready(self, command: list[str], **options: Any) -> subprocess.Popen[str]:
        """The script must first print `ready`."""
        front = self.start(command, **options)
        line = os.read(front.stdout.fileno(), len("ready\n"))
        self.assertEqual(line, b"ready\n", line or front.stderr.read())
        return front

    def finish(self, front: subprocess.Popen[str], status: int = 0, given: str = "") -> tuple[str, str]:
        output, errors = front.communicate(given, timeout=240)
        self.assertEqual(front.returncode, status, f"{(output or '')[-2000:]}\n{errors}")
        return output, errors

    def run_job(self, command: list[str], status: int = 0, given: str = "", **options: Any) -> tuple[str, str]:
        return self.finish(self.start(command, **options), status, given)
