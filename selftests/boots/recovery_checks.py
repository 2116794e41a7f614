#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What recovery_test.sh runs in its guest: one class a boot, in this order."""

import shutil
import subprocess
import unittest
from pathlib import Path

import tap
from live_policy import CGROUPS, paddock, status_json, wait_for

UNITS = Path("/etc/systemd/system")
SHOP = Path("/opt/shop")
PROGRAM = SHOP / "bin/start"
STARTS = SHOP / "data/starts"
CGROUP = "/system.slice/shop.service"
# It changes itself when it finds the file `attack`.
GENUINE = f"""#!{SHOP}/bin/sh
echo started >>{STARTS}
if [ -e {SHOP}/data/attack ]; then echo '# implant' >>{PROGRAM}; fi
exec {SHOP}/bin/sleep 9999
"""
BOUNDARY = f"""version: 1
boundary: shop
select: {{units: shop.service}}
allow:
  execute: {SHOP}/bin/*
  write: [{PROGRAM}, {SHOP}/data/**]
"""
SERVICE = f"[Service]\nType=exec\nExecStart={PROGRAM}\nTimeoutStopSec=2\n[Install]\nWantedBy=multi-user.target\n"


def systemctl(*words, check=True):
    return subprocess.run(["systemctl", "--quiet", *words], check=check, stdout=subprocess.PIPE, text=True).stdout


def starts():
    return STARTS.read_text().count("started")


class Case(unittest.TestCase):
    def assert_kept_down(self):
        wait_for(lambda: systemctl("show", "--value", "-p", "ActiveState", "shop") == "failed\n", "the unit to fail")
        self.assertEqual(starts(), 1)
        self.assertRegex(paddock("log"),
                         rf"paddock-quarantine-.* execute {PROGRAM}|execute {PROGRAM}.*paddock-quarantine-")
        self.assertEqual([(one["cgroup"], one["in_force"]) for one in status_json()["quarantines"]], [(CGROUP, True)])


class Incident(Case):
    def test_quarantine_and_restart(self):
        tap.require_guest()
        for directory in PROGRAM.parent, STARTS.parent, Path("/etc/paddock/boundaries.d"):
            directory.mkdir(parents=True)
        for applet in "sh", "sleep":
            shutil.copy("/bin/busybox", SHOP / "bin" / applet)
        PROGRAM.write_text(GENUINE)
        PROGRAM.chmod(0o755)
        Path("/etc/paddock/boundaries.d/shop.yaml").write_text(BOUNDARY)
        shutil.copy("packaging/systemd/paddock.service", UNITS)
        (UNITS / "shop.service").write_text(SERVICE)
        systemctl("enable", "paddock", "shop")
        paddock("apply")
        self.assertIn("3 files", paddock("seal", "shop"))

        (SHOP / "data/attack").touch()
        systemctl("start", "shop")
        wait_for(lambda: PROGRAM.read_text() != GENUINE, "the workload to change its program")
        (SHOP / "data/attack").unlink()
        paddock("quarantine", CGROUP)
        self.assertIn("frozen 1", (CGROUPS / CGROUP[1:] / "cgroup.events").read_text())
        systemctl("restart", "shop", check=False)
        self.assert_kept_down()


class AfterReboot(Case):
    def test_refusal_and_recovery(self):
        self.assert_kept_down()
        self.assertIn(f"changed: {PROGRAM}\nstill quarantined", paddock("recover", CGROUP, status=1))
        systemctl("restart", "shop", check=False)
        self.assert_kept_down()

        PROGRAM.write_text(GENUINE)
        self.assertIn(f"recovered: {CGROUP}", paddock("recover", CGROUP))
        systemctl("restart", "shop")
        wait_for(lambda: starts() == 2, "the workload to run again")
        self.assertEqual(status_json()["quarantines"], [])


tap.main()
