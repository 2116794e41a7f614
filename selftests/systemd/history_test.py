#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What `learn` makes of a loaded boundary's past when the log has lost some of it."""

import json
import os
import socket
import subprocess

import tap
from live_policy import can_read, errno_in, paddock, wait_for
from workloads import WorkloadCase, run

MORE_THAN_THE_LOG_KEEPS = 270
FORWARDER = "paddock-log.service"


class History(WorkloadCase):
    def flood(self):
        """Fewer than the rate limit lets through, so records are replaced but none is dropped."""
        (self.files / "many").mkdir()
        return [self.file(f"many/{number}") for number in range(MORE_THAN_THE_LOG_KEEPS)]

    def read_inside(self, paths):
        def read():
            for path in paths:
                try:
                    os.close(os.open(path, os.O_RDONLY))
                except PermissionError:
                    pass
        self.assertEqual(errno_in(self.inside, read), 0)

    def learn(self, *options, status=0):
        done = subprocess.run(["paddock", "learn", "--boundary", self.name, *options], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout, done.stderr

    def test_losses_under_an_earlier_policy_fail_nothing(self):
        additions = "--additions", self.files / "policy.yaml"
        learned = {"default": None, "deny": None, "allow": {"read": f"{self.files}/{{many,d*}}/**"}}
        long = self.files.joinpath(*["d" * 200] * 3)
        long.mkdir(parents=True)
        self.apply(self.boundary(mode="audit", default=None, deny=None))
        self.read_inside(self.flood())
        self.assertTrue(can_read(self.inside, long))

        self.apply(self.boundary(mode="audit", **learned))
        self.assertTrue(can_read(self.inside, self.file("first")))
        text, messages = self.learn(*additions)
        self.assertTrue(text.endswith(f"allow:\n  read: {self.files}/first\n"), text)
        self.assertIn("more may be missing", messages)

        self.apply(self.boundary(**learned))
        self.assertFalse(can_read(self.inside, self.file("second")))
        text, messages = self.learn(*additions)
        self.assertTrue(text.endswith(f"allow:\n  read: {self.files}/{{first,second}}\n"), text)
        self.assertNotIn("missing", messages)
        self.assertIn("second", self.learn()[0])

    def forwarded(self):
        lines = run("journalctl", "--output=json", f"_SYSTEMD_UNIT={FORWARDER}", f"PADDOCK_BOUNDARY={self.name}")
        return [json.loads(line) for line in lines.splitlines() if line.startswith("{")]

    def test_the_journal_has_what_the_log_lost(self):
        self.apply(self.boundary(default=None, deny=None))
        run("systemd-run", f"--unit={FORWARDER}", "--collect", "paddock", "log", "--follow", "--journal",
            "--boundary", self.name)
        self.addCleanup(run, "systemctl", "stop", FORWARDER)
        self.assertFalse(can_read(self.inside, self.allowed))
        wait_for(self.forwarded, "the first record")
        run("systemctl", "restart", FORWARDER)
        wait_for(lambda: len(self.forwarded()) == 2, "its duplicate")

        # Anyone can send an entry that looks like the forwarder's.
        forged = {key: value for key, value in self.forwarded()[0].items() if key.startswith("PADDOCK_")}
        record = bytearray.fromhex(forged["PADDOCK_RECORD"].replace(b"allowed".hex().upper(), b"planted".hex()))
        record[16:24] = (int.from_bytes(record[16:24], "little") + 1).to_bytes(8, "little")
        entry = "".join(f"{key}={value}\n" for key, value in {**forged, "PADDOCK_RECORD": record.hex()}.items())
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(f"MESSAGE=forged\n{entry}".encode(), "/run/systemd/journal/socket")

        paths = self.flood()
        for part in paths[:100], paths[100:]:
            expected = len(self.forwarded()) + len(part)
            self.read_inside(part)
            wait_for(lambda: len(self.forwarded()) == expected, "the forwarder")
        self.assertNotIn(str(self.allowed), paddock("log", "--boundary", self.name))
        text, _ = self.learn()
        self.assertIn(str(self.allowed), text)
        self.assertNotIn("planted", text)


tap.main()
