#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Damaged stored state is named by `status` and blocks nothing else, and a dead mount does not hang `seal`."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import tap
from jobs import job_cgroups, keeper_of, state_of, traces
from live_policy import LiveCase, paddock, status_json, wait_for
from residents import Resident, checked, libc

STORE, STATE = Path("/var/lib/paddock"), Path("/run/paddock")
HOOK = Path("/usr/share/containers/oci/hooks.d/paddock.json")
PATIENCE = 200
DAMAGE = {
    "truncated": lambda path, sound: path.write_bytes(sound[:len(sound) // 2]),
    "garbage": lambda path, sound: path.write_bytes(b"\xff\x1b[2J\0" * 50),
    "a directory": lambda path, sound: (path / "inner").mkdir(parents=True),
    "a FIFO": lambda path, sound: os.mkfifo(path),
}


def remove(path):
    subprocess.run(["rm", "-rf", path], check=True)


class Damage(LiveCase):
    def setUp(self):
        super().setUp()
        self.bin = self.files / "bin"
        self.bin.mkdir()
        (self.bin / "one").write_text("1")
        self.sealed = self.boundary(default="deny", allow={"execute": f"{self.bin}/**"}, deny=None)
        self.addCleanup(shutil.rmtree, STORE, ignore_errors=True)

    def start_container(self, name):
        cgroup = self.cgroup(name)
        state = {"id": name, "pid": Resident(self, cgroup).pid, "annotations": {"tier": "web"}}
        paddock("oci-hook", input=json.dumps(state))
        return cgroup

    def select_by_annotation(self):
        HOOK.parent.mkdir(parents=True, exist_ok=True)
        HOOK.touch()
        self.addCleanup(HOOK.unlink)
        self.addCleanup(remove, STATE / "containers")
        self.apply(self.sealed, self.boundary("-web", select={"containers": "annotation tier=web"}))
        container = self.start_container("web")
        return container, STATE / "containers" / str(container.stat().st_ino)

    def assert_named(self, *paths):
        problems = json.loads(paddock("status", "--json", status=1, timeout=PATIENCE))["problems"]
        self.assertEqual(sorted(problem.split()[0] for problem in problems), sorted(map(str, paths)))

    def test_each_kind_of_file_with_each_kind_of_damage(self):
        container, record = self.select_by_annotation()
        paddock("seal", self.name)
        stopped = self.cgroup("inside/stopped")
        paddock("quarantine", stopped)
        job = STATE / "jobs/abcdef/cgroup"
        job.parent.mkdir(parents=True)
        self.addCleanup(remove, job.parent)
        job.write_text("/paddock-run-abcdef")
        files = {path: path.read_bytes()
                 for path in (record, STORE / "seals" / self.name, *(STORE / "quarantines").iterdir(), job)}
        self.assertEqual(status_json()["problems"], [])
        for name, damage in DAMAGE.items():
            with self.subTest(name):
                for path, sound in files.items():
                    remove(path)
                    damage(path, sound)
                self.assert_named(*list(files)[:3], job.parent)
                paddock("bind", self.name, self.cgroup(name), timeout=PATIENCE)
                self.assert_confined(container)
        self.assert_confined(self.start_container("later"))
        self.addCleanup(paddock, "recover", "--without-seal", container)
        paddock("quarantine", container)
        for path, sound in files.items():
            remove(path)
            path.write_bytes(sound)
        paddock("recover", stopped)

    def test_a_record_that_still_parses_frees_no_container(self):
        container, record = self.select_by_annotation()
        sound = json.loads(record.read_text())
        for text in {"cgroup": sound["cgroup"]}, {**sound, "cgroup": "/"}:
            record.write_text(json.dumps(text))
            self.apply(self.sealed)
            self.assert_named(record)
            self.assert_confined(container)

    def test_a_file_in_place_of_the_records(self):
        container, record = self.select_by_annotation()
        remove(record.parent)
        record.parent.touch()
        self.apply(self.sealed)
        self.assert_named(record.parent)
        self.assert_confined(self.start_container("later"))
        self.assert_confined(container)

    def test_an_abandoned_job_with_a_damaged_record_is_ended_and_not_set_free(self):
        job = self.policy(self.boundary("-job", select=None), name="job.yaml")
        options = {"cwd": self.empty, "stdin": subprocess.DEVNULL}
        front = subprocess.Popen(["paddock", "run", job, "--", "sh", "-c", "echo; exec sleep 600"],
                                 stdout=subprocess.PIPE, **options)
        self.addCleanup(front.__exit__, None, None, None)
        self.addCleanup(front.kill)
        front.stdout.readline()
        [cgroup], [record] = job_cgroups(), (STATE / "jobs").iterdir()
        survivor, keeper = Resident(self, cgroup), keeper_of(front)
        os.kill(keeper, signal.SIGSTOP)
        front.kill()
        front.wait()
        os.kill(keeper, signal.SIGKILL)
        wait_for(lambda: state_of(keeper) in ("", "Z"), "the keeper to die")
        (record / "cgroup").write_text("")
        self.assert_named(record)
        paddock("run", job, "--", "true", **options)
        self.assertEqual((state_of(survivor.pid), traces()), ("Z", []))

    def test_a_mount_that_does_not_answer_is_left_out_of_a_seal(self):
        self.apply(self.sealed)
        paddock("seal", self.name)
        point = self.bin / "mount"
        point.mkdir()
        subprocess.run(["modprobe", "fuse"], check=True)
        with open("/dev/fuse", "r+b", 0) as server:
            options = f"fd={server.fileno()},rootmode=40000,user_id=0,group_id=0"
            checked(libc.mount(b"none", bytes(point), b"fuse", 0, options.encode()))
            self.addCleanup(subprocess.run, ["umount", "--lazy", "--no-canonicalize", point], check=True)
            said = paddock("seal", "--check", self.name, status=1, timeout=PATIENCE)
        self.assertIn(f"warning: the mount on {point} does not answer", said)
        self.assertIn(f"unreadable: {point}\n", said)
        # Its server has now gone, which fails each call at once.
        self.assertIn(f"warning: the mount on {point} does not answer", paddock("seal", self.name))
        paddock("seal", "--check", self.name)
        (self.bin / "one").write_text("2")
        self.assertIn(f"changed: {self.bin}/one", paddock("seal", "--check", self.name, status=1))


tap.main()
