#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What boot_test.sh runs in its guest: one class a boot, in this order."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

import tap
from live_policy import CGROUPS, PINS, can_read, paddock, status_json, wait_for

UNITS = Path("/etc/systemd/system")
POLICY = Path("/etc/paddock/boundaries.d/early.yaml")
LOCAL = POLICY.parent
SECRET = Path("/srv/secret-too")
KEY = Path("/srv/live-key")
# Each is applied in the second boot and spoilt before the third.
SPOILT = "typo", "includer", "hopeful", "moved", "stacked"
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
    return {unit: outcome(unit) for unit in ("early", "strict", "misspelt", "memory", "real")}


def boundary(name, rules=f"deny: {{read: {SECRET}}}", cgroup=None):
    return f"version: 1\nboundary: {name}\nselect: {{cgroups: /{cgroup or name}}}\ndefault: allow\n{rules}\n"


def confined(name):
    (CGROUPS / name).mkdir(exist_ok=True)
    return not can_read(CGROUPS / name, SECRET)


def unapplied(status):
    return {Path(problem.split()[0]).name for problem in status_json(status)["problems"]}


class WithoutBpf(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        POLICY.parent.mkdir(parents=True)
        POLICY.write_text("version: 1\nboundary: early\n"
                          "select: {units: [early.service, strict.service, mispelt.service, memory.service, "
                          "nick.service]}\n"
                          "default: allow\ndeny:\n  read: /srv/secret*\n")
        Path(HOSTILE).write_text("hidden")
        Path("/srv/public").write_text("public")
        shutil.copytree("packaging/systemd", UNITS, dirs_exist_ok=True)
        for unit, settings in ("early", ""), ("strict", REQUIRES), ("misspelt", REQUIRES), \
                ("memory", REQUIRES), ("real", ""):
            (UNITS / f"{unit}.service").write_text(SERVICE.format(settings))
        run("systemctl", "--root=/", "--quiet", "enable", "paddock", "paddock-log", *outcomes())
        # A stand-in, which starts as early as the real one.
        (UNITS / "systemd-timesyncd.service").write_text("[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\n"
                                                         "RemainAfterExit=yes\nExecStart=/bin/true\n"
                                                         "[Install]\nWantedBy=sysinit.target\n")
        run("systemctl", "--root=/", "--quiet", "enable", "systemd-timesyncd")
        (UNITS / "nick.service").symlink_to("real.service")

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


class SwitchedOff(unittest.TestCase):
    def test_1_nothing_is_applied_until_asked(self):
        self.assertEqual(outcomes(), {"early": "free", "strict": "not started", "misspelt": "not started",
                                      "memory": "not started", "real": "free"})
        self.assertFalse(PINS.exists())
        self.assertIn("paddock=off", paddock("status", status=1))
        paddock("apply")
        run("systemctl", "start", "strict")
        self.assertEqual(outcome("strict"), "confined")

    def test_2_good_files_are_applied_and_then_spoilt(self):
        SECRET.write_text("hidden")
        KEY.symlink_to("/srv/public")
        shared = f"version: 1\ndeny: {{read: {SECRET}}}\n"
        files = {
            "typo.yaml": boundary("typo"),
            "includer.yaml": boundary("includer", "include: sets/shared.yaml"),
            "sets/shared.yaml": shared,
            "hopeful.yaml": boundary("hopeful", f"deny: {{read: {SECRET}}}\nexpect: {{allowed: {{read: {KEY}}}}}"),
            "stacked.yaml": boundary("stacked"),
            "upper.YAML": boundary("upper", "include: ./beside.yaml"),
            "beside.yaml": shared,
            "off.yaml": "# switched off\n",
            "twin.yaml": boundary("twin"),
            "eight.yaml": "---\n".join(boundary(f"eight{i}", cgroup="crowd.slice") for i in range(8)),
        }
        (LOCAL / "sets").mkdir()
        for name, text in files.items():
            (LOCAL / name).write_text(text)
        Path("/root/draft.yaml").write_bytes(boundary("moved").encode("utf-16"))
        paddock("apply", "--with-defaults", "/root/draft.yaml")

        Path("/root/draft.yaml").unlink()
        KEY.unlink()
        KEY.symlink_to(SECRET)
        spoilt = {
            "typo.yaml": "version: [",
            "sets/shared.yaml": "version: 1\ndeny: {raed: /a}\n",
            "moved.yaml": boundary("moved", "deny: {"),
            # A ninth boundary on one cgroup is refused only beside the other eight.
            "stacked.yaml": boundary("stacked", cgroup="crowd.slice"),
            "a-copy.yaml": boundary("twin", rules=""),
            "new.yaml": "boundary: new\n",
        }
        for name, text in spoilt.items():
            (LOCAL / name).write_text(text)
        (LOCAL / "fresh.yaml").write_text(boundary("fresh"))
        (UNITS / "crowd.slice").write_text("[Unit]\nDefaultDependencies=no\nBefore=paddock.service\n"
                                           "[Install]\nWantedBy=sysinit.target\n")
        run("systemctl", "--quiet", "enable", "crowd.slice")
        paddock("apply", status=2)
        self.assertFalse(confined("fresh"))


class Enabled(unittest.TestCase):
    def test_1_services_start_confined_or_not_at_all(self):
        self.assertEqual(outcomes(), {"early": "confined", "strict": "confined", "misspelt": "not started",
                                      "memory": "confined", "real": "confined"})
        self.assertIn("public", Path("/run/early.out").read_text())
        for unit in "early", "memory":
            self.assertIn(f"in unit {unit}.service", paddock("log"))

    def test_2_the_journal_gets_structured_records(self):
        query = "journalctl", "--output=json", "PADDOCK_UNIT=early.service", "PADDOCK_COMM=cat"
        wait_for(lambda: run(*query, check=False), "the record")
        record = json.loads(run(*query).splitlines()[0])
        self.assertEqual([record[f"PADDOCK_{key}"] for key in ("VERDICT", "BOUNDARY", "VERB", "RULE")],
                         ["denied", "early", "read", f"{POLICY}:6"])
        self.assertEqual(record["PRIORITY"], "4")
        for key in "MESSAGE", "PADDOCK_OBJECT":
            self.assertIn(r"/srv/secret\x0aPRIORITY=0\x1b", record[key])

    def test_3_early_units_wait_for_the_policy(self):
        self.assertEqual(run("journalctl", "--boot", "--quiet", "--grep=ordering cycle", check=False), "")
        times = [int(run("systemctl", "show", "--value", f"--property={key}TimestampMonotonic", unit))
                 for key, unit in (("ExecMainExit", "paddock"), ("ExecMainStart", "systemd-timesyncd"))]
        self.assertLess(*times)

    def test_4_a_bad_file_costs_only_itself(self):
        self.assertEqual(run("systemctl", "is-failed", "paddock"), "failed")
        self.assertEqual([name for name in (*SPOILT, "twin", "upper", "fresh") if not confined(name)], [])
        bad = {f"{name}.yaml" for name in (*SPOILT, "a-copy", "new")}
        self.assertEqual(unapplied(1), bad)
        self.assertRegex(paddock("status", status=1), r"typo.yaml was not applied at boot, and its version of 2")

        (LOCAL / "typo.yaml").write_text(boundary("typo"))
        paddock("apply", LOCAL / "typo.yaml")
        self.assertEqual(unapplied(1), bad - {"typo.yaml"})
        for name in bad:
            (LOCAL / name).unlink()
        run("systemctl", "restart", "paddock")
        self.assertEqual(unapplied(0), set())

    def test_5_the_timer_follows_a_renewed_link(self):
        (LOCAL / "renewed.yaml").write_text(boundary("renewed", f"deny: {{read: {KEY}}}"))
        KEY.unlink()
        KEY.symlink_to("/srv/public")
        paddock("apply")
        self.assertFalse(confined("renewed"))
        KEY.unlink()
        KEY.symlink_to(SECRET)
        (UNITS / "paddock-refresh.timer.d").mkdir()
        (UNITS / "paddock-refresh.timer.d/soon.conf").write_text("[Timer]\nOnUnitInactiveSec=1s\nOnActiveSec=1s\n")
        self.addCleanup(run, "systemctl", "stop", "paddock-refresh.timer")
        run("systemctl", "daemon-reload")
        wait_for(lambda: confined("renewed"), "the refresh", 180)

    def test_6_a_soft_reboot_applies_the_policy_again(self):
        self.assertIn("shutdown.target", run("systemctl", "show", "--value", "--property=Conflicts", "paddock"))
        if "soft-reboot" not in run("systemctl", "--help"):
            self.skipTest("this systemd has no soft reboot")
        (LOCAL / "later.yaml").write_text(boundary("later"))
        (LOCAL / "fresh.yaml").write_text(boundary("fresh", cgroup="edited"))
        Path("/run/early.out").unlink()
        survival = Path("/run/systemd/system/guest-command.service.d/survive.conf")
        survival.parent.mkdir(parents=True)
        survival.write_text("[Unit]\nDefaultDependencies=no\nSurviveFinalKillSignal=yes\n")
        run("systemctl", "daemon-reload")
        run("systemctl", "soft-reboot")
        wait_for(lambda: outcome("early") == "confined", "the soft reboot", 300)
        self.assertEqual([confined(name) for name in ("later", "edited", "fresh")], [True, True, False])
        wait_for(lambda: run("systemctl", "is-active", "paddock-log", "paddock-refresh.timer", check=False).split()
                 == ["active"] * 2, "the forwarder and the timer")

    def test_7_stopping_the_unit_lifts_nothing_and_reloading_prunes(self):
        extra = Path("/run/extra.yaml")
        extra.write_text("version: 1\nboundary: extra\n")
        paddock("apply", extra)
        run("systemctl", "reload", "paddock")
        run("systemctl", "stop", "paddock")
        paddock("status", "--boundary", "extra", status=1)
        paddock("status", "--unit", "early.service")


tap.require_guest()
tap.main()
