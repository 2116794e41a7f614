#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`seal`, `quarantine` and `recover` within one boot. boots/recovery_test.sh has the restart and the reboot."""

import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import tap
from live_policy import LiveCase, can_read, enter, errno_in, paddock, status_json

STORE = Path("/var/lib/paddock")
HOSTILE = "a b\n\x1b[2J*\\x41\udcff "
SHOWN = "a b\\x0a\\x1b[2J*\\x41\\xff "


class Recovery(LiveCase):
    def setUp(self):
        super().setUp()
        self.bin, self.etc = self.files / "bin", Path("/etc") / self.name
        for directory in self.bin, self.etc:
            directory.mkdir()
            (directory / "one").write_text("1")
        self.addCleanup(shutil.rmtree, self.etc)
        self.addCleanup(shutil.rmtree, STORE / "seals", ignore_errors=True)
        rules = {"execute": f"{self.bin}/**", "read": f"{self.etc}/**", "write": str(self.allowed),
                 "connect": "tcp 127.0.0.1", "listen": "udp 127.0.0.1"}
        self.apply(self.boundary(select={"cgroups": f"/{self.name}/*"}, default="deny", allow=rules, deny=None))

    def changes(self):
        answer = json.loads(paddock("seal", "--check", "--json", self.name, status=None))
        return {change["path"].replace(str(self.bin), ""): change["change"] for change in answer["changes"]}

    def record(self):
        (record,) = (STORE / "quarantines").iterdir()
        return record

    def test_a_seal_notices_each_kind_of_change(self):
        for name in "gone", "mode", "same", HOSTILE:
            (self.bin / name).write_text("1")
        (self.bin / "link").symlink_to("one")
        os.mkfifo(self.bin / "pipe")
        self.assertIn("8 files", paddock("seal", self.name))
        self.allowed.write_text("data is not sealed")
        os.utime(self.bin / "same", (0, 0))
        self.assertIn("matches", paddock("seal", "--check", self.name))

        times = (self.bin / HOSTILE).stat()
        (self.bin / HOSTILE).write_text("2")
        os.utime(self.bin / HOSTILE, ns=(times.st_atime_ns, times.st_mtime_ns))
        (self.etc / "one").write_text("22")
        (self.bin / "gone").unlink()
        (self.bin / "mode").chmod(0o4755)
        (self.bin / "link").unlink()
        (self.bin / "link").symlink_to("two")
        (self.bin / "deep").mkdir()
        with open(self.bin / "deep/sparse", "w") as sparse:
            sparse.truncate(1 << 40)
        self.assertEqual(self.changes(), {f"/{SHOWN}": "changed", f"{self.etc}/one": "changed", "/gone": "removed",
                                          "/mode": "changed mode or owner", "/link": "changed",
                                          "/deep/sparse": "added"})
        self.assertNotIn("\x1b", paddock("seal", "--check", self.name, status=1))

    def test_a_seal_that_cannot_be_trusted_lifts_nothing(self):
        paddock("seal", self.name)
        seal = STORE / "seals" / self.name
        sound = seal.read_text()
        paddock("quarantine", self.inside)
        for text, phrase in [(sound[:-30], "damaged"), (sound.replace("/one", "/two"), "checksum"), ("", "damaged"),
                             (sound.replace("paddock-seal 1", "paddock-seal 2"), "format version 2")]:
            seal.write_text(text)
            self.assertIn(phrase, paddock("recover", "--without-seal", self.inside, status=3))
        seal.write_text(sound)
        (self.bin / "one").write_text("2")
        self.assertIn(f"changed: {self.bin}/one", paddock("recover", "--without-seal", self.inside, status=1))
        seal.unlink()
        self.assertIn("has no seal", paddock("recover", self.inside, status=1))
        self.assertFalse(self.works_after_restart(self.inside))
        paddock("recover", "--without-seal", self.inside)
        self.assertTrue(can_read(self.inside, self.allowed))

    def works_after_restart(self, cgroup):
        cgroup.rmdir()
        cgroup.mkdir()
        return can_read(cgroup, self.allowed)

    def start_worker(self, cgroup, port):
        """It echoes datagrams, on the port that it reports over its connection."""
        worker = os.fork()
        if not worker:
            try:
                enter(cgroup)
                stream, datagrams = socket.socket(), socket.socket(type=socket.SOCK_DGRAM)
                datagrams.bind((b"127.0.0.1", 0))
                stream.connect((b"127.0.0.1", port))
                stream.send(b"%d" % datagrams.getsockname()[1])
                while True:
                    datagrams.sendto(*datagrams.recvfrom(9))
            finally:
                os._exit(1)
        return worker

    def test_quarantine_stops_one_instance_and_keeps_the_evidence(self):
        cgroup, neighbour = self.cgroup("a*[b]\x1b"), self.cgroup("axb\x1b")
        (cgroup / "child").mkdir()
        paddock("seal", self.name)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(60)
            worker = self.start_worker(cgroup / "child", listener.getsockname()[1])
            connection = self.enterContext(listener.accept()[0])
        connection.settimeout(60)
        port = int(connection.recv(9))
        answer = json.loads(paddock("quarantine", "--json", "--reason", HOSTILE, cgroup))

        self.assertRaises(ConnectionResetError, connection.recv, 9)
        self.assertEqual(answer["connections"][0].split()[1], "127.0.0.1:%d" % connection.getsockname()[1])
        self.assertIn("frozen 1", (cgroup / "cgroup.events").read_text())
        self.assertEqual(os.waitpid(worker, os.WNOHANG), (0, 0))
        self.assertTrue(can_read(neighbour, self.allowed))
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(b"x", ("127.0.0.1", port))
        time.sleep(0.2)
        queue = next(line.split()[4] for line in Path("/proc/net/udp").read_text().splitlines()
                     if f":{port:04X} " in line)
        self.assertEqual(queue, "00000000:00000000")

        (shown,) = status_json()["quarantines"]
        self.assertEqual(shown, answer)
        self.assertEqual((shown["reason"], shown["boundaries"], shown["in_force"]), (SHOWN, [self.name], True))
        self.assertIn(f"quarantined: /{self.name}/a*[b]\\x1b\n", paddock("status"))
        self.assertIn("paddock recover", paddock("remove", shown["name"], status=2))
        paddock("apply", "--prune", self.files / "policy.yaml")
        (cgroup / "cgroup.freeze").write_text("0")
        self.assertFalse(can_read(cgroup, self.allowed))
        self.assertEqual(errno_in(cgroup, lambda: os.kill(worker, 0)), errno.EPERM)

        self.assertIn("recovered", paddock("recover", cgroup))
        self.assertEqual(os.waitpid(worker, 0)[1], signal.SIGKILL)
        self.assertTrue(can_read(cgroup, self.allowed))
        self.assertEqual(status_json()["quarantines"], [])

    def test_a_stored_quarantine_comes_back_whatever_else_is_wrong(self):
        paddock("quarantine", "--absent", f"{self.name}/later")
        record, later = self.record(), self.cgroup("later")
        sound = record.read_text()
        paddock("recover", "--without-seal", later)
        good, bad = self.files / "policy.yaml", self.file("bad.yaml", "version: [")
        for text, policy, status, phrase in [(sound, bad, 2, "error"), (sound[:-9], good, 1, "damaged"),
                                             (sound.replace("quarantine 1", "quarantine 2"), good, 1, "version 2")]:
            record.write_text(text)
            self.assertIn("not in force", " ".join(status_json(1)["problems"]))
            self.assertIn(phrase, paddock("apply", "--boot", policy, status=status))
            self.assertFalse(can_read(later, self.allowed))
            if text != sound:
                self.assertIn(phrase, paddock("recover", "--without-seal", later, status=3))
            self.assertEqual(record.read_text(), text)
            record.unlink()
            self.assertIn("a reboot would lift it", " ".join(status_json(1)["problems"]))
            paddock("recover", "--without-seal", later)
        record.write_bytes(b"\0" * 99)
        self.addCleanup(record.unlink)
        self.assertIn("cannot be restored", paddock("apply", good, status=1))

    def test_a_full_disk_does_not_spare_the_workload(self):
        (STORE / "quarantines").mkdir(parents=True, exist_ok=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "nr_inodes=1", "full", STORE / "quarantines"], check=True)
        self.addCleanup(subprocess.run, ["umount", STORE / "quarantines"], check=True)
        self.assertIn("only until a reboot", paddock("quarantine", self.inside, status=3))
        self.assertFalse(self.works_after_restart(self.inside))
        paddock("recover", "--without-seal", self.inside)

    def test_refusals(self):
        for words, phrase in [(["quarantine", "/"], "root cgroup"), (["quarantine", self.top], "under no boundary"),
                              (["quarantine", self.top / "typo"], "--absent"), (["seal", "absent"], "is loaded"),
                              (["quarantine", "--absent", f"{self.inside}/.."], "`..`"),
                              (["recover", self.inside], "not quarantined"),
                              (["seal", "--check", self.name], "no seal"),
                              (["seal", "--root", self.empty, self.name], "no file")]:
            self.assertIn(phrase, paddock(*words, status=2))
        self.assertEqual((self.top / "cgroup.freeze").read_text(), "0\n")
        self.apply(self.boundary(select={"containers": "all"}))
        self.assertIn("--root", paddock("seal", self.name, status=2))


tap.main()
