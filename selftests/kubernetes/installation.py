# SPDX-License-Identifier: GPL-2.0-only
"""Paddock in the cluster: installing it, its resources, and the state that most checks start from."""

import json
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cluster
import workloads
from cluster import Resource, until
from guests import LOADING_SECONDS
from machines import Node
from workloads import WEB, Pod

MANIFEST = Path("build/paddock-kubernetes.yaml")
AGENTS = "/apis/apps/v1/namespaces/paddock/daemonsets/paddock-agent"
UNIT = "paddock-agent.service"
SAVED_INVENTORY = "/var/lib/inventory"
INVENTORY = r"""find /etc /opt /usr/local /usr/share/containers /sys/fs/bpf -path /etc/kubernetes -prune -o -print
    find /run /tmp /usr/bin /usr/lib/systemd /var /sys/fs/cgroup \( -path /var/lib/containerd -o -path /run/containerd \
        -o -path '/var/log/*' \) -prune -o -iname '*paddock*' -print 2>&- || true
    sha256sum /etc/containerd/config.toml
    systemctl list-units --all --plain --no-legend '*paddock*'
    pgrep --list-name paddock || true
    bpftool prog show | awk '$2 == "lsm" || $2 == "tracing" { print $2, $4 }'"""


def inventory(node: Node) -> set[str]:
    """Files, pins, units, processes and programs, wherever an installation might leave one."""
    return set(node.run(INVENTORY).splitlines())


def agent_pods() -> list[Resource]:
    return [pod for pod in cluster.pods("paddock")
            if pod["metadata"].get("ownerReferences", [{}])[0].get("name") == "paddock-agent"]


def wait_for_agents() -> None:
    until(lambda: sum(map(cluster.is_ready, agent_pods())) == len(cluster.nodes), "the agents' readiness",
          LOADING_SECONDS)


def install() -> None:
    if not cluster.find(AGENTS):
        for node in cluster.nodes:
            node.write(SAVED_INVENTORY, "\n".join(inventory(node)))
        cluster.control.write("/run/paddock.yaml", MANIFEST.read_text())
        cluster.kubectl("apply -f /run/paddock.yaml")
    wait_for_agents()


def uninstall() -> None:
    cluster.control.write("/run/uninstall", Path("packaging/kubernetes/uninstall").read_text())
    cluster.control.run("cp /run/uninstall /root; chmod +x /root/uninstall; /root/uninstall")
    cluster.note("uninstalled")


@contextmanager
def agents_stopped() -> Iterator[None]:
    cluster.on_every_node(lambda node: node.run(f"systemctl stop {UNIT}"))
    try:
        yield
    finally:
        cluster.on_every_node(lambda node: node.run(f"systemctl start {UNIT}"))


def boundary(name: str, **spec: Any) -> Resource:
    """A Boundary if the name is NAMESPACE/NAME, and otherwise a ClusterBoundary."""
    namespace, _, name = name.rpartition("/")
    return {"apiVersion": "paddock.dev/v1alpha1", "kind": "Boundary" if namespace else "ClusterBoundary",
            "metadata": {"name": name, **({"namespace": namespace} if namespace else {})},
            "spec": {"default": "allow", **spec}}


def status(resource: Resource) -> Resource:
    """Empty until it is about the newest spec."""
    found = cluster.get(cluster.path_of(resource))
    reported = found.get("status", {})
    return reported if reported.get("observedGeneration") == found["metadata"]["generation"] else {}


def wait_until_in_force(resource: Resource) -> None:
    def everywhere() -> bool:
        reported = status(resource)
        if reported.get("error"):
            raise AssertionError(reported)
        return reported.get("nodes") == len(cluster.nodes)

    until(everywhere, f"{resource['metadata']['name']} in force on every node")


def records(node: Node) -> list[Resource]:
    return [json.loads(line) for line in node.run("paddock log --json 2>&-").splitlines()]


SHOP = boundary("shop", select={"pods": {"namespace": "shop", "labels": WEB}}, deny={"read": "/data/first"})
FLOOR = boundary("floor", select={"pods": {"namespace": "*"}, "except": {"pods": {"namespace": "kube-system"}}},
                 waive={"open-egress": "network policies decide"})


class Installed(unittest.TestCase):
    """SHOP is in force, and each node has a reader that it selects and one that it does not."""

    maxDiff = None
    selected: list[Pod]
    unselected: list[Pod]

    @classmethod
    def setUpClass(cls) -> None:
        install()
        workloads.ensure_namespaces("shop", "blog")
        cluster.ensure(SHOP)
        cls.selected, cls.unselected = workloads.readers("shop/web"), workloads.readers("blog/web")
        workloads.start(cls.selected + cls.unselected)
        wait_until_in_force(SHOP)

    def tearDown(self) -> None:
        """Whatever a check did, running pods never lose a verdict, and others never get it."""
        for pods, first in (self.selected, "0"), (self.unselected, "5"):
            workloads.next_reads(pods)
            self.assertEqual({line.split()[0] for line in workloads.all_reads(pods)}, {first})

    def create(self, resource: Resource) -> Resource:
        self.addCleanup(cluster.delete, resource)
        cluster.create(resource)
        return resource

    def enforce(self, resource: Resource) -> Resource:
        wait_until_in_force(self.create(resource))
        return resource

    def start(self, pods: list[Pod]) -> list[Pod]:
        self.addCleanup(workloads.remove, pods)
        workloads.start(pods)
        return pods
