# SPDX-License-Identifier: GPL-2.0-only
"""The pods that the checks run, and what they print."""

from collections.abc import Iterable
from typing import Any

import cluster
from cluster import Resource, until
from machines import WORKLOAD_IMAGE, Node

# Each line says how many of five reads of each file succeeded. Reading is the first thing that it does.
READER = """while :; do
    first=0 second=0
    for _ in 1 2 3 4 5; do
        read -r _ </data/first && first=$((first + 1))
        read -r _ </data/second && second=$((second + 1))
        usleep 200000
    done 2>&-
    echo $first $second
done"""
FREE, FIRST_DENIED, SECOND_DENIED, BOTH_DENIED = "5 5", "0 5", "5 0", "0 0"
WEB = {"app": "web"}


def namespace(name: str) -> Resource:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def ensure_namespaces(*names: str) -> None:
    for name in names:
        cluster.ensure(namespace(name))
    until(lambda: all(cluster.find(f"/api/v1/namespaces/{name}/serviceaccounts/default") for name in names),
          f"the namespaces {', '.join(names)}")


def container(name: str, script: str, **keys: Any) -> Resource:
    return {"name": name, "image": WORKLOAD_IMAGE, "command": ["sh", "-c", script], **keys}


class Pod:
    """A pod of one container, which the scheduler is to put on `node`."""

    def __init__(self, name: str, node: Node, main: Resource, labels: dict[str, str] = WEB, **spec: Any) -> None:
        self.namespace, _, stem = name.partition("/")
        self.name, self.node, self.uid = f"{stem}-{node.name}", node, "*"
        self.resource: Resource = {
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": self.name, "namespace": self.namespace, "labels": labels},
            # A network and a token are dear under emulation.
            "spec": {"nodeSelector": {"kubernetes.io/hostname": node.name}, "hostNetwork": True,
                     "automountServiceAccountToken": False, "terminationGracePeriodSeconds": 1,
                     "containers": [main], **spec}}

    def __repr__(self) -> str:
        return f"{self.namespace}/{self.name}"

    def create(self) -> "Pod":
        self.uid = cluster.ensure(self.resource)["metadata"]["uid"]
        return self

    def status(self) -> Resource:
        return cluster.get(cluster.path_of(self.resource))["status"]

    def lines(self) -> list[str]:
        return log(self.node, f"{self.namespace}_{self.name}_{self.uid}/*")

    def failed_starts(self) -> int:
        """How often the kubelet could not make its sandbox."""
        return int(self.node.attempt(f"grep -c 'Error syncing pod.*CreatePodSandbox.*{self.uid}' "
                                     "/var/log/kubelet.log")[1])


def log(node: Node, directory: str) -> list[str]:
    """The whole lines that containers have printed, without the runtime's prefix."""
    return [line.split(" ", 3)[3] for text in node.read(f"/var/log/pods/{directory}/*.log")
            for line in text.split("\n")[:-1]]


def readers(name: str, labels: dict[str, str] = WEB) -> list[Pod]:
    """One for each node."""
    return [Pod(name, node, container("reader", READER), labels) for node in cluster.nodes]


def names(pods: Iterable[Pod]) -> str:
    return ", ".join(sorted({repr(pod).removesuffix(f"-{pod.node.name}") for pod in pods}))


def start(pods: list[Pod]) -> None:
    for pod in pods:
        pod.create()
    until(lambda: all(pod.lines() for pod in pods), f"the first lines of {names(pods)}")


def remove(pods: list[Pod]) -> None:
    for pod in pods:
        cluster.delete(pod.resource)
    until(lambda: not any(cluster.find(cluster.path_of(pod.resource)) for pod in pods), f"the end of {len(pods)} pods")


def next_reads(pods: list[Pod]) -> set[str]:
    """What the readers say of a round that begins after this call."""
    counts = [len(pod.lines()) for pod in pods]
    until(lambda: all(len(pod.lines()) > count + 1 for pod, count in zip(pods, counts)), f"reads by {names(pods)}")
    return {pod.lines()[-1] for pod in pods}


def all_reads(pods: list[Pod]) -> set[str]:
    return {line for pod in pods for line in pod.lines()}


def wait_until_held(pods: list[Pod], printed: dict[Pod, list[str]] | None = None) -> None:
    """Returns when the kubelet has failed once more to start each pod. Fails if one adds to what it had `printed`."""
    counts, printed = {pod: pod.failed_starts() for pod in pods}, printed or {}

    def all_failed() -> bool:
        for pod in list(counts):
            if pod.lines() not in ([], printed.get(pod)):
                raise AssertionError(f"{pod} was not held: {pod.lines()}")
            if pod.failed_starts() > counts[pod]:
                del counts[pod]
        return not counts

    until(all_failed, f"failed starts of {len(pods)} pods")
