#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""systemd's units: its sandboxing and restarts, and Debian's services under the shipped boundaries."""

import os
import shutil
import signal
import socket
from pathlib import Path

import tap
from live_policy import log_records, paddock, wait_for
from workloads import ATTEMPT, WorkloadCase, cgroup_of, main_pid, outcomes, run


def systemctl(*words):
    return run("systemctl", *words)


class Units(WorkloadCase):
    def test_sandboxed_unit_is_confined_at_every_start(self):
        # The checkout may lie where the unit cannot see it, such as /tmp.
        program = shutil.copy(ATTEMPT, self.files)
        first = f"{program} read {self.denied} read {self.allowed}"
        listener = self.unit(f"{self.name}.socket", f"[Socket]\nListenStream=/run/{self.name}.sock\n")
        service = self.unit(f"{self.name}.service", f"""
            [Unit]
            StartLimitIntervalSec=0
            [Service]
            Type=exec
            ExecStartPre=-{first}
            ExecStart={first} sleep 3000
            ExecReload=-{first}
            ExecStop=-{first}
            Restart=on-failure
            SyslogIdentifier={self.name}
            DynamicUser=yes
            PrivateTmp=yes
            PrivateDevices=yes
            ProtectSystem=strict
            StateDirectory={self.name}
            """)
        self.apply(self.boundary(select={"units": service}, default="deny", deny=None,
                                 allow={"execute": program, "read": str(self.allowed)}))
        commands = 0

        def ran(more):
            nonlocal commands
            commands += more
            journal = ("journalctl", "--output=cat", f"--identifier={self.name}")
            wait_for(lambda: len(outcomes(run(*journal))) >= 2 * commands, f"command {commands}")
            self.assertEqual(outcomes(run(*journal)), ["EACCES", "ok"] * commands)

        systemctl("start", listener)
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(f"/run/{self.name}.sock")
        ran(2)
        self.assertIn(f"unit {service}", paddock("status"))
        systemctl("daemon-reload")
        systemctl("reload", service)
        ran(1)
        os.kill(main_pid(service), signal.SIGKILL)
        ran(2)
        systemctl("daemon-reexec")
        systemctl("restart", service)
        ran(3)
        systemctl("stop", listener, service)
        ran(1)
        self.assertEqual(self.denials(), {f"read {self.denied}"})
        self.assertEqual({record["unit"] for record in log_records(self.name)}, {service})

    def start_shipped(self, example, unit):
        paddock("apply", self.example(example))
        self.addCleanup(systemctl, "stop", unit)
        systemctl("start", unit)

    def test_nginx(self):
        link = Path("/var/www/html") / self.name
        link.symlink_to(self.denied)
        self.addCleanup(link.unlink)

        def get(path):
            return run("curl", "--silent", "--output", "/dev/null", "--write-out", "%{http_code}", f"127.0.0.1/{path}")

        self.start_shipped("nginx", "nginx.service")
        systemctl("reload", "nginx.service")
        self.assertEqual([get(""), get(self.name)], ["200", "403"])
        systemctl("restart", "nginx.service")
        self.assertEqual(self.denials(), {f"read {self.denied}"})
        paddock("remove", self.name)
        self.assertEqual(get(self.name), "200")

    def test_redis(self):
        def redis(*words):
            return run("redis-cli", *words).strip()

        self.start_shipped("redis", "redis-server.service")
        self.assertEqual([redis("set", "key", self.name), redis("save")], ["OK", "OK"])
        systemctl("restart", "redis-server.service")
        self.assertEqual(redis("get", "key"), self.name)
        self.assertEqual(self.denials(), set())

        with socket.create_server(("127.0.0.1", 0)) as decoy:
            port = decoy.getsockname()[1]
            redis("replicaof", "127.0.0.1", port)
            wait_for(self.denials, "a denial")
            self.assertEqual(self.denials(), {f"connect tcp 127.0.0.1 {port}"})
            paddock("remove", self.name)
            decoy.settimeout(60)
            decoy.accept()[0].close()

    def test_postgresql_recovers_from_a_kill(self):
        [version] = (path.name for path in Path("/etc/postgresql").iterdir())
        unit = f"postgresql@{version}-main.service"

        def sql(*statements, status=0):
            return run(f"/usr/lib/postgresql/{version}/bin/psql", "-qAt", *(f"--command={one}" for one in statements),
                       status=status, user="postgres", cwd="/").strip()

        self.start_shipped("postgresql", unit)
        sql("create table kept as select 42")
        systemctl("reload", unit)
        postmaster = main_pid(unit)
        (cgroup_of(postmaster) / "cgroup.kill").write_text("1")
        wait_for(lambda: run("systemctl", "is-active", unit, status=None).strip() in ("failed", "inactive"),
                 "its death")
        systemctl("start", unit)
        self.assertEqual(sql("select * from kept", "drop table kept"), "42")
        log = Path(f"/var/log/postgresql/postgresql-{version}-main.log")
        self.assertIn("automatic recovery in progress", log.read_text())
        self.assertEqual(self.denials(), {"read /etc/shadow"})

        self.denied.write_text("secret")
        read = f"select pg_read_file('{self.denied}')"
        self.assertIn("Permission denied", sql(read, status=1))
        paddock("remove", self.name)
        self.assertEqual(sql(read), "secret")


tap.main()
