# SPDX-License-Identifier: GPL-2.0-only
"""A one-node cluster in the guest: etcd, the API server, the DaemonSet controller, the kubelet and containerd."""

import functools
import http.client
import json
import ssl
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BROUGHT = Path(".brought").resolve()
STATE = Path("/run/cluster")
NODE = "guest"
# On the loopback device: the kubelet wants an address that is not 127.0.0.1.
ADDRESS = "192.0.2.1"
SERVER = "127.0.0.1:6443"
TOKEN = "for-this-guest-only"
BASE_SPEC = Path("/etc/containerd/paddock-spec.json")
CONTAINERD = """version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/reader:1"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
{}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true
"""
KUBECONFIG = {
    "apiVersion": "v1", "kind": "Config", "current-context": "it",
    "clusters": [{"name": "it", "cluster": {"server": f"https://{SERVER}",
                                            "certificate-authority": f"{STATE}/apiserver.crt"}}],
    "users": [{"name": "it", "user": {"token": TOKEN}}],
    "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}]}
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "cgroupDriver": "systemd",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock", "enableServer": False, "healthzPort": 0,
    "makeIPTablesUtilChains": False, "runtimeRequestTimeout": "10m", "syncFrequency": "3s",
    "localStorageCapacityIsolation": False, "crashLoopBackOff": {"maxContainerRestartPeriod": "3s"},
    "featureGates": {"KubeletCrashLoopBackOffMax": True},
    "authentication": {"webhook": {"enabled": False}}, "authorization": {"mode": "AlwaysAllow"}}
BEGAN = time.monotonic()


def run(*words: Any, **options: Any) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def until(condition: Callable[[], Any], what: str, seconds: float = 180) -> Any:
    """Returns the condition's first true value. It asks seldom, since asking is dear under emulation."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}\n{diagnosis()}")
        time.sleep(1)
    print(f"# {time.monotonic() - BEGAN:4.0f} s: {what}", flush=True)
    return value


def diagnosis() -> str:
    return run("sh", "-c", """tail -n 12 /var/log/pods/*/*/*.log
        for unit in etcd kube-apiserver kube-controller-manager containerd kubelet; do
            journalctl --output=cat --lines=15 --unit=$unit | cut -c -500
        done""")


@functools.cache
def connection() -> http.client.HTTPSConnection:
    """Kept open, since a handshake is dear under emulation."""
    return http.client.HTTPSConnection(SERVER, context=ssl.create_default_context(cafile=STATE / "apiserver.crt"))


def api(path: str, body: Any = None, method: str | None = None) -> Any:
    data = None if body is None else json.dumps(body)
    try:
        connection().request(method or ("POST" if data else "GET"), path + ("?fieldValidation=Strict" if data else ""),
                             data, {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"})
        reply = connection().getresponse()
    except OSError:
        connection.cache_clear()
        raise
    text = reply.read().decode()
    if reply.status >= 300:
        raise OSError(f"{path}: {text}")
    return json.loads(text) if reply.headers.get_content_type() == "application/json" else text


def create(resource: dict[str, Any]) -> None:
    version, namespace = resource["apiVersion"], resource["metadata"].get("namespace")
    group = f"/apis/{version}" if "/" in version else f"/api/{version}"
    api(f"{group}{f'/namespaces/{namespace}' if namespace else ''}/{resource['kind'].lower()}s", resource)


def answers(path: str) -> Any:
    try:
        return api(path)
    except OSError:
        return None


def launch(program: str, *options: str) -> None:
    run("systemd-run", "--quiet", f"--unit={program}", "--property=Restart=always", "--property=StartLimitBurst=100",
        "--setenv=GOGC=300", BROUGHT / program, *options)


def configure_containerd(with_hook: bool) -> None:
    """As docs/kubernetes.md says."""
    if with_hook:
        BASE_SPEC.write_text(run("jq", "-f", "packaging/kubernetes/containerd-spec.jq",
                                 input=run("ctr", "oci", "spec")))
    Path("/etc/containerd/config.toml").write_text(CONTAINERD.format(f'base_runtime_spec = "{BASE_SPEC}"' * with_hook))
    run("systemctl", "restart", "containerd")


def start() -> None:
    STATE.mkdir()
    run("ip", "address", "add", f"{ADDRESS}/32", "dev", "lo")
    run("ssh-keygen", "-q", "-t", "ecdsa", "-m", "PEM", "-N", "", "-f", STATE / "key")
    (STATE / "tokens").write_text(f"{TOKEN},admin,admin,system:masters\n")
    (STATE / "kubeconfig").write_text(json.dumps(KUBECONFIG))
    (STATE / "kubelet").write_text(json.dumps(KUBELET))

    launch("etcd", f"--data-dir={STATE}/etcd", "--heartbeat-interval=500", "--election-timeout=2500")
    launch("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", f"--cert-dir={STATE}", "--bind-address=127.0.0.1",
           f"--advertise-address={ADDRESS}", f"--token-auth-file={STATE}/tokens", "--allow-privileged",
           f"--service-account-key-file={STATE}/key", f"--service-account-signing-key-file={STATE}/key",
           "--service-account-issuer=guest", "--service-cluster-ip-range=10.96.0.0/24",
           "--disable-admission-plugins=ServiceAccount", "--enable-priority-and-fairness=false",
           "--etcd-compaction-interval=0")
    configure_containerd(with_hook=False)
    for image in "paddock", "reader":
        run("ctr", "--namespace=k8s.io", "images", "import", BROUGHT / f"{image}.tar")
    until(lambda: answers("/readyz"), "the API server")

    launch("kubelet", f"--config={STATE}/kubelet", f"--kubeconfig={STATE}/kubeconfig", f"--node-ip={ADDRESS}")
    launch("kube-controller-manager", f"--kubeconfig={STATE}/kubeconfig", "--controllers=daemonset",
           "--leader-elect=false", "--secure-port=0")
    until(lambda: answers(f"/api/v1/nodes/{NODE}"), "the node")


def pods(namespace: str) -> list[dict[str, Any]]:
    """Also does the scheduler's work, of which there is little with one node."""
    found = api(f"/api/v1/namespaces/{namespace}/pods")["items"]
    for pod in found:
        if not pod["spec"].get("nodeName"):
            name = pod["metadata"]["name"]
            api(f"/api/v1/namespaces/{namespace}/pods/{name}/binding",
                {"apiVersion": "v1", "kind": "Binding", "metadata": {"name": name}, "target": {"name": NODE}})
    return found


def log(namespace: str, pod: str) -> list[str]:
    """The whole lines that the pod's containers have printed, without the runtime's prefix."""
    files = sorted(Path("/var/log/pods").glob(f"{namespace}_{pod}_*/*/*.log"))
    try:
        return [line.split(" ", 3)[3] for file in files for line in file.read_text().split("\n")[:-1]]
    except FileNotFoundError:
        return []
