#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`apply --refresh` follows the host and changes no rule, whatever has become of the stored versions."""

import subprocess
from pathlib import Path

import tap
from live_policy import LiveCase, can_read, paddock, status_json

VERSIONS = Path("/var/lib/paddock/versions")


class Refresh(LiveCase):
    def setUp(self):
        super().setUp()
        self.link = self.files / "live"
        self.renewed = self.file("renewed")
        self.link.symlink_to(self.denied)
        self.rules = self.file("rules.yaml", f"version: 1\ndeny: {{read: {self.link}}}\n")
        self.apply(self.boundary(deny=None, include=str(self.rules)))

    def renew(self):
        self.link.unlink()
        self.link.symlink_to(self.renewed)

    def readable(self):
        return [can_read(self.inside, path) for path in (self.denied, self.renewed, self.allowed)]

    def test_it_follows_a_link_and_applies_no_edit(self):
        paddock("apply", self.policy(self.boundary("-other", select=None), name="other.yaml"))
        (self.files / "other.yaml").unlink()
        self.rules.write_text("version: 1\n")
        self.policy(self.boundary(deny={"read": str(self.allowed)}), self.boundary("-draft"))
        self.assertEqual(paddock("apply", "--refresh"), "")

        self.renew()
        self.assertIn("would replace", paddock("apply", "--refresh", "--dry-run"))
        self.assertEqual(self.readable(), [False, True, True])
        self.assertIn(f"replaced {self.name}\n", paddock("apply", "--refresh"))
        self.assertEqual(self.readable(), [False, False, True])
        self.assertEqual([one["name"] for one in status_json(1)["boundaries"]], [self.name, f"{self.name}-other"])

    def test_it_keeps_a_quarantine_and_brings_nothing_back(self):
        paddock("quarantine", "--absent", f"{self.name}/inside/held")
        self.addCleanup(paddock, "recover", "--without-seal", f"{self.name}/inside/held")
        self.renew()
        paddock("apply", "--refresh")
        self.assertFalse(can_read(self.cgroup("inside/held"), self.allowed))
        paddock("remove", self.name)
        self.link.unlink()
        self.assertEqual(paddock("apply", "--refresh"), "")
        self.assertEqual(self.readable(), [True, True, True])

    def test_a_store_that_is_behind_undoes_nothing(self):
        subprocess.run(["mount", "--bind", "-o", "ro", VERSIONS, VERSIONS], check=True)
        self.addCleanup(subprocess.run, ["umount", VERSIONS], check=True)
        self.assertIn("cannot be stored", self.apply(self.boundary(deny={"read": [self.link, self.allowed]})))
        self.renew()
        self.assertIn("apply its file again", paddock("apply", "--refresh", status=1))
        self.assertEqual(self.readable(), [False, True, False])

    def test_a_damaged_version_is_named_and_blocks_nothing(self):
        stored, = (path for path in VERSIONS.iterdir() if str(self.files) + "/" in path.read_text())
        stored.write_text(stored.read_text().replace("/live", "/evil"))
        self.assertIn(f"{stored} is damaged", paddock("status", status=1))
        paddock("remove", self.name)
        good = self.policy(self.boundary("-good"), name="good.yaml")
        bad = self.file("policy.yaml", "[")
        self.assertIn("was not applied at boot", paddock("apply", "--boot", bad, good, status=2))
        self.assertEqual([one["name"] for one in status_json(1)["boundaries"]], [f"{self.name}-good"])
        self.apply()
        paddock("status")

    def test_a_workload_cannot_touch_the_store(self):
        for path in VERSIONS / "x", "/run/paddock/unapplied.json":
            self.assertIn("tamper", paddock("explain", self.files / "policy.yaml", "write", path, status=1))


tap.main()
