#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What `apply`, `remove` and `bind` change, and what they refuse."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import tap
from live_policy import (CGROUPS, PINS, LiveCase, boundary_status, bpf_objects, can_read, enter, errno_in, paddock,
                         status_json)


def loaded():
    return [boundary["name"] for boundary in status_json()["boundaries"]]


class Apply(LiveCase):
    def test_adds_replaces_and_removes(self):
        self.assertIn(f"added {self.name}\nenforcing: 1 boundary, 1 instance", self.apply())
        self.assert_confined()
        generation = status_json()["generation"]
        self.assertIn("unchanged", self.apply())
        self.assertEqual(status_json()["generation"], generation)
        self.assertIn("replaced", self.apply(self.boundary(deny={"read": self.allowed})))
        self.assertEqual([can_read(self.inside, self.allowed), can_read(self.inside, self.denied)], [False, True])
        self.assertEqual(boundary_status(self.name)["counters"]["denied"], 2)
        self.assertIn("no boundary absent", paddock("remove", self.name, "absent", status=2))
        self.assertIn("no boundary paddock-probe", paddock("remove", "paddock-probe", status=2))
        self.assertFalse(can_read(self.inside, self.allowed))
        paddock("remove", self.name)
        self.assertTrue(can_read(self.inside, self.allowed))

    def test_reads_the_stored_versions_of_other_files_only_to_drop_one(self):
        def versions_read():
            trace = self.files / "trace"
            subprocess.run(["strace", "-o", trace, "-e", "trace=openat", "paddock", "apply", first], check=True,
                           stdout=subprocess.DEVNULL)
            return set(re.findall(r'"/var/lib/paddock/versions/(\w+)"', trace.read_text()))

        shutil.rmtree("/var/lib/paddock/versions", ignore_errors=True)
        first, second = (self.policy(self.boundary(f"-{name}"), name=f"{name}.yaml") for name in "ab")
        paddock("apply", "--prune", first, second)
        own = versions_read()
        self.assertEqual(len(own), 1)
        self.assertEqual(len(os.listdir("/var/lib/paddock/versions")), 2)
        paddock("remove", f"{self.name}-b")
        second.unlink()
        self.assertEqual(len(versions_read()), 2)
        self.assertEqual(set(os.listdir("/var/lib/paddock/versions")), own)

    def test_the_tables_are_frozen(self):
        self.apply()
        self.assertEqual({one["frozen"] for one in bpf_objects("map") if one.get("name") == "paddock_image"}, {1})

    def test_dry_run_and_prune(self):
        self.apply(self.boundary(), self.boundary("-old", deny=None))
        new = self.policy(self.boundary(deny={"read": self.allowed}), self.boundary("-new", deny=None))
        shown = paddock("apply", "--dry-run", "--prune", new)
        for line in (f"would replace {self.name}", f"  - deny read {self.denied}", f"  + deny read {self.allowed}",
                     f"would add {self.name}-new", f"would remove {self.name}-old"):
            self.assertIn(line, shown.splitlines())
        self.assert_confined()
        changes = json.loads(paddock("apply", "--json", "--prune", new))["changes"]
        self.assertEqual([change["change"] for change in changes], ["replaced", "added", "removed"])
        self.assertEqual(loaded(), [self.name, f"{self.name}-new"])

    def test_bad_input_changes_nothing(self):
        self.apply()
        generation = status_json()["generation"]
        good = self.policy(self.boundary(deny=None), name="good.yaml")
        head = "version: 1\nboundary: bad\n"
        for text, status in ((head + "allow: {connect: [true]}", 2), (head + "alow: {read: /a}", 2),
                             (head + "allow: [", 2), (head + "expect: {allowed: {read: /a}}", 1)):
            with self.subTest(text):
                self.assertRegex(paddock("apply", good, self.file("bad.yaml", text), status=status), r"bad.yaml:\d+:")
        paddock("apply", good, self.files / "absent.yaml", status=2)
        self.assertEqual(status_json()["generation"], generation)
        self.assert_confined()

    def test_concurrent_changes_all_land(self):
        names = [f"-{i}" for i in range(4)]
        files = [self.policy(self.boundary(name), name=f"{name}.yaml") for name in names]
        running = [subprocess.Popen(["paddock", "apply", file], stdout=subprocess.DEVNULL) for file in files]
        self.assertEqual([process.wait() for process in running], [0] * 4)
        self.assertEqual(loaded(), [self.name + name for name in names])

    def test_only_an_unconfined_root_reaches_the_lock(self):
        def reach():
            os.open(PINS, os.O_RDONLY)

        self.apply()
        attempts = [errno_in(None, reach), errno_in(self.inside, reach),
                    errno_in(None, lambda: (os.setuid(1000), reach()))]
        self.assertEqual(attempts, [0, 13, 13])

    def test_refuses_to_confine_its_caller(self):
        policy, inside = self.policy(self.boundary()), {"preexec_fn": lambda: enter(self.inside)}
        self.assertIn("--confine-self", paddock("apply", policy, status=2, **inside))
        self.assertTrue(can_read(self.inside, self.denied))
        self.assertIn("enforcing", paddock("apply", "--confine-self", policy, **inside))
        self.assert_confined()

    def test_refuses_the_cgroup_of_pid_1(self):
        home = CGROUPS / Path("/proc/1/cgroup").read_text().strip().removeprefix("0::/")
        (self.inside / "cgroup.procs").write_text("1")
        self.addCleanup((home / "cgroup.procs").write_text, "1")
        self.assertIn("PID 1", self.apply(status=2))
        self.apply(self.boundary(select=None))
        self.assertIn("PID 1", paddock("bind", self.name, self.top, status=2))

    def test_stacks_eight_and_refuses_nine(self):
        self.apply(self.boundary(), *(self.boundary(f"-{i}", deny=None) for i in range(7)))
        self.assertIn(f"more than 8 boundaries would stack on the cgroup /{self.name}/inside",
                      self.apply(self.boundary("-ninth"), status=2))
        self.assert_confined()

    def test_annotations_need_the_hook(self):
        boundary = self.boundary(select={"containers": "annotation tier=web"})
        self.assertIn("OCI hook", self.apply(boundary, status=3))
        hook = Path("/usr/share/containers/oci/hooks.d/paddock.json")
        hook.parent.mkdir(parents=True, exist_ok=True)
        hook.touch()
        self.addCleanup(hook.unlink, missing_ok=True)
        self.apply(boundary)
        hook.unlink()
        self.assertIn("OCI hook", paddock("status", status=1))

    def test_an_exception_beside_an_annotation_follows_systemds_escaping(self):
        hook = Path("/usr/share/containers/oci/hooks.d/paddock.json")
        hook.parent.mkdir(parents=True, exist_ok=True)
        hook.touch()
        self.addCleanup(hook.unlink)
        self.apply(self.boundary(select={"containers": "annotation tier=web", "except": {"units": "cpu.service"}}))
        for name, excepted in ("_cpu.service", True), ("other.service", False):
            cgroup = self.top.parent / name
            cgroup.mkdir()
            self.addCleanup(cgroup.rmdir)
            task = self.enterContext(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
            (cgroup / "cgroup.procs").write_text(str(task.pid))
            paddock("oci-hook", input=json.dumps({"id": name, "pid": task.pid, "annotations": {"tier": "web"}}))
            self.assertEqual(can_read(cgroup, self.denied), excepted, name)

    def test_local_files_override_packaged_ones(self):
        packaged, local = Path("/usr/share/paddock/boundaries.d"), Path("/etc/paddock/boundaries.d")
        for directory in packaged, local:
            directory.mkdir(parents=True)
            self.addCleanup(shutil.rmtree, directory)
        for name in "kept", "overridden", "emptied", "masked":
            self.policy(self.boundary(f"-{name}")).rename(packaged / f"{name}.yaml")
        self.policy(self.boundary("-local")).rename(local / "overridden.yaml")
        (local / "emptied.yaml").touch()
        (local / "masked.yaml").symlink_to("/dev/null")
        (local / "misnamed.conf").write_text("version: 1")
        self.assertIn("misnamed.conf: warning: this file is not loaded", paddock("apply"))
        self.assertEqual(loaded(), [f"{self.name}-kept", f"{self.name}-local"])


class Bind(LiveCase):
    def test_a_binding_lasts_as_long_as_its_cgroup_and_boundary(self):
        self.apply(self.boundary(select=None))
        self.assertTrue(can_read(self.inside, self.denied))
        other = self.cgroup("other")
        paddock("bind", self.name, f"{self.name}/inside")
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, preexec_fn=lambda: enter(other)) as process:
            paddock("bind", self.name, "--pid", process.pid)
        self.assert_confined(other)
        other.rmdir()
        self.assertTrue(can_read(self.cgroup("other"), self.denied))
        self.apply(self.boundary(select=None, deny={"read": [self.denied, "/srv/more"]}))
        self.assert_confined(self.cgroup("inside/below"))
        self.assertEqual(status_json()["bindings"], 1)
        paddock("remove", self.name)
        self.apply(self.boundary(select=None))
        self.assertTrue(can_read(self.inside, self.denied))

    def test_refuses_what_would_do_nothing_and_overrules_except(self):
        self.apply(self.boundary(select={"cgroups": "/elsewhere", "except": {"cgroups": f"/{self.name}/inside"}}))
        deepest = self.cgroup("/".join("d" * 15))
        for words, reason in (((self.name, "/"), "root cgroup"), ((self.name, "/absent"), "no cgroup"),
                              ((self.name, f"/{self.name}/.."), "no cgroup"), (("absent", self.top), "no boundary"),
                              ((self.name, self.cgroup("/".join("d" * 16))), "17 levels")):
            with self.subTest(reason):
                self.assertIn(reason, paddock("bind", *words, status=2))
        paddock("bind", self.name, deepest)
        self.assert_confined(deepest)
        paddock("bind", self.name, self.inside)
        self.assert_confined(self.cgroup("inside/below"))


tap.main()
