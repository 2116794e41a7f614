#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What a refresh and a boot decide with no administrator there, and what `status` tells that administrator."""

import os
import subprocess

import tap
from live_policy import LiveCase, can_read, errno_in, paddock, status_json


def point(link, target):
    link.unlink(missing_ok=True)
    link.symlink_to(target)


class Unattended(LiveCase):
    def setUp(self):
        super().setUp()
        self.link = self.files / "link"
        self.link.symlink_to(self.allowed)

    def strict(self, **allow):
        return self.boundary(default="deny", deny=None, allow=allow)

    def writer(self, **keys):
        return self.boundary("-writer", **{"select": {"cgroups": f"/{self.name}/writer"}, **keys})

    def refresh(self, status=0):
        return paddock("apply", "--refresh", status=status)

    def readable(self):
        return [can_read(self.inside, path) for path in (self.allowed, self.denied)]

    def test_an_allow_follows_a_link_that_was_absent_for_a_while(self):
        self.apply(self.strict(read=self.link), self.writer(mode="audit"))
        self.link.unlink()
        self.refresh()
        self.assertEqual(self.readable(), [False, False])
        self.link.symlink_to(self.denied)
        self.refresh()
        self.assertEqual(self.readable(), [False, True])

    def test_a_link_that_a_tenant_may_replace_widens_nothing_and_holds_up_nobody(self):
        key, other = self.files / "key", self.cgroup("writer")
        key.symlink_to(self.denied)
        self.apply(self.strict(read=self.link), self.writer(deny={"read": key}))
        point(self.link, self.denied)
        point(key, self.allowed)
        self.assertIn(f"{self.name}-writer could have changed", self.refresh(1))
        self.assertEqual(self.readable(), [True, False])
        self.assertEqual([can_read(other, self.allowed), can_read(other, self.denied)], [False, False])
        self.assertIn(f"boundary {self.name} must be applied again", paddock("status", status=1))

    def test_a_container_counts_as_a_writer(self):
        self.apply(self.strict(read=self.link), self.writer(select={"containers": "all"}))
        point(self.link, self.denied)
        self.refresh(1)
        self.assertEqual(self.readable(), [True, False])

    def test_a_deny_takes_up_no_tree_from_a_tenant(self):
        self.apply(self.boundary(deny={"read": f"{self.empty}/*/**"}))
        (self.empty / "keys").symlink_to("/etc")
        self.refresh(1)
        self.assertTrue(can_read(self.inside, "/etc/passwd"))

    def test_a_link_to_its_own_ancestor_is_never_taken_up(self):
        self.apply(self.strict(read=f"{self.link}/**"))
        point(self.link, self.files)
        self.assertIn("a directory above", self.refresh(1))
        self.assertFalse(can_read(self.inside, self.denied))

    def test_a_deny_drops_a_target_only_if_nobody_else_could_have_changed_the_link(self):
        self.apply(self.boundary(default="deny", allow={"read": f"{self.files}/**"}, deny={"read": self.link}))
        point(self.link, self.denied)
        self.refresh()
        self.assertEqual(self.readable(), [True, False])
        self.files.chmod(0o775)
        for _ in range(2):
            self.assertIn("still covers", self.refresh())
            self.assertEqual(self.readable(), [True, False])
        paddock("status", status=1)

    def test_a_device_is_followed_unless_a_tenant_may_replace_it(self):
        def opens():
            paths = "/dev/zero", "/dev/full"
            return [not errno_in(self.inside, lambda: os.open(path, os.O_RDONLY)) for path in paths]

        point(self.link, "/dev/zero")
        self.apply(self.strict(device=self.link))
        point(self.link, "/dev/full")
        self.refresh()
        self.assertEqual(opens(), [False, True])
        paddock("apply", self.policy(self.writer(), name="writer.yaml"))
        point(self.link, "/dev/zero")
        self.refresh(1)
        self.assertEqual(opens(), [False, True])

    def test_a_mount_is_followed(self):
        self.apply(self.boundary(deny={"read": f"host {self.empty}/key"}))
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", self.empty], check=True)
        self.addCleanup(subprocess.run, ["umount", self.empty], check=True)
        key = self.file("empty/key")
        paddock("status", status=1)
        self.assertIn("replaced", self.refresh())
        paddock("status")
        self.assertFalse(can_read(self.inside, key))

    def test_a_file_cut_to_nothing_falls_back(self):
        path = self.policy(self.boundary(), name="empty/a.yaml")
        paddock("apply", self.empty)
        path.write_text("")
        self.addCleanup(path.unlink)
        self.assertIn("holds no boundary", paddock("apply", self.empty))
        for _ in range(2):
            paddock("remove", self.name)
            self.assertIn("the file is empty", paddock("apply", "--boot", self.empty, status=2))
            self.assert_confined()

    def test_a_bad_file_brings_back_no_removed_boundary(self):
        self.apply(self.boundary(), self.writer())
        paddock("remove", self.name, f"{self.name}-writer")
        paddock("apply", "--boot", self.file("bad.yaml", f"boundary: {self.name}\n["), status=2)
        self.assertEqual(status_json(1)["boundaries"], [])

    def test_status_lists_the_links_that_a_wildcard_does_not_follow(self):
        os.chown(self.empty, 1234, 1234)
        self.file("empty/plain.key")
        for number in range(10):
            (self.empty / f"{number}.key").symlink_to(self.denied)
        self.apply(self.boundary(deny={"read": f"{self.empty}/*.key"}))
        text = paddock("status")
        self.assertEqual(text.count(f".key leads to {self.denied}"), 8, text)
        self.assertIn("2 more such links", text)

    def test_status_skips_a_huge_mount_table(self):
        deep = self.files.joinpath(*["d" * 250] * 15)
        deep.mkdir(parents=True)
        # Each round doubles the mounts, and each has two long paths.
        script = 'for i in $(seq 8); do mkdir "$0/$i"; mount --rbind "$0" "$0/$i"; done; echo ready; read -r line'
        self.apply()
        with subprocess.Popen(["unshare", "--mount", "sh", "-c", script, deep], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as task:
            task.stdout.readline()
            (self.inside / "cgroup.procs").write_text(str(task.pid))
            self.assertIn("was not examined", paddock("status"))


tap.main()
