#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Who gets an entry pass, and who does not. `attempt` under a launcher's name stands in for one."""

import os
import shutil
from pathlib import Path

import tap
from live_policy import CGROUPS, log_records
from workloads import ATTEMPT, WorkloadCase, attempt_in, main_pid, outcomes, pass_holders, run

RUNTIME = Path("/usr/local/sbin/youki")
EXECUTOR = Path("/usr/lib/systemd/systemd-executor")


class Passes(WorkloadCase):
    def read_after(self, *steps, program):
        return attempt_in(self.inside, *steps, "read", self.denied, program=program)

    def test_only_a_known_launcher_from_outside(self):
        launcher = self.copy_of_attempt(RUNTIME)
        self.apply()
        self.assertEqual(self.read_after(program=launcher), ["ok"])
        self.assertEqual(self.read_after("exec", launcher, program=launcher), ["ok"], "it may run itself again")
        self.assertEqual(self.denials(), set())

        copy = self.copy_of_attempt(self.files / "runc")
        for why, steps, program in [
            ("the workload's exec", ["exec", ATTEMPT], launcher),
            ("the launcher, run again by the workload", ["exec", ATTEMPT, "exec", launcher], launcher),
            ("the launcher, run inside", ["exec", launcher], ATTEMPT),
            ("a copy, run inside", ["exec", copy], ATTEMPT),
            ("a copy, run outside", [], copy),
        ]:
            self.assertEqual(self.read_after(*steps, program=program), ["EACCES"], why)
        os.chown(launcher, 1000, 1000)
        self.assertEqual(self.read_after(program=launcher), ["EACCES"], "one that root does not own")

    def test_a_holder_cannot_be_traced(self):
        self.apply(self.boundary(allow={"ptrace": "self"}))
        holder, plain = (self.spawn(program, "enter", self.inside, "sleep", 600, ready="enter").pid
                         for program in (self.copy_of_attempt(RUNTIME), ATTEMPT))
        self.assertEqual(pass_holders() & {holder, plain}, {holder})
        self.assertEqual(attempt_in(self.inside, "trace", holder, "trace", plain), ["EPERM", "ok"])
        self.assertEqual(attempt_in(self.cgroup("outside"), "trace", holder), ["ok"])

    def test_entry_point_of_proc_self_exe(self):
        """The runtime itself becomes the workload, with its libraries, and is asked to write a file."""
        libraries = tuple({"destination": path, "type": "bind", "source": path, "options": ["bind", "ro"]}
                          for path in ("/lib", "/lib64", "/sys/fs/cgroup"))
        volume = {"destination": "/volume", "type": "bind", "source": str(self.empty), "options": ["bind"]}
        written = self.empty / "config.json"

        def is_written(runtime):
            bundle = self.bundle("/proc/self/exe", "spec", "--bundle", "/volume", mounts=(*libraries, volume))
            output = self.run_bundle(runtime, bundle)
            found = written.exists()
            written.unlink(missing_ok=True)
            return found, output

        for runtime in "runc", "crun":
            self.assertRegex(str(is_written(runtime)), r"^\(True", runtime)
        self.apply(self.boundary(select={"containers": "all"}, allow={"execute": "foreign"},
                                 deny={"write": "/volume/*"},
                                 waive={"host-mounts": "for the runtime's libraries"}))
        for runtime in "runc", "crun":
            self.assertRegex(str(is_written(runtime)), "False.*[Pp]ermission denied", runtime)
        writers = {record["cgroup"] for record in log_records(self.name) if record["object"] == "/volume/config.json"}
        self.assertEqual(len(writers), 2)

    def test_short_lived_containers(self):
        steps = ("attempt", "read", "/denied", "read", "/allowed")
        self.assertEqual(outcomes(self.run_bundle("crun", self.bundle(*steps))), ["ok", "ok"])
        self.apply(self.boundary(select={"containers": "all"}, default="deny", deny=None,
                                 allow={"execute": "/usr/bin/attempt", "read": "/allowed"}))
        runtimes = ["crun"] * 16 + ["runc"] * 2
        for runtime in runtimes:
            self.assertEqual(outcomes(self.run_bundle(runtime, self.bundle(*steps))), ["EACCES", "ok"])
        self.assertEqual(self.denials(), {"read /denied"})
        self.assertEqual(len({record["container"] for record in log_records(self.name)}), len(runtimes))
        self.run_bundle("crun", self.bundle("sleep", "0"), status=1)
        self.assertIn("execute /usr/bin/busybox", self.denials(), "the workload's own exec is judged")

    def service(self, program, *steps):
        return outcomes(run("systemd-run", "--pipe", f"--unit={self.name}", "--collect", "--service-type=exec",
                            program, "read", self.denied, *steps, status=None, input=""))

    def check_the_real_executor(self):
        """It is cloned into the service's cgroup, where it can read its libraries only with a pass."""
        self.apply(self.boundary(select={"units": f"{self.name}*.service"},
                                 deny={"read": [self.denied, "/usr/lib/x86_64-linux-gnu/systemd/**"]}))
        self.assertEqual(self.service(ATTEMPT), ["EACCES"])
        self.addCleanup(shutil.move, shutil.copy(EXECUTOR, self.files), EXECUTOR)
        EXECUTOR.unlink()
        shutil.copy(ATTEMPT, EXECUTOR)
        self.assertEqual(self.service(EXECUTOR), ["EACCES"], "the old file keeps the pass, and a second gets none")
        self.assertEqual(self.denials(), {f"read {self.denied}"})

    def check_a_stand_in_executor(self):
        executor = self.copy_of_attempt(EXECUTOR)
        self.apply(self.boundary(select={"units": f"{self.name}*.service"}))
        self.assertEqual(self.service(executor, "exec", executor, "read", self.denied), ["ok", "EACCES"])
        self.assertEqual(self.service(ATTEMPT, "exec", executor, "read", self.denied), ["EACCES", "EACCES"])
        with executor.open() as pinned:
            executor.unlink()
            self.assertEqual(self.service(f"/proc/{os.getpid()}/fd/{pinned.fileno()}"), ["ok"])

    def test_executor(self):
        """From version 255, systemd starts each command through this file, by a descriptor that outlasts upgrades."""
        if EXECUTOR.exists():
            self.check_the_real_executor()
        else:
            self.check_a_stand_in_executor()

    def test_a_cgroup_named_like_a_trusted_unit(self):
        tenant, trusted = f"tenant{os.getpid()}.slice", f"{self.name}.service"
        self.apply(self.boundary("-tenant", select={"units": tenant}, waive={"cgroups": "it makes its own"}),
                   self.boundary("-trusted", select={"units": trusted}, deny=None, allow={"read": str(self.denied)}),
                   self.boundary(allow={"signal": f"boundary {self.name}-trusted"}))
        run("systemd-run", f"--unit={trusted}", "--service-type=exec", "sleep", "infinity")
        self.addCleanup(run, "systemctl", "stop", trusted)
        (CGROUPS / tenant).mkdir()
        self.addCleanup((CGROUPS / tenant).rmdir)
        fake = CGROUPS / tenant / trusted
        self.assertEqual(attempt_in(CGROUPS / tenant, "mkdir", fake), ["ok"])
        self.addCleanup(fake.rmdir)

        self.assertEqual(attempt_in(fake, "read", self.denied), ["EACCES"])
        impostor = self.spawn(ATTEMPT, "enter", fake, "sleep", 600, ready="enter").pid
        self.assertEqual(attempt_in(self.inside, "signal", main_pid(trusted), "signal", impostor), ["ok", "EPERM"])


tap.main()
