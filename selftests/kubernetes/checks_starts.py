# SPDX-License-Identifier: GPL-2.0-only
"""No pod outruns its boundary, whatever is down when it starts."""

import itertools
import json
import os

import cluster
import installation
import workloads
from cluster import until
from installation import AGENTS, FLOOR, UNIT, Installed, agent_pods, agents_stopped
from machines import SERVICE_ADDRESS, STATIC_PODS
from workloads import FIRST_DENIED, FREE, Pod, all_reads, container, next_reads, wait_until_held

PODS_A_NODE = int(os.environ.get("PADDOCK_PODS", 100))
# Of those, this many start in each of three kinds of trouble.
TROUBLED = min(max(PODS_A_NODE // 10, 1), 5)
WAVE = 10
DENIED = ["cat: can't open '/data/first': Permission denied"]
# A pod's cgroup has another parent in each class of service.
AMOUNTS = {"cpu": "100m", "memory": "64Mi"}
CLASSES = ({}, {"requests": AMOUNTS}, {"limits": AMOUNTS})
# After a reboot the DaemonSet's installer runs again, and would start the agent.
KEEP_DOWN = f"/run/systemd/system/{UNIT}.d/down.conf"
LET_START = f"rm -rf {os.path.dirname(KEEP_DOWN)}; systemctl daemon-reload; systemctl start {UNIT}"

serials = itertools.count()


def one_shot(namespace, node):
    serial = next(serials)
    main = container("reader", "", command=["cat", "/data/first"], resources=CLASSES[serial % len(CLASSES)])
    return Pod(f"{namespace}/once-{serial}", node, main, restartPolicy="Never")


def since_boot(node, unit, event):
    return int(node.run(f"systemctl show --value --property={event}TimestampMonotonic {unit}"))


class Starts(Installed):
    def launch(self, count, controls=1):
        """On each node, `count` pods that are selected, and `controls` that are not."""
        pods = [one_shot(namespace, node).create()
                for namespace in ["shop"] * count + ["blog"] * controls for node in cluster.nodes]
        self.addCleanup(workloads.remove, pods)
        return pods

    def judge(self, pods):
        until(lambda: all(pod.lines() for pod in pods), f"the reads of {len(pods)} pods", 900)
        self.assertEqual({pod: pod.lines() for pod in pods},
                         {pod: DENIED if pod.namespace == "shop" else ["first"] for pod in pods})
        for node in cluster.nodes:
            selected = [pod for pod in pods if pod.node is node and pod.namespace == "shop"]
            cluster.note(f"{node}: {len(selected)} first reads denied, "
                         f"{sum(pod.failed_starts() > 0 for pod in selected)} of them after a failed start")

    def test_one_shot_pods_are_denied_their_first_read(self):
        count = max(PODS_A_NODE - 3 * TROUBLED, 1)
        for done in range(0, count, WAVE):
            self.judge(self.launch(min(WAVE, count - done), controls=not done))
            self.doCleanups()

    def test_pods_start_late_and_confined_when_the_agent_is_stopped(self):
        with agents_stopped():
            pods = self.launch(TROUBLED)
            wait_until_held(pods)
            self.assertEqual(next_reads(self.selected), {FIRST_DENIED})
        self.judge(pods)
        for pod in pods:
            held = " ".join(record["cgroup"] for record in installation.records(pod.node)
                            if record["boundary"] == "paddock-unjudged-pods")
            self.assertIn(pod.uid, held.replace("_", "-"))

    def test_pods_start_confined_while_the_agent_is_killed_again_and_again(self):
        pods = []
        for number in range(TROUBLED):
            for node in cluster.nodes:
                pid = until(lambda: int(node.run(f"systemctl show --value --property=MainPID {UNIT}")), "an agent")
                node.run(f"kill -KILL {pid}")
            pods += self.launch(1, controls=not number)
        self.judge(pods)
        installation.wait_for_agents()

    def test_pods_start_late_and_confined_when_the_api_server_is_away(self):
        # The kubelet is to know of pods that the agent does not, which otherwise is a narrow race.
        with agents_stopped():
            pods = self.launch(TROUBLED)
            wait_until_held(pods)
            cluster.control.run("systemctl stop kube-apiserver")
        with cluster.api_server_away():
            wait_until_held(pods)
            self.assertEqual(next_reads(self.selected), {FIRST_DENIED})
        self.judge(pods)
        installation.wait_for_agents()

    def test_the_agents_pod_has_a_successor_though_every_namespace_is_selected(self):
        self.enforce(FLOOR)
        old = agent_pods()
        for pod in old:
            cluster.delete(pod)
        until(lambda: not any(cluster.find(cluster.path_of(pod)) for pod in old), "the old pods' end")
        installation.wait_for_agents()
        self.judge(self.launch(1))

    def test_an_agent_that_cannot_start_gives_way_to_the_earlier_one(self):
        def install_by(*command):
            template = cluster.get(AGENTS)["spec"]["template"]
            template["spec"]["initContainers"][0]["command"] = command
            cluster.patch(cluster.get(AGENTS), {"spec": {"template": template,
                                                         "updateStrategy": {"rollingUpdate": {"maxUnavailable": 2}}}})

        def has_gone_back(node):
            return "the earlier agent is running again" in workloads.log(node, "paddock_paddock-agent-*/install")

        install_by("sh", "-c", "printf '#!/bin/false\\n' >/node/paddock-agent; exec paddock-install add")
        try:
            until(lambda: all(map(has_gone_back, cluster.nodes)), "the return to the earlier agent")
            self.judge(self.launch(1))
        finally:
            install_by("paddock-install", "add")
            installation.wait_for_agents()


class Reboot(Installed):
    def test_with_the_api_server_away_the_policy_is_back_before_the_kubelet(self):
        # They match the selector, so that only their being static lets them read.
        static = workloads.readers("shop/static")
        for pod in static:
            pod.node.write(f"{STATIC_PODS}/reader.json", json.dumps(pod.resource))
            self.addCleanup(pod.node.run, f"rm {STATIC_PODS}/reader.json")
            pod.name += f"-{pod.node.name}"
        until(lambda: all(pod.lines() for pod in static), "the static pods")
        # Like kube-proxy, they are the system's, on the host's network, and not selected.
        system = self.start(workloads.readers("kube-system/proxy"))

        with cluster.api_server_away():
            cluster.on_every_node(cluster.reboot)
            printed = {pod: pod.lines() for pod in self.selected}
            self.assertEqual(next_reads(static), {FREE})
            for node in cluster.nodes:
                node.run(f"systemctl is-active {UNIT}")
                self.assertLess(since_boot(node, UNIT, "ActiveEnter"), since_boot(node, "kubelet", "ExecMainStart"))
                self.assertIs(json.loads(node.attempt("paddock status --json 2>&-")[1])["enforcing"], True)
                # From here on, only what it restored can hold a pod.
                node.write(KEEP_DOWN, "[Unit]\nConditionPathExists=/nonexistent\n")
                node.run(f"systemctl daemon-reload; systemctl stop {UNIT}")
                self.addCleanup(node.run, LET_START)

        late = [pod.create() for pod in workloads.readers("shop/late")]
        self.addCleanup(workloads.remove, late)
        wait_until_held(self.selected + late, printed)
        self.assertEqual(next_reads(system), {FREE})

        # As on a real node, whose kube-proxy has not yet started.
        for node in cluster.nodes:
            node.run(f"ip route delete {SERVICE_ADDRESS}; {LET_START}")
        try:
            workloads.start(late)
        finally:
            for node in cluster.nodes:
                node.run(f"ip route add {SERVICE_ADDRESS} dev {node.link}")
        self.assertEqual(all_reads(late), {FIRST_DENIED})
        installation.wait_for_agents()
