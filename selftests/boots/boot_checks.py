#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What boot_test.sh runs in its guest: one class a boot, in this order."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

import tap
from live_policy import PINS, paddock, wait_for

UNITS = Path("/etc/systemd/system")
POLICY = Path("/etc/paddock/boundaries.d/early.yaml")
HOSTILE = "/srv/secret\nPRIORITY=0\x1b[2J"
# Its first act shows whether it is confined.
SERVICE = """[Unit]
{}
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c 'cat /srv/secret* >/run/%N.out 2>&1; cat /srv/public >>/run/%N.out'
[Install]
WantedBy=multi-user.target
"""
REQUIRES = "Requires=paddock-require@%N.service\nAfter=paddock-require@%N.service"


def run(*words, check=True):
    return subprocess.run(words, check=check, stdout=subprocess.PIPE, text=True).stdout.strip()


def outcome(unit):
    output = Path(f"/run/{unit}.out")
    if not output.exists():
        return "not started"
    text = output.read_text()
    return {(True, False): "confined", (False, True): "free"}.get(("denied" in text, "hidden" in text), text)


def outcomes():
    return {unit: outcome(unit) for unit in ("early", "strict", "misspelt")}


class WithoutBpf(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        POLICY.parent.mkdir(parents=True)
        POLICY.write_text("version: 1\nboundary: early\n"
                          "select: {units: [early.service, strict.service, mispelt.service]}\n"
                          "default: allow\ndeny:\n  read: /srv/secret*\n")
        Path(HOSTILE).write_text("hidden")
        Path("/srv/public").write_text("public")
        shutil.copytree("packaging/systemd", UNITS, dirs_exist_ok=True)
        for unit, settings in ("early", ""), ("strict", REQUIRES), ("misspelt", REQUIRES):
            (UNITS / f"{unit}.service").write_text(SERVICE.format(settings))
        run("systemctl", "--root=/", "--quiet", "enable", "paddock", "paddock-log", "early", "strict", "misspelt")

    def test_1_names_the_boot_setting(self):
        for command in "apply", "doctor":
            self.assertRegex(paddock(command, status=3), r"lsm=\S*apparmor\S*,bpf")
        self.assertRegex(paddock("status", status=1), r"^not enforcing(.|\n)*lsm=")
        self.assertFalse(PINS.exists())

    def test_2_notices_that_attached_hooks_do_not_fire(self):
        run("umount", "/sys/kernel/security")
        self.addCleanup(run, "mount", "-t", "securityfs", "securityfs", "/sys/kernel/security")
        self.assertRegex(paddock("apply", status=3), "not enforcing.*lsm=")
        self.assertFalse(PINS.exists())
        self.assertEqual(run("bpftool", "link"), "")

    def test_3_names_lockdown(self):
        Path("/sys/kernel/security/lockdown").write_text("confidentiality")
        self.assertIn("lockdown=integrity", paddock("apply", status=3))


class Enabled(unittest.TestCase):
    def test_services_start_confined_or_not_at_all(self):
        self.assertEqual(outcomes(), {"early": "confined", "strict": "confined", "misspelt": "not started"})
        self.assertIn("public", Path("/run/early.out").read_text())
        self.assertIn("in unit early.service", paddock("log"))

    def test_the_journal_gets_structured_records(self):
        query = "journalctl", "--output=json", "PADDOCK_UNIT=early.service", "PADDOCK_COMM=cat"
        wait_for(lambda: run(*query, check=False), "the record")
        record = json.loads(run(*query).splitlines()[0])
        self.assertEqual([record[f"PADDOCK_{key}"] for key in ("VERDICT", "BOUNDARY", "VERB", "RULE")],
                         ["denied", "early", "read", f"{POLICY}:6"])
        self.assertEqual(record["PRIORITY"], "4")
        for key in "MESSAGE", "PADDOCK_OBJECT":
            self.assertIn(r"/srv/secret\x0aPRIORITY=0\x1b", record[key])

    def test_stopping_the_unit_lifts_nothing_and_reloading_prunes(self):
        extra = Path("/run/extra.yaml")
        extra.write_text("version: 1\nboundary: extra\n")
        paddock("apply", extra)
        run("systemctl", "reload", "paddock")
        run("systemctl", "stop", "paddock")
        paddock("status", "--boundary", "extra", status=1)
        paddock("status", "--unit", "early.service")


class SwitchedOff(unittest.TestCase):
    def test_nothing_is_applied_until_asked(self):
        self.assertEqual(outcomes(), {"early": "free", "strict": "not started", "misspelt": "not started"})
        self.assertFalse(PINS.exists())
        self.assertIn("paddock=off", paddock("status", status=1))
        paddock("apply")
        run("systemctl", "start", "strict")
        self.assertEqual(outcome("strict"), "confined")


tap.require_guest()
tap.main()
