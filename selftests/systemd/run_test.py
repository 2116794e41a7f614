#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`paddock run` and `status --unit`, which both talk to systemd."""

import os
import subprocess
from pathlib import Path

import tap
from jobs import JobCase, job_cgroups, traces
from live_policy import LiveCase, paddock, wait_for


class Scope(JobCase):
    def test_a_job_is_a_transient_scope_that_keeps_its_limits_and_can_be_stopped(self):
        script = "cat /etc/hostname 2>&-; echo ready; exec sleep 1000"
        rules = {"default": "allow", "deny": {"read": "/etc/hostname"}}
        front = self.start_ready(self.command(script, rules=rules,
                                              limits={"memory": "64M", "cpu": "50%", "io": "9M/s"}))
        [scope] = job_cgroups()
        self.assertRegex(scope.name, r"^paddock-run-[0-9a-f]{6}\.scope$")
        subprocess.run(["systemctl", "daemon-reload"], check=True)
        limits = [(scope / "job" / name).read_text() for name in ("memory.max", "cpu.max")]
        self.assertEqual(limits, [f"{64 << 20}\n", "50000 100000\n"])
        self.assertIn(f"wbps={9 << 20}", (scope / "job/io.max").read_text())
        subprocess.run(["systemctl", "stop", scope.name], check=True)
        self.assertIn("paddock: denied read /etc/hostname", self.finish(front, 143)[1])
        wait_for(lambda: not traces(), "the scope to go")
        self.assert_no_boundary_left()

    def test_either_way_to_systemd_is_enough(self):
        job = self.command("cat /proc/self/cgroup")
        hide_socket = ["unshare", "--mount", "sh", "-c", 'mount --bind /dev/null /run/systemd/private && "$@"', "sh"]
        no_bus = os.environ | {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.files}/absent"}
        subprocess.run(["systemctl", "start", "dbus.service"], check=True)
        for command, environment in ((job, no_bus), (hide_socket + job, None)):
            output = self.run_job(command, env=environment)[0]
            self.assertRegex(output, r"0::/system.slice/paddock-run-\w{6}\.scope/job\n")
        self.assertIn("cannot reach systemd", self.run_job(hide_socket + job, 125, env=no_bus)[1])
        wait_for(lambda: not traces(), "the scopes to go")


class UnitStatus(LiveCase):
    def test_a_stopped_unit_is_found_by_any_of_its_names_with_no_bus(self):
        units = Path("/run/systemd/system")
        unit, alias = units / f"{self.name}.service", units / f"{self.name}-alias.service"
        unit.write_text("[Service]\nSlice=outer-inner.slice\nExecStart=true\n")
        alias.symlink_to(unit.name)
        self.addCleanup(unit.unlink)
        self.addCleanup(alias.unlink)
        self.apply(self.boundary(select={"cgroups": f"/outer.slice/outer-inner.slice/{unit.name}"}))
        no_bus = os.environ | {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.files}/absent"}
        for name in (unit.name, self.name, alias.name):
            self.assertEqual(paddock("status", "--unit", name, env=no_bus), f"enforcing {self.name}\n")
        for name in ("systemd-journald.service", "systemd-journald.socket"):
            self.assertIn(f"selects /system.slice/{name}", paddock("status", "--unit", name, status=1))
        for name in ("absent.service", "basic.target", "no name"):
            self.assertIn(f"no unit {name} that runs in a cgroup", paddock("status", "--unit", name, status=2))


tap.main()
