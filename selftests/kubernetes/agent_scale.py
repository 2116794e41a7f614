#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The agent with 1,000 boundaries, all in force, and 250 pods. Run it under --icount, so that times repeat."""

import json
import os
import re
import time
from pathlib import Path

import tap
from agent_node import PUBLIC, AgentCase
from live_policy import figure, wait_for

NAMESPACES, PODS, LAYERS = 25, 10, 4
CHANGES = 5


def kibibytes(pid, key):
    return int(re.search(rf"{key}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


class Scale(AgentCase):
    def put_layer(self, namespace, pod, layer, denies):
        """One of a pod's four is a ClusterBoundary."""
        select = {"pods": {"namespace": namespace, "labels": {"app": f"app-{pod}"}}}
        self.put_boundary(f"{namespace}-{pod}-{layer}", namespace if layer else "", denies, select=select)

    def in_force(self):
        return len((self.api.get("nodereports", "node", "paddock") or {}).get("boundaries", []))

    def seconds(self, change, wait):
        start = time.monotonic()
        wait(change())
        taken = time.monotonic() - start
        time.sleep(1)
        return taken

    def test_a_change_takes_two_seconds_and_the_agent_30_mib(self):
        pods = {}
        for namespace in (f"team-{number}" for number in range(NAMESPACES)):
            for pod in range(PODS):
                labels = {"app": f"app-{pod}", "pod-template-hash": "7c5ddbdf54", "app.kubernetes.io/version": "1.2.3"}
                # A real pod's description has some kilobytes.
                env = [{"name": f"SETTING_{number}", "value": "v" * 40} for number in range(60)]
                pods[namespace, pod] = self.put_pod(f"pod-{pod}", namespace, labels, containers=[{"env": env}])
                self.container(pods[namespace, pod])
                for layer in range(LAYERS):
                    self.put_layer(namespace, pod, layer, self.files / f"denied-{namespace}-{pod}-{layer}")
        start = time.monotonic()
        agent = self.start()
        while self.in_force() < NAMESPACES * PODS * LAYERS:
            self.assertLess(time.monotonic() - start, 900)
            time.sleep(5)
        figure(f"{self.in_force()} boundaries for {len(pods)} pods were in force {time.monotonic() - start:.0f} s "
               f"after the start, and {len(self.api.requests)} requests")
        figure(f"the node's report has {len(json.dumps(self.api.get('nodereports', 'node', 'paddock')))} bytes")
        wait_for((PUBLIC / "ready").exists, "readiness", 300)

        edits, starts = [], []
        for number in range(CHANGES):
            namespace = f"team-{number}"
            edits.append(self.seconds(lambda: self.put_layer(namespace, 0, number % LAYERS, self.denied),
                                      lambda _: self.wait_until_denied(pods[namespace, 0])))
            starts.append(self.seconds(lambda: self.put_pod("new", namespace, {"app": "app-0"}),
                                       self.assert_starts_confined))
        figure(f"an edit was in force within {max(edits):.2f} s, and a new pod judged within {max(starts):.2f} s")

        time.sleep(5)
        quiet = len(self.api.requests)
        time.sleep(30)
        idle = [request for request in self.api.requests[quiet:] if request.kind != "events"]
        peak, now = kibibytes(agent.pid, "VmHWM"), kibibytes(agent.pid, "VmRSS")
        os.killpg(agent.pid, 9)
        largest = os.wait4(agent.pid, 0)[2].ru_maxrss
        agent.returncode = -9
        figure(f"the agent had {now} KiB resident, and {peak} at most; the largest of its processes had {largest}")
        self.assertLess(max(edits + starts), 2)
        self.assertLess(peak, 30 << 10)
        self.assertEqual(idle, [])


tap.main()
