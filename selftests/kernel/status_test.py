#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`status` and `doctor` tell what the kernel is really doing, and `apply` mends what they find."""

import json
import re
import subprocess

import tap
from live_policy import PINS, LiveCase, boundary_status, can_read, paddock, status_json


def hook(name):
    return next(PINS.glob("hooks-*")) / name


class Status(LiveCase):
    def test_lists_instances_modes_and_counters(self):
        container = "docker-" + "5e" * 32 + ".scope"
        self.cgroup(container)
        self.apply(self.boundary(select={"cgroups": f"/{self.name}/*"}), self.boundary("-trial", mode="audit"))
        self.assert_confined()
        enforced, trial = status_json()["boundaries"]
        self.assertEqual([(one["mode"], one["counters"]["denied"], one["counters"]["would_deny"])
                          for one in (enforced, trial)], [("enforce", 1, 0), ("audit", 0, 1)])
        self.assertEqual([(one["cgroup"], one["denied"], one.get("runtime")) for one in enforced["instances"]],
                         [(f"/{self.name}/{container}", 0, "docker"), (f"/{self.name}/inside", 1, None)])
        text = paddock("status")
        self.assertRegex(text, r"^enforcing: 2 boundaries, 3 instances")
        self.assertIn("docker 5e5e5e5e5e5e\n", text)
        self.assertNotIn("probe", text)
        metrics = paddock("status", "--prometheus").splitlines()
        self.assertIn("paddock_enforcing 1", metrics)
        self.assertIn('paddock_failed_open_total{cause="unreadable_index"} 0', metrics)
        self.assertIn(f'paddock_denied_total{{boundary="{self.name}"}} 1', metrics)
        self.assertEqual([line for line in metrics if not re.fullmatch(r"# (HELP|TYPE) .*|\w+(\{.*\})? \d+", line)], [])
        self.assertTrue(json.loads(paddock("doctor", "--json"))["ok"])

    def test_answers_one_question(self):
        self.apply(self.boundary(select={"cgroups": f"/{self.name}/later-*"}), self.boundary("-trial", mode="audit"))
        for words, status in ((("--boundary", self.name), 0), (("--boundary", f"{self.name}-trial"), 1),
                              (("--boundary", "absent"), 1), (("--cgroup", self.top / "later-1/below"), 0),
                              (("--cgroup", self.inside), 1)):
            self.assertRegex(paddock("status", *words, status=status), "^not enforcing" if status else "^enforcing")

    def test_lists_an_audit_boundary_that_has_no_place(self):
        elsewhere = {"cgroups": f"/{self.name}/{self.cgroup('elsewhere').name}"}
        self.apply(self.boundary("-trial", mode="audit"), self.boundary("-placed", mode="audit", select=elsewhere),
                   *(self.boundary(f"-{number}") for number in range(8)))
        self.assertEqual([(one["boundary"], one["instance"]) for one in status_json()["unmatched"]
                          if "no place" in one["reason"]], [(f"{self.name}-trial", f"/{self.name}/inside")])

    def test_reports_drift(self):
        link = self.files / "link"
        link.symlink_to(self.denied)
        self.apply(self.boundary(deny={"read": link}))
        link.unlink()
        link.symlink_to(self.allowed)
        self.assertRegex(paddock("status", status=1), f"must be applied again: .*{link}")
        paddock("status", "--boundary", self.name, status=1)
        self.apply(self.boundary(deny={"read": link}))
        self.assertEqual(boundary_status(self.name)["drift"], [])
        self.assertFalse(can_read(self.inside, self.allowed))

    def test_reports_and_repairs_missing_hooks(self):
        self.apply()
        names = hook("required").readlink().name.split()
        for missing, probe_fails in (("socket_connect", False), ("file_open", True)):
            for name in [name for name in names if missing in name]:
                hook(name).unlink()
            text = paddock("status", status=1)
            self.assertRegex(text, rf"^not enforcing(.|\n)*hook \w*{missing}\w* is not attached")
            if not probe_fails:
                self.assertNotIn("test access", text)
        self.assertIn("a test access that must be denied was not", paddock("doctor", status=1))
        self.assertIn("attached this build's programs", self.apply())
        self.assertTrue(status_json()["enforcing"])
        self.assert_confined()

    def test_optional_hooks_come_and_go(self):
        self.apply()
        usual = status_json()["hooks"]
        needy = self.boundary(allow={"accept": "127.0.0.1"}, waive={"cgroups": "under test"})
        self.apply(needy)
        self.assertEqual(status_json()["hooks"], usual + 3)
        subprocess.run(["bpftool", "link", "detach", "pinned", hook("optional_ingress")], check=True)
        hook("optional_accept").unlink()
        self.assertIn("optional_accept is not attached", paddock("status", status=1))
        self.assertIn("optional_ingress is not attached", paddock("status", status=1))
        self.apply(needy)
        self.assertEqual(status_json()["hooks"], usual + 3)
        self.apply()
        self.assertEqual(status_json()["hooks"], usual)

    def test_unpinned_maps_are_found_again(self):
        self.apply()
        for name in "control", "tables":
            (PINS / "maps" / name).unlink()
        paddock("status", status=1)
        self.assertIn("2 boundaries", self.apply(self.boundary("-more", deny={"read": self.allowed})))
        self.assertEqual([can_read(self.inside, self.allowed), can_read(self.inside, self.denied)], [False, False])

    def test_says_what_a_namespace_hides(self):
        policy = self.policy(self.boundary())
        self.assertIn("cgroup namespace", paddock("--cgroup", "paddock", "apply", policy, program="unshare", status=3))
        self.assertIn("PID and user namespaces",
                      paddock("--pid", "--fork", "--mount-proc", "paddock", "doctor", program="unshare", status=3))
        self.assertIn("needs root", paddock("apply", policy, status=3, user=1000, cwd="/"))


tap.main()
