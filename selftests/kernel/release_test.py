#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""This build takes over from the release under load, keeps all that it left, and answers scripts as it did."""

import ctypes
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import release
import tap
from jobs import traces
from live_policy import (LINUX, PINS, LiveCase, boundary_status, bpf_objects, can_read, enter, errno_in, log_records,
                         paddock, status_json, wait_for)

OLD, NEW = release.PROGRAM, "paddock"
OPEN_PORT, CLOSED_PORT = 18080, 18081
SEGMENT_KEY, IPC_CREAT = 0x70616464, 0o1000

libc = ctypes.CDLL(None, use_errno=True)


def get_segment(flags=0):
    if libc.shmget(SEGMENT_KEY, 4096, flags | 0o666) < 0:
        raise OSError(ctypes.get_errno(), "shmget")


def connects(port, seconds):
    with socket.socket() as client:
        client.settimeout(seconds)
        return not client.connect_ex(("127.0.0.1", port))


def attached():
    """The IDs of the programs that links hold."""
    return {link["prog_id"] for link in bpf_objects("link")}


def layout():
    return int(os.readlink(PINS / "layout"))


class Upgrade(LiveCase):
    """One test, since each load of the programs is slow. Its parts fail separately."""

    maxDiff = None

    def setUp(self):
        super().setUp()
        release.require_build()
        self.bound, self.server, self.held, self.spare = map(self.cgroup, ("bound", "server", "held", "spare"))
        self.tool = self.file("tool", "1")
        self.addCleanup(shutil.rmtree, "/var/lib/paddock/seals", ignore_errors=True)
        self.addCleanup(paddock, "recover", "--without-seal", self.held, status=None)
        self.main = self.policy(self.boundary(), name="main.yaml")
        self.job = self.policy(self.boundary("-job", select=None, run={"user": "dynamic"}), name="job.yaml")
        paddock("unload")

    def sealable(self, cgroup):
        return self.boundary(f"-{cgroup.name}", select={"cgroups": f"/{self.name}/{cgroup.name}"}, default="deny",
                             allow={"execute": self.tool, "read": self.allowed}, deny=None)

    def start_server(self):
        server = os.fork()
        if not server:
            try:
                enter(self.server)
                listeners = [socket.socket(), socket.socket()]
                for listener, port in zip(listeners, (CLOSED_PORT, OPEN_PORT)):
                    listener.bind((b"127.0.0.1", port))
                    listener.listen()
                signal.pause()
            finally:
                os._exit(1)
        self.addCleanup(os.waitpid, server, 0)
        self.addCleanup(os.kill, server, signal.SIGKILL)
        wait_for(lambda: connects(OPEN_PORT, 60), "the server")
        return server

    def start_job(self):
        script = 'echo ready; read -r; cat "$1" && ! cat "$2" && echo still confined'
        command = [OLD, "run", self.job, "--", "bash", "-c", script, "bash", self.allowed, self.denied]
        job = self.enterContext(subprocess.Popen(command, cwd=self.empty, text=True, stdin=subprocess.PIPE,
                                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        self.assertEqual(job.stdout.readline(), "ready\n")
        return job

    def use_the_release(self):
        serving = self.boundary("-server", select={"cgroups": f"/{self.name}/server"},
                                deny={"read": self.denied, "accept": f"host {CLOSED_PORT}"})
        deleted = self.policy(self.boundary("-bound", select=None), serving, self.sealable(self.held))
        paddock("apply", self.main, deleted, program=OLD)
        deleted.unlink()
        paddock("bind", f"{self.name}-bound", self.bound, program=OLD)
        paddock("seal", f"{self.name}-held", program=OLD)
        paddock("quarantine", "--reason", "before the upgrade", self.held, program=OLD)
        self.assertEqual(errno_in(self.bound, lambda: get_segment(IPC_CREAT)), 0)
        self.addCleanup(subprocess.run, ["ipcrm", "--shmem-key", str(SEGMENT_KEY)], check=True)
        self.pid = self.start_server()
        for _ in range(2):
            self.assert_confined(self.bound)

    def ask(self, program):
        """The commands that change nothing, by the status that each should give."""
        cases = [(0, "status", "--json"), (0, "status", "--json", "--boundary", self.name),
                 (1, "status", "--json", "--boundary", "absent"), (0, "status", "--json", "--cgroup", self.inside),
                 (1, "status", "--json", "--cgroup", self.top), (0, "status", "--prometheus"),
                 (0, "log", "--json", "--boundary", f"{self.name}-bound"),
                 (0, "explain", "--json", "--pid", self.pid, "read", self.allowed),
                 (1, "explain", "--json", "--pid", self.pid, "read", self.denied),
                 (1, "explain", "--json", "--pid", self.pid, "kernel", "bpf"),
                 (0, "report", "--json", "--pid", self.pid), (0, "seal", "--json", "--check", f"{self.name}-held"),
                 (0, "learn", "--json", "--boundary", f"{self.name}-bound")]
        return [(status, words, release.outcome(program, *words)) for status, *words in cases]

    def operate(self, program):
        """The other commands, on a boundary of their own. It leaves things as it found them."""
        name, done = f"{self.name}-spare", []
        good = self.policy(self.sealable(self.spare), name="spare.yaml")
        failing = self.policy(self.boundary("-spare", expect={"allowed": {"read": self.denied}}), name="failing.yaml")

        def step(status, *words):
            done.append((status, words, release.outcome(program, *words, cwd=self.empty)))

        step(0, "doctor", "--json")
        step(0, "apply", "--json", "--dry-run", good)
        step(1, "apply", "--json", failing)
        step(2, "apply", "--json", self.file("bad.yaml", "version: ["))
        step(0, "apply", "--json", good)
        step(2, "bind", name, "/")
        step(2, "seal", "--json", "--check", name)
        step(0, "seal", "--json", name)
        step(2, "quarantine", "--json", self.top)
        step(2, "recover", "--json", self.spare)
        step(0, "quarantine", "--json", "--reason", "a test", self.spare)
        self.tool.write_text("2")
        step(1, "seal", "--json", "--check", name)
        step(1, "recover", "--json", self.spare)
        self.tool.write_text("1")
        step(0, "recover", "--json", self.spare)
        Path("/var/lib/paddock/seals", name).unlink()
        step(0, "remove", name)
        step(2, "remove", name)
        step(7, "run", "--json", self.job, "--", "sh", "-c", "exit 7")
        step(127, "run", "--json", self.job, "--", "no-such-program")
        step(125, "run", "--json", self.files / "bad.yaml", "--", "true")
        step(0, "learn", "--json", "--", "cat", self.allowed)
        step(1, "drill", "--json", self.policy(self.boundary("-drilled", waive={"system-bus": "a test"})))
        return done

    def assert_same(self, when, before, after):
        for (status, words, old), (_, _, new) in zip(before, after, strict=True):
            with self.subTest(f"{when}: {' '.join(map(str, words))}"):
                self.assertEqual(old.status, status, old.messages)
                self.assertTrue(old.values or status or "--json" not in words)
                self.assertEqual(old.lost_in(new), [], new.messages)

    def stored(self, program):
        """What the release's keys say of the boundaries, the quarantine and the log."""
        status = json.loads(paddock("status", "--json", program=program))
        [bound] = [one for one in status["boundaries"] if one["name"] == f"{self.name}-bound"]
        records = release.outcome(program, "log", "--json", "--boundary", bound["name"]).values
        return {"boundaries": sorted(one["name"] for one in status["boundaries"]),
                "denied": bound["counters"]["denied"],
                "quarantines": [[one[key] for key in ("name", "reason", "boundaries", "in_force")]
                                for one in status["quarantines"]],
                "records": [[one[key] for key in ("verdict", "cgroup", "pid", "verb", "object", "rule", "count")]
                            for one in records]}

    def check_the_programs(self, old_programs):
        self.assertGreater(layout(), release.LAYOUT)
        self.assertIn(f"#define PD_LAYOUT {layout()}\n", Path("bpf-lsm/abi/tables.h").read_text())
        self.assertTrue(status_json()["this_build"])
        [load] = PINS.glob("hooks-*")
        links = [pin for pin in load.iterdir() if pin.with_name(f"{pin.name}-program").exists()]
        self.assertEqual(attached() & old_programs, set())
        self.assertEqual(len(attached()), len(links))

    def check_the_accept_rule(self):
        self.assertEqual([connects(OPEN_PORT, 60), connects(CLOSED_PORT, 1)], [True, False])
        wait_for(lambda: "accept" in [record["verb"] for record in log_records(f"{self.name}-server")], "its record")

    def check_the_binding(self):
        name = f"{self.name}-bound"
        self.assert_confined(self.bound)
        self.assertEqual(boundary_status(name)["counters"]["denied"], 3)
        self.assertEqual(sum(record["count"] for record in log_records(name)), 3)

    def check_the_segment(self):
        """With no owner on record it would be the host's, which the guards keep from both."""
        self.assertEqual(errno_in(self.bound, get_segment), 0)
        self.assertNotEqual(errno_in(self.inside, get_segment), 0)

    def check_the_release_is_locked_out(self):
        generation = status_json()["generation"]
        for words in (["apply", self.main], ["remove", self.name], ["bind", self.name, self.spare],
                      ["quarantine", self.inside], ["recover", self.held]):
            self.assertIn(f"layout {layout()}", paddock(*words, program=OLD, status=3))
        self.assertEqual(status_json()["generation"], generation)
        self.assertEqual((self.inside / "cgroup.freeze").read_text(), "0\n")

    def check_the_seal_and_the_quarantine(self):
        self.assertEqual((self.held / "cgroup.freeze").read_text(), "1\n")
        (self.held / "cgroup.freeze").write_text("0")
        self.assertFalse(can_read(self.held, self.allowed))
        self.tool.write_text("2")
        self.assertIn(str(self.tool), paddock("seal", "--check", f"{self.name}-held", status=1))
        self.assertIn(str(self.tool), paddock("recover", self.held, status=1))
        self.tool.write_text("1")
        paddock("recover", self.held)
        self.assert_confined(self.held)
        self.assertEqual(status_json()["quarantines"], [])

    def check_the_job(self, job):
        """
        The job runs to its end, but the release may no longer remove its boundary. The release takes that for a
        failure of its own, and gives 125 in place of the job's status.
        """
        said = job.communicate("\n", timeout=240)[0]
        self.assertIn("still confined\n", said)
        self.assertEqual(job.returncode, 125, said)
        self.assertNotEqual(traces(), [])
        self.assertIn("Permission denied", said)
        paddock("run", self.job, "--", "true", cwd=self.empty)
        self.assertEqual(traces(), [])
        self.assertEqual([one for one in status_json()["boundaries"] if one["name"].startswith("paddock-run")], [])

    def test_upgrade_from_the_release(self):
        self.use_the_release()
        operated = self.operate(OLD)
        job = self.start_job()
        asked, stored, old_programs = self.ask(OLD), self.stored(OLD), attached()
        self.assertEqual((stored["denied"], len(stored["quarantines"]), len(stored["boundaries"])), (2, 1, 6))
        self.assertTrue(stored["records"] and list(PINS.glob("hooks-*/optional_*")))

        self.assert_same("before the upgrade", asked, self.ask(NEW))
        self.assertEqual((self.stored(NEW), attached(), layout()), (stored, old_programs, release.LAYOUT))

        # On these kernels the release's own programs refuse some changes of times, for as long as they are attached.
        with self.watched("an upgrade from the release", times_may_fail=LINUX >= (6, 18)):
            paddock("apply", self.main)
        with self.watched("a further apply"):
            paddock("apply", self.main)

        self.assertEqual(self.stored(NEW), stored)
        self.assert_same("after the upgrade", asked, self.ask(NEW))
        for check, *arguments in [(self.check_the_programs, old_programs), (self.check_the_accept_rule,),
                                  (self.check_the_binding,), (self.check_the_segment,),
                                  (self.check_the_release_is_locked_out,), (self.check_the_job, job),
                                  (self.check_the_seal_and_the_quarantine,)]:
            with self.subTest(check.__name__):
                check(*arguments)
        self.assert_same("after the upgrade", operated, self.operate(NEW))


tap.main()
