#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A load that fails leaves things as they were, and `unload` leaves no trace."""

import os
import struct
import subprocess
from pathlib import Path

import tap
from live_policy import CGROUPS, PINS, TOOLS, LiveCase, bpf_objects, can_read, paddock, scaled, status_json, wait_for

VERIFIER_LOG = Path("/run/paddock/verifier.log")
EXIT = bytes([0x95, 0, 0, 0, 0, 0, 0, 0])


def first_hook(elf):
    """Where the code of the object's first LSM program starts and ends."""
    table, size, count, names = struct.unpack_from("<Q10xHHH", elf, 0x28)
    sections = [struct.unpack_from("<I20xQQ", elf, table + i * size) for i in range(count)]
    return next((start, start + length) for name, start, length in sections
                if elf.startswith(b"lsm/", sections[names][1] + name))


def kernel_objects():
    return {kind: [one["id"] for one in bpf_objects(kind)] for kind in ("link", "prog", "map")}


class Loading(LiveCase):
    def rejected_build(self):
        """A copy of the command in which one instruction of each variant of the programs is invalid."""
        command = bytearray(Path("build/paddock").read_bytes())
        for variant in Path("build").glob("paddock*.skel.h"):
            elf = Path(str(variant).replace(".skel.h", ".bpf.o")).read_bytes()
            offset = next(at for at in range(*first_hook(elf), 8) if elf.startswith(EXIT, at))
            command[command.index(elf) + offset + 4] = 1
        digest = Path("build/programs_digest.h").read_bytes().split(b'"')[1]
        copy = self.file("rejected")
        copy.write_bytes(command.replace(digest, digest[::-1]))
        copy.chmod(0o755)
        return str(copy)

    def assert_rejected(self, policy):
        VERIFIER_LOG.unlink(missing_ok=True)
        self.assertIn(str(VERIFIER_LOG), paddock("apply", policy, program=self.rejected_build(), status=3))
        self.assertIn("reserved fields", VERIFIER_LOG.read_text())

    def assert_no_trace(self):
        self.assertEqual([*PINS.parent.glob("paddock*"), *CGROUPS.glob("paddock-*")], [])
        wait_for(lambda: kernel_objects() == {"link": [], "prog": [], "map": []}, "the kernel to let go")
        self.assertTrue(can_read(self.inside, self.denied))

    def test_1_a_rejected_upgrade_leaves_the_old_programs_and_policy(self):
        self.apply()
        links = kernel_objects()["link"]
        self.assert_rejected(self.policy(self.boundary(deny=None)))
        self.assertEqual(kernel_objects()["link"], links)
        self.assertTrue(status_json()["this_build"])
        self.assert_confined()

    def test_2_another_layout_is_left_enforcing_until_it_is_unloaded(self):
        self.apply()
        (PINS / "layout").unlink()
        os.symlink("999", PINS / "layout")
        for words in ["apply", self.policy(self.boundary(deny=None))], ["remove", self.name], ["status"], ["log"]:
            self.assertIn("layout 999", paddock(*words, status=3))
        self.assert_confined()
        paddock("unload")
        self.assertEqual(kernel_objects()["link"], [])
        self.assert_no_trace()
        self.assertIn("not enforcing", paddock("status", status=1))

    def test_3_a_rejected_first_load_leaves_nothing(self):
        paddock("unload")
        self.assert_rejected(self.policy(self.boundary()))
        self.assert_no_trace()

    def test_4_doctor_tries_a_load_and_leaves_nothing(self):
        paddock("unload")
        self.assertIn("a trial load denied a test access", paddock("doctor"))
        paddock("apply", "--dry-run", self.policy(self.boundary()))
        self.assert_no_trace()
        self.assertRegex(paddock("doctor", "--thorough"), r"ok +kernel: \d+ calls were denied and allowed")
        self.assert_no_trace()

    def grace_periods_during(self, *words):
        """How many Tasks RCU grace periods end while the command runs."""
        tracing = Path("/sys/kernel/tracing")
        subprocess.run(["mount", "-t", "tracefs", "none", tracing], check=True)
        self.addCleanup(subprocess.run, ["umount", tracing], check=True)
        (tracing / "set_ftrace_filter").write_text("rcu_tasks_postgp")
        (tracing / "current_tracer").write_text("function")
        self.addCleanup((tracing / "current_tracer").write_text, "nop")
        (tracing / "trace").write_text("")
        paddock(*words)
        (tracing / "tracing_on").write_text("0")
        self.addCleanup((tracing / "tracing_on").write_text, "1")
        return (tracing / "trace").read_text().count("rcu_tasks_postgp")

    def test_5_a_change_frees_programs_only_after_a_wait_that_it_saw_end(self):
        """Here other links exist, so closing one waits for nothing on kernels that share an ftrace_ops."""
        self.apply()
        [program] = PINS.glob("hooks-*/pd_file_open-program")
        (PINS / "retired").mkdir()
        os.link(program, PINS / "retired/1")
        blind = ["-o", "/dev/null", "-e", "inject=perf_event_open:error=EACCES", "paddock", "apply", self.empty]
        self.assertIn("a task may still call them", paddock(*blind, program="strace"))
        self.assertEqual(len(list(PINS.parent.glob("paddock-retired-*/1"))), 1)
        self.assertGreaterEqual(self.grace_periods_during("apply", self.empty), 2)
        self.assertEqual(list(PINS.parent.glob("paddock*")), [PINS])

    def test_6_programs_outlive_a_task_on_its_way_to_them(self):
        self.apply()
        with subprocess.Popen(TOOLS / "neighbour", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as task:
            self.assertEqual(task.stdout.readline(), "asleep\n")
            said = paddock("unload")
            left = kernel_objects()
        self.assertEqual((task.returncode, len(left["link"])), (0, 1))
        self.assertIn("a task may still call them", said)
        self.assertGreater(len(left["prog"]), 50)
        self.assertFalse(PINS.exists(), "the packages and the Kubernetes hook would take paddock to be loaded")
        self.assertIn("nothing was loaded", paddock("unload"))
        self.assert_no_trace()

    def test_7_unloads_under_load(self):
        for _ in range(scaled(1, 10)):
            self.apply(self.boundary(deny=None))
            busy = f"echo 0 >{self.inside}/cgroup.procs; while :; do : <{self.allowed}; done"
            tasks = [subprocess.Popen(["sh", "-c", busy]) for _ in range(4)]
            said = paddock("unload", status=None)
            running = [task.poll() for task in tasks]
            for task in tasks:
                task.kill()
                task.wait()
            self.assertEqual((said, running), ("unloaded: nothing is enforced\n", [None] * len(tasks)))
            self.assert_no_trace()


tap.main()
