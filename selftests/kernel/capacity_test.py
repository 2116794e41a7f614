#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A policy at each stated capacity works to its last rule, one more is refused, and dead cgroups cost nothing."""

import errno
import ipaddress
import json
import random
import re
import socket
import subprocess
import time
from pathlib import Path

import tap
from live_policy import (SOAK, TOOLS, LiveCase, boundary_status, entries, errno_in, figure, paddock, scaled,
                         status_json, wait_for)

MAX_RULES, MAX_BOUNDARIES, MAX_ACCOUNTS = 100000, 4095, 16384


class Capacity(LiveCase):
    def timed_apply(self, what, *boundaries):
        policy, start = self.policy(*boundaries), time.monotonic()
        paddock("apply", policy)
        figure(f"{what}: applied in {time.monotonic() - start:.1f} s, "
               f"{status_json()['table_bytes'] >> 10} KiB of tables")

    def assert_refused(self, count, limit, *boundaries):
        generation = status_json()["generation"]
        self.assertRegex(self.apply(*boundaries, status=2).replace(",", ""), rf"\b{count}\b.*\b{limit}\b")
        self.assertEqual(status_json()["generation"], generation)

    def test_rules(self):
        def with_rules(count):
            return self.boundary(deny={"read": [*(f"/srv/{i % 100}/{i}" for i in range(count - 1)), self.denied]})

        count = scaled(10000, MAX_RULES)
        self.timed_apply(f"{count} rules", with_rules(count))
        self.assert_confined()
        if SOAK:
            self.assert_refused(MAX_RULES + 1, MAX_RULES, with_rules(MAX_RULES + 1))

    def test_addresses(self):
        """A long list is laid out unlike a short one. Connecting a UDP socket sends nothing."""
        listed = [2 * number for number in random.Random(4).sample(range(1 << 15, 1 << 22), scaled(2000, MAX_RULES))]
        addresses = [ipaddress.ip_address("127.0.0.0") + number for number in listed]
        self.timed_apply(f"{len(listed)} addresses",
                         self.boundary(deny={"connect": [f"udp {address}" for address in addresses]}))
        tried = [address + step for address in (min(addresses), max(addresses), *addresses[:50]) for step in (-1, 0, 1)]

        def connect_to_each():
            with socket.socket(type=socket.SOCK_DGRAM) as udp:
                for text, code in expected:
                    assert udp.connect_ex((text, 9)) == code

        expected = [(str(address).encode(), errno.EACCES if address in addresses else 0) for address in tried]
        self.assertEqual(errno_in(self.inside, connect_to_each), 0)

    def test_boundaries(self):
        count = scaled(20, MAX_BOUNDARIES)
        others = [self.boundary(f"-{i}", select={"cgroups": f"/{self.name}/{i}"}) for i in range(count - 1)]
        self.timed_apply(f"{count} boundaries", *others, self.boundary("-z"))
        self.assert_confined()
        self.assert_confined(self.cgroup(str(count - 2)))
        self.timed_apply(f"one change among {count} boundaries", self.boundary("-0", deny=None))
        if SOAK:
            self.assert_refused(MAX_BOUNDARIES + 1, MAX_BOUNDARIES, self.boundary("-more"))

    if SOAK:
        def test_instances_have_no_limit(self):
            cgroups = [self.cgroup(f"many/{i}") for i in range(MAX_ACCOUNTS + 1)]
            self.timed_apply(f"{len(cgroups)} instances", self.boundary(select={"cgroups": f"/{self.name}/many/*"}))
            self.assert_confined(cgroups[-1])


def kernel_kibibytes():
    """What the kernel holds and cannot reclaim, once it has freed what it can."""
    def dying():
        Path("/proc/sys/vm/drop_caches").write_text("2")
        return int(re.search(r"nr_dying_descendants (\d+)", Path("/sys/fs/cgroup/cgroup.stat").read_text())[1])

    before = None
    while before != (before := dying()):
        time.sleep(0.5)
    memory = Path("/proc/meminfo").read_text()
    return sum(int(re.search(rf"{key}:\s+(\d+)", memory)[1]) for key in ("SUnreclaim", "VmallocUsed", "Percpu"))


class Churn(LiveCase):
    def test_cgroups_come_and_go(self):
        rounds, each = scaled(2, 10), scaled(200, 5000)
        self.apply(self.boundary(select={"cgroups": f"/{self.name}/in-*"}))
        accounts, memory, selected = entries("accounts"), [], 0
        for _ in range(rounds):
            done = subprocess.run([TOOLS / "churn", self.top, str(each), self.allowed, self.denied], check=True,
                                  stdout=subprocess.PIPE)
            counts = json.loads(done.stdout)
            self.assertEqual(counts["wrong"], 0)
            selected += counts["selected"]
            wait_for(lambda: entries("accounts") <= accounts, "dead instances' accounts to be freed")
            memory += [kernel_kibibytes()] if SOAK else []
        self.assertEqual(boundary_status(self.name)["counters"]["denied"], selected)
        figure(f"{rounds * each} cgroups, {selected} of them selected, 0 wrong first accesses")
        if SOAK:
            figure(f"unreclaimable kernel memory after each {each}, in KiB: {memory}")
            # Keeping even the smallest map entry for each cgroup would take 64 bytes.
            self.assertLess((memory[-1] - memory[0]) * 1024 / (each * (rounds - 1)), 32)


tap.main()
