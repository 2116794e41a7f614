#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`personal` files, and paths in a workload's own namespace. The kernel and `explain --pid` must agree."""

import errno
import json
import os
import shutil
import stat
import subprocess

import tap
from live_policy import CGROUPS, LiveCase, enter, entries, errno_in, log_records, paddock

USER, NEIGHBOUR = 4321, 4322
FLAGS = {"read": os.O_RDONLY, "write": os.O_WRONLY | os.O_CREAT}


class Personal(LiveCase):
    def make(self, name, owner, mode):
        path = self.files / name
        path.mkdir() if name.endswith("/") else path.touch()
        os.chown(path, owner, owner)
        path.chmod(mode)

    def resident(self, cgroup, *command):
        """It says when it is ready, and ends with its input."""
        process = subprocess.Popen([*command, "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   preexec_fn=lambda: enter(cgroup))
        self.addCleanup(process.communicate)
        self.assertEqual(process.stdout.readline(), b"\n", paddock("log"))
        return process

    def explained(self, process, verb, path):
        return json.loads(paddock("explain", "--json", "--pid", process.pid, verb, path, status=None))

    def test_the_user_is_the_slices_whoever_a_task_becomes(self):
        session = CGROUPS / f"user.slice/user-{USER}.slice"
        session.mkdir(parents=True)
        self.addCleanup(session.parent.rmdir)
        self.addCleanup(session.rmdir)
        for entry in [("own/", USER, 0o700), ("own/subordinate", 100000, 0o600), ("other/", NEIGHBOUR, 0o700),
                      ("other/public", NEIGHBOUR, 0o644), ("shared/", 0, 0o1777), ("shared/theirs", NEIGHBOUR, 0o666),
                      ("shared/own", USER, 0o600), ("roots", 0, 0o600)]:
            self.make(*entry)
        self.apply(self.boundary(version=2, select={"units": f"user-{USER}.slice"}, default="deny", deny=None,
                                 include="base", allow={"write": "personal /**", "execute": "/usr/**",
                                                        "capability": ["setuid", "dac_override", "dac_read_search"]}))
        process = self.resident(session, "sh", "-c")
        allowed = ["read own/subordinate", "write own/subordinate", "write own/new", "read shared/theirs",
                   "write shared/own", "read allowed", f"read /proc/{process.pid}/cmdline"]
        denied = ["read other/public", "write other/new", "write shared/theirs", "read roots", "write allowed",
                  "write new", "read /proc/1/cmdline"]
        for question in allowed + denied:
            verb, path = question.split()[0], self.files / question.split()[1]
            self.assertEqual([self.explained(process, verb, path)["verdict"] == "allowed",
                              errno_in(session, lambda: os.open(path, FLAGS[verb])) == 0], [question in allowed] * 2,
                             question)
        self.assertEqual(self.explained(process, "read", self.files / "roots")["reason"], "default")
        self.assertEqual(errno_in(session, lambda: (os.setuid(NEIGHBOUR), os.listdir(self.files / "other"))),
                         errno.EACCES)
        self.assertEqual([errno_in(session, lambda: os.open(self.files / "shared/new", FLAGS["write"])),
                          errno_in(session, lambda: os.link(self.files / "roots", self.files / "own/link")),
                          errno_in(session, lambda: os.unlink(self.files / "shared/theirs"))],
                         [0, errno.EACCES, errno.EACCES])

    def test_explain_and_the_log_give_the_path_outside(self):
        self.apply(self.boundary(version=2, allow={"kernel": "userns"}))
        brief = self.cgroup("inside/brief")
        script = f'mount --bind {self.files} /mnt; mount -t tmpfs own /opt; ! cat /mnt/denied 2>&-; eval "$0"'
        process = self.resident(brief, "unshare", "-Urm", "sh", "-ec", script)
        answers = [self.explained(process, "read", path)["boundaries"][0]
                   for path in ("/mnt/allowed", "/mnt/denied", "/opt")]
        self.assertEqual([(one["verdict"], one["outside_object"]) for one in answers],
                         [("allowed", str(self.allowed)), ("denied", str(self.denied)), ("allowed", "/opt")])
        self.assertEqual([one["object"] for one in log_records(self.name)], [str(self.denied)])

    def test_the_note_goes_with_the_instance(self):
        self.apply(self.boundary(version=2, allow={"kernel": "userns"}))
        before = entries("outsides"), entries("charges")
        for _ in range(2):
            subprocess.run(["unshare", "-Urm", "true"], preexec_fn=lambda: enter(self.inside), check=True)
        self.assertEqual(entries("outsides"), before[0] + 1)
        self.inside.rmdir()
        self.assertEqual((entries("outsides"), entries("charges")), before)

    def test_a_denied_chown_of_a_device_is_quiet_only_in_the_instances_own_namespace(self):
        node = self.files / "node"
        os.mknod(node, stat.S_IFCHR | 0o666, os.makedev(1, 3))
        self.apply(self.boundary(version=2, allow={"kernel": "userns"}, deny={"write": str(node)}))
        own = subprocess.run(["unshare", "-Ur", "chown", "0", node], preexec_fn=lambda: enter(self.inside),
                             stderr=subprocess.PIPE, text=True)
        self.assertIn(os.strerror(errno.EPERM), own.stderr)
        self.assertEqual(log_records(self.name), [])
        self.apply(self.boundary(deny={"write": str(node)}))
        given = subprocess.run(["unshare", "-Ur", "sh", "-c", f"echo 0 >{self.inside}/cgroup.procs; chown 0 {node}"],
                               stderr=subprocess.PIPE, text=True)
        self.assertIn(os.strerror(errno.EACCES), given.stderr)
        self.assertIn(str(node), [one["object"] for one in log_records(self.name)])

    def test_a_program_gains_nothing_inside(self):
        helper = shutil.copy("/usr/bin/cat", self.files / "helper")
        self.apply(self.boundary(version=2, allow={"kernel": "userns"}, programs={str(helper): {
            "allow": {"read": str(self.denied)}}}, deny={
                "read": str(self.denied), "write": str(helper), "kernel": "chroot"}))
        statuses = [subprocess.run([*start, helper, self.denied], preexec_fn=lambda: enter(self.inside),
                                   stderr=subprocess.DEVNULL).returncode for start in (["env"], ["unshare", "-Urm"])]
        self.assertEqual(statuses, [0, 126])
        self.assertEqual([one["rule"] for one in log_records(self.name)], ["traced-program"])


tap.main()
