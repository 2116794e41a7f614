#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`containers: annotation`, through the OCI hook."""

import json
import subprocess
from pathlib import Path

import tap
from live_policy import paddock, status_json
from workloads import ATTEMPT, HOOK_FILE, WorkloadCase, attempt_in, cgroup_of, outcomes, rootfs, run

RECORDS = Path("/run/paddock/containers")
PROBE = ("attempt", "read", "/denied", "read", "/allowed")
CONFINED, FREE = ["EACCES", "ok"], ["ok", "ok"]


class Annotations(WorkloadCase):
    def setUp(self):
        super().setUp()
        self.hooks = self.install_hook()

    def select(self, select, unless=None):
        selectors = {"containers": select, **({"except": unless} if unless else {})}
        return self.apply(self.boundary(select=selectors, deny={"read": ["/denied", str(self.denied)]}))

    def probe(self, runtime="crun", **annotations):
        return outcomes(self.run_bundle(runtime, self.bundle(*PROBE, annotations=annotations, hooks=self.hooks)))

    def start(self, hooks=None, **annotations):
        """Returns the cgroup of a container that goes on running."""
        bundle = self.bundle("sleep", "3000", annotations=annotations, hooks=self.hooks if hooks is None else hooks)
        subprocess.run(["crun", "run", "--detach", "--bundle", bundle, bundle.name], check=True,
                       stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(run, "crun", "delete", "--force", bundle.name)
        return self.top / bundle.name

    def confined(self, *cgroups):
        return [attempt_in(cgroup, "read", self.denied) == ["EACCES"] for cgroup in cgroups]

    def hook(self, state, status=0, **options):
        text = state if isinstance(state, str) else json.dumps(state)
        return paddock("oci-hook", input=text, status=status, **options)

    def test_new_containers(self):
        self.select(["annotation tier=web/*", "annotation space=shop and name=db-?"],
                    {"containers": "annotation debug=*"})
        self.assertEqual(self.probe(tier="web/a/b"), CONFINED)
        self.assertEqual(self.probe("runc", space="shop", name="db-1"), CONFINED)
        self.assertEqual(self.probe(space="shop", name="cache"), FREE)
        self.assertEqual(self.probe(tier="web/a", debug=""), FREE)
        self.assertEqual(self.probe(), FREE)

        self.select("all", {"containers": "annotation space=system"})
        self.assertEqual(self.probe(space="system"), FREE)
        self.assertEqual(self.probe(space="system\n"), CONFINED)
        self.assertLessEqual(len(list(RECORDS.iterdir())), 1, "the records of dead containers go")

    def test_podman_finds_the_hook(self):
        self.select("annotation tier=web")
        output = run("podman", "run", "--rm", "--network=none", "--annotation=tier=web", "--rootfs", rootfs(), *PROBE,
                     status=1)
        self.assertEqual(outcomes(output), CONFINED, output)

    def test_a_hook_that_podman_would_not_read_does_not_count(self):
        local, settings = Path("/etc/containers/oci/hooks.d/paddock.json"), Path("/etc/containers/containers.conf")
        local.parent.mkdir(parents=True, exist_ok=True)
        HOOK_FILE.rename(local)
        self.addCleanup(local.rename, HOOK_FILE)
        self.addCleanup(settings.unlink)
        for comment, status in ("# ", 3), ("", 0):
            settings.write_text(f'[engine]\n{comment}hooks_dir = ["{local.parent}"]\n')
            self.apply(self.boundary(select={"containers": "annotation tier=web"}), status=status)

    def test_running_containers_follow_the_policy(self):
        web, db, unseen = self.start(tier="web"), self.start(tier="db"), self.start(hooks={}, tier="web")
        child = web / "child"
        child.mkdir()
        self.addCleanup(child.rmdir)
        self.assertIn(unseen.name[:12], self.select("annotation tier=web"), "it warns of what it cannot select")
        self.assertEqual(self.confined(web, child, db, unseen), [True, True, False, False])
        self.select("annotation tier=db")
        self.assertEqual(self.confined(web, db), [False, True])
        self.select("annotation tier=*", {"cgroups": f"/*/{db.name}"})
        self.assertEqual(self.confined(web, db), [True, False])
        self.select("all", {"containers": "annotation tier=web"})
        self.assertEqual(self.confined(web, child, db, unseen), [False, False, True, True])
        paddock("bind", self.name, web)
        self.select("annotation tier=db")
        self.assertEqual(self.confined(web, db), [True, True], "a binding by hand stays")

        for record in RECORDS.iterdir():
            record.unlink()
        self.select("annotation tier=other")
        self.assertEqual(self.confined(db), [True], "a lost record frees nothing")
        self.select("all")
        self.assertEqual(status_json()["bindings"], 1)

    def test_a_container_that_cannot_be_bound_does_not_start(self):
        self.select("annotation tier=web")
        RECORDS.mkdir(exist_ok=True)
        run("mount", "-t", "tmpfs", "-o", "ro", "none", RECORDS)
        self.addCleanup(run, "umount", RECORDS)
        for runtime in "crun", "runc":
            self.assertEqual(self.probe(runtime, tier="web"), [])
        self.assertEqual(self.probe(tier="db"), FREE, "others are not held up")

    def test_hostile_state(self):
        self.select("annotation tier=web*", {"containers": "annotation space=system"})
        pid = self.spawn(ATTEMPT, "enter", self.inside, "sleep", 600, ready="enter").pid
        state = {"id": "../../x", "pid": pid}
        for bad in "", "[]", '{"id": "x', "[" * 100000, {"id": "x"}, {**state, "pid": -1}, {**state, "annotations": []}:
            self.assertIn("error", self.hook(bad, status=2))
        self.assertIn("longer than", self.hook({**state, "annotations": {"a": "b" * 5000000}}, status=2))

        web = {"tier": "web\0\x1b[2J\"\n" + "x" * 200000, "space": "shop"}
        self.assertIn("rootless", self.hook({**state, "annotations": web}, user="tester"))
        self.assertEqual(self.confined(self.inside), [False])
        for disguise in {}, {"space\0": "system"}, {"space": "system\0shop"}:
            self.assertEqual(self.hook({**state, "annotations": {**web, **disguise}}), "")
            self.assertEqual(self.confined(self.inside), [True], disguise)

        beside_the_hook = self.spawn("sleep", "infinity").pid
        self.assertIn("no cgroup of its own",
                      self.hook({"id": "x", "pid": beside_the_hook, "annotations": web}, status=2))
        self.assertEqual(self.confined(cgroup_of(beside_the_hook)), [False])


tap.main()
