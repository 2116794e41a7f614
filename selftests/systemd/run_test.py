#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`paddock run` under systemd."""

import subprocess

import tap
from jobs import JobCase, job_cgroups, traces
from live_policy import wait_for


class Scope(JobCase):
    def test_a_job_is_a_transient_scope_that_keeps_its_limits_and_can_be_stopped(self):
        script = "cat /etc/hostname 2>&-; echo ready; exec sleep 1000"
        rules = {"default": "allow", "deny": {"read": "/etc/hostname"}}
        front = self.start_ready(self.command(script, rules=rules, limits={"memory": "64M", "cpu": "50%", "io": "9M/s"}))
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


tap.main()
