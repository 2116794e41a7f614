#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A command that cannot reach the pins says why, and never that nothing is loaded."""

import subprocess
from pathlib import Path

import tap
from live_policy import PINS, LiveCase, bpf_objects, enter, paddock, status_json

SELECTION = Path("/run/paddock/selection")


class Hidden(LiveCase):
    def setUp(self):
        super().setUp()
        self.file_of_policy = self.policy(self.boundary())
        paddock("apply", self.file_of_policy)
        self.links = bpf_objects("link")

    def tearDown(self):
        self.assertEqual([link["id"] for link in bpf_objects("link")], [link["id"] for link in self.links])
        self.assert_confined()

    def assert_explained(self, cause, commands, *launcher):
        for words in commands:
            said = paddock(*launcher[1:], *words, status=3, program=launcher[0] if launcher else "paddock")
            self.assertRegex(said, rf"\d+ of paddock's hooks are attached and enforcing {self.name}, .*{cause}")

    def cover(self, kind):
        subprocess.run(["mount", "-t", kind, "none", PINS.parent], check=True)
        self.addCleanup(subprocess.run, ["umount", PINS.parent], check=True)

    def move(self, path):
        path.rename(PINS.with_name("moved"))
        self.addCleanup(PINS.with_name("moved").rename, path)

    def test_under_another_mount(self):
        self.cover("tmpfs")
        self.assert_explained("mounted over", [["unload"], ["status"], ["apply", self.file_of_policy]])

    def test_in_another_mount_namespace_with_a_bpffs_of_its_own(self):
        self.assert_explained("mount namespace does not show", [["apply", self.file_of_policy]], "unshare", "--mount",
                              "sh", "-c", f'mount -t bpf none {PINS.parent} && exec paddock "$@"', "sh")

    def test_with_the_links_moved(self):
        self.move(next(PINS.glob("hooks-*")))
        self.assert_explained("not pinned in", [["unload"], ["apply", self.file_of_policy]])
        self.assertIn("out of reach", " ".join(status_json(1)["problems"]))


class Confined(LiveCase):
    def inside_says(self, *words):
        return paddock(*words, status=3, preexec_fn=lambda: enter(self.inside))

    def test_it_is_told_by_what(self):
        policy = self.policy(self.boundary(), self.boundary("-bound", select=None), self.boundary("-a", mode="audit"))
        paddock("apply", policy)
        paddock("bind", f"{self.name}-bound", self.top)
        for words in (["log"], ["status"], ["unload"], ["apply", policy], ["remove", self.name], ["seal", self.name],
                      ["quarantine", self.inside], ["drill", policy], ["doctor"], ["learn", "--", "true"]):
            self.assertIn(f"confined by the boundaries {self.name}-bound, {self.name}, in the cgroup "
                          f"/{self.name}/inside,", self.inside_says(*words))

    def test_without_the_names(self):
        unnamed = f"confined in the cgroup /{self.name}/inside, by a boundary"
        self.apply()
        SELECTION.write_bytes(SELECTION.read_bytes()[:300])
        self.assertIn(unnamed, self.inside_says("log"))
        self.apply(self.boundary(deny={"read": "/run/**"}))
        self.assertIn(unnamed, self.inside_says("log"))

    def test_where_the_pins_do_not_show_as_in_a_container(self):
        self.apply()
        script = f"mount -t tmpfs none {PINS.parent} && echo 0 >{self.inside}/cgroup.procs && exec paddock status"
        self.assertIn(f"confined by the boundary {self.name},",
                      paddock("--mount", "sh", "-c", script, program="unshare", status=3))


tap.main()
