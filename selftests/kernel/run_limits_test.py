#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Each limit of `paddock run` holds a job that tries to pass it, while a neighbour keeps answering."""

import contextlib
import json
import socket
import struct
import threading
import time

import tap
from jobs import JobCase, job_cgroups
from live_policy import bpf_objects, figure, wait_for

MEBIBYTE = 1 << 20
KILLED = 137


class Limits(JobCase):
    @contextlib.contextmanager
    def neighbour(self):
        """An echo server, asked five times a second while the body runs."""
        answers, done = [], threading.Event()
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))

        def ask():
            while not done.wait(0.2 if answers else 0):
                answers.append(b"")
                with socket.create_connection(listener.getsockname(), 10) as client, listener.accept()[0] as server:
                    client.send(b"ping")
                    server.send(server.recv(4))
                    answers[-1] = client.recv(4)

        asker = threading.Thread(target=ask)
        asker.start()
        try:
            yield
        finally:
            done.set()
            asker.join()
        self.assertEqual(set(answers), {b"ping"})

    def exceed(self, limit, amount, script, status, **run):
        """Returns the job's output and its errors."""
        command = self.command(script, "--json", limits={"time": "2m", limit: amount}, **run)
        with self.neighbour():
            output, errors = self.run_job(command, status)
        account = json.loads(errors.splitlines()[-1])
        self.assertEqual(account["stopped_by"], limit if status == KILLED else None)
        self.assertEqual(account["limits_reached"], [] if limit == "io" else [limit])
        return output, errors

    def test_cpu(self):
        script = "TIMEFORMAT='%R %U %S'; time while ((SECONDS < 4)); do :; done"
        real, user, system = map(float, self.exceed("cpu", "20%", script, 0)[1].splitlines()[0].split())
        figure(f"under cpu: 20%, a busy loop had {(user + system) / real:.0%}")
        self.assertLess((user + system) / real, 0.3)

    def test_memory(self):
        script = ("dd if=/dev/zero of=/dev/null bs=4M count=1 && echo fits; "
                  "dd if=/dev/zero of=/dev/null bs=200M count=1; echo on")
        self.assertEqual(self.exceed("memory", "24M", script, KILLED)[0], "fits\n")

    def test_scratch_counts_as_memory(self):
        self.exceed("memory", "16M", "dd if=/dev/zero of=/tmp/full bs=1M count=100", KILLED)

    def test_processes(self):
        script = "exec sh -c 'for i in $(seq 50); do sleep 100 & echo $i; done'"
        self.assertEqual(self.exceed("processes", 6, script, 2)[0].split()[-1], "5")

    def test_io(self):
        script = "TIMEFORMAT=%R; time dd if=/dev/zero of=file bs=256K count=12 oflag=direct status=none"
        seconds = float(self.exceed("io", "1M/s", script, 0, workdir="write")[1].splitlines()[0])
        figure(f"under io: 1M/s, writing 3M took {seconds:.1f} s")
        self.assertGreater(seconds, 2.5)

    def test_storage(self):
        script = "head -c 1M /dev/zero >/dev/shm/a; head -c 9M /dev/zero >/tmp/b; stat -c %s /tmp/b"
        output, errors = self.exceed("storage", "3M", script, 0)
        self.assertEqual(int(output), 2 * MEBIBYTE)
        self.assertIn("No space left on device", errors)

    def test_egress(self):
        listener, clients, received = self.enterContext(socket.create_server(("127.0.0.1", 0))), [], [0]

        def sink():
            with listener.accept()[0] as client:
                clients.append(client)
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                while piece := client.recv(MEBIBYTE):
                    received[0] += len(piece)

        def counting():
            return any(one.get("name") == "pd_count_egress" for one in bpf_objects("prog"))

        threading.Thread(target=sink, daemon=True).start()
        self.exceed("egress", "1M", f"head -c 50M /dev/zero >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}", KILLED)
        figure(f"under egress: 1M, {received[0]} bytes arrived")
        self.assertTrue(MEBIBYTE // 2 < received[0] <= MEBIBYTE, received)
        # The job's socket goes on resending for minutes, unless the sink resets it.
        self.assertTrue(counting())
        clients[0].shutdown(socket.SHUT_RD)
        wait_for(lambda: not counting(), "the program to go with the job's last socket")

    def test_output(self):
        self.assertEqual(len(self.exceed("output", "100K", "yes", KILLED)[0]), 100 << 10)

    def test_output_of_a_job_that_has_ended(self):
        output, errors = self.run_job(self.command("printf 123456 >&2", limits={"output": 5}), KILLED)
        self.assertEqual((output, errors), ("", "12345\npaddock: the job was stopped by its output limit, 5\n"))

    def test_time_holds_while_nobody_reads_the_output(self):
        with self.neighbour():
            front = self.start_ready(self.command("trap '' TERM; echo ready; yes", limits={"time": "2s"}))
            start = time.monotonic()
            wait_for(lambda: not job_cgroups(), "the time limit")
        self.assertGreater(time.monotonic() - start, 0.5)
        self.assertIn("the job was stopped by its time limit, 2s", self.finish(front, KILLED)[1])

    def test_defaults(self):
        front = self.start_ready(self.command("echo ready; read -r; stat -f -c '%b %S' /tmp"))
        limits = [(job_cgroups()[0] / name).read_text() for name in ("memory.max", "memory.swap.max", "pids.max")]
        blocks, size = map(int, self.finish(front, given="\n")[0].split())
        self.assertEqual([*map(int, limits), blocks * size], [1024 * MEBIBYTE, 0, 512, 512 * MEBIBYTE])

    def test_one_that_cannot_be_enforced_is_an_error(self):
        for limit, amount in [("cpu", "0.05%"), ("processes", 1000000000)]:
            output, errors = self.run_job(self.command("echo ran", limits={limit: amount}), 125)
            self.assertEqual(output, "")
            self.assertIn(f"this host cannot enforce `{limit}: {amount}`", errors)


tap.main()
