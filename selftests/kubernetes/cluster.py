# SPDX-License-Identifier: GPL-2.0-only
"""The running cluster, as the checks see it from the host."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import machines
from machines import ControlPlane, Node

Resource = dict[str, Any]
BEGAN = time.monotonic()

# Until describe() is called.
control = ControlPlane(Path(), [])
nodes: list[Node] = []


class Refused(OSError):
    def __init__(self, path: str, status: int, text: str) -> None:
        super().__init__(f"{path}: {status} {text}")
        self.status = status


def note(text: str) -> None:
    print(f"# {time.monotonic() - BEGAN:5.0f} s: {text}", flush=True)


def until(condition: Callable[[], Any], what: str, seconds: float = 400) -> Any:
    """Returns the condition's first true value. It asks seldom, since asking is dear under emulation."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}\n{diagnosis()}")
        time.sleep(3)
    note(what)
    return value


def diagnosis() -> str:
    script = """tail -n 8 /var/log/kube*.log /var/log/pods/paddock_*/*/*.log
        journalctl --output=cat --lines=20 --unit=paddock-agent"""
    return "\n".join(f"== {guest}\n" + guest.attempt(f"(set +e; {script}) 2>&1 | cut -c -400")[1]
                     for guest in (control, *nodes))


def on_every_node(action: Callable[[Node], Any]) -> list[Any]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(action, nodes))


def request(method: str, path: str, body: Any = None) -> str:
    kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
    headers = {"Authorization": f"Bearer {machines.token(machines.ADMIN)}", "Content-Type": kind}
    question = "https", machines.CERTIFICATE, method, path, body and json.dumps(body), headers
    try:
        status, text = control.ask(*question)
    except OSError:
        # The server closes a connection that has been idle.
        status, text = control.ask(*question)
    if status >= 300:
        raise Refused(path, status, text)
    return text


def get(path: str) -> Resource:
    return json.loads(request("GET", path))


def find(path: str) -> Resource | None:
    try:
        return get(path)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return None


def path_of(resource: Resource) -> str:
    version, metadata = resource["apiVersion"], resource["metadata"]
    group = f"/apis/{version}" if "/" in version else f"/api/{version}"
    namespace = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    plural = f"{resource['kind'].lower()}s".replace("ys", "ies")
    return f"{group}{namespace}/{plural}/{metadata['name']}"


def create(resource: Resource) -> Resource:
    return json.loads(request("POST", path_of(resource).rpartition("/")[0] + "?fieldValidation=Strict", resource))


def ensure(resource: Resource) -> Resource:
    return find(path_of(resource)) or create(resource)


def patch(resource: Resource, change: Resource) -> Resource:
    return json.loads(request("PATCH", path_of(resource), change))


def delete(resource: Resource) -> None:
    if find(path_of(resource)):
        request("DELETE", path_of(resource))


def pods(namespace: str, selector: str = "") -> list[Resource]:
    return [{"apiVersion": "v1", "kind": "Pod", **pod}
            for pod in get(f"/api/v1/namespaces/{namespace}/pods?labelSelector={selector}")["items"]]


def is_ready(pod: Resource) -> bool:
    return not pod["metadata"].get("deletionTimestamp") and any(
        (condition["type"], condition["status"]) == ("Ready", "True")
        for condition in pod["status"].get("conditions", []))


def kubectl(arguments: str) -> str:
    return control.run(f"kubectl {arguments}")


def wait_for_api_server() -> None:
    def answers() -> bool:
        try:
            return request("GET", "/readyz") == "ok"
        except OSError:
            return False

    until(answers, "the API server", 900)


@contextmanager
def api_server_away() -> Iterator[None]:
    control.run("systemctl stop kube-apiserver")
    try:
        yield
    finally:
        control.run("systemctl start kube-apiserver")
        wait_for_api_server()


def reboot(node: Node) -> None:
    node.power_off()
    node.boot()
    node.wait_until_up()
    node.join_network()


def describe(directory: Path, kernels: list[str]) -> None:
    global control
    nodes[:] = [Node(directory, number, kernel) for number, kernel in enumerate(kernels)]
    control = ControlPlane(directory, nodes)


def gather_files(directory: Path) -> None:
    for name in "control", "node", "reader/data":
        (directory / name).mkdir(parents=True)
    subprocess.run(["selftests/kubernetes/programs", directory / "control", directory / "node"], check=True)
    machines.make_certificate(directory)
    # One image serves as the workload, and to hold each pod's namespaces.
    for name in "first", "second":
        (directory / "reader/data" / name).write_text(f"{name}\n")
    with (directory / "reader.tar").open("wb") as archive:
        subprocess.run(["packaging/kubernetes/pack-image", machines.WORKLOAD_IMAGE, directory / "reader",
                        "/bin/busybox", "sleep", "infinity"], stdout=archive, check=True)


def start(directory: Path) -> None:
    gather_files(directory)
    for guest in control, *nodes:
        guest.boot()
    for guest in control, *nodes:
        guest.wait_until_up()
        guest.set_up(directory)
        note(f"{guest} is set up")
    wait_for_api_server()
    control.run("systemctl start kube-controller-manager kube-scheduler")
    for node in nodes:
        node.run("systemctl start kubelet")
    until(lambda: len(get("/api/v1/nodes")["items"]) == len(nodes), "the nodes")
    for node in get("/api/v1/nodes")["items"]:
        note("{name}: Linux {kernelVersion}, {containerRuntimeVersion}, kubelet {kubeletVersion}".format(
            **node["metadata"], **node["status"]["nodeInfo"]))
