# SPDX-License-Identifier: GPL-2.0-only
"""What is set up in the cluster's guests: the control plane in one, and a kubelet with containerd in each other."""

import json
import subprocess
from pathlib import Path

from guests import Guest
from kernels import debian_for

BROUGHT = Path(".brought").resolve()
ETC = "/etc/kubernetes"
CERTIFICATE, KEY, KUBECONFIG = f"{ETC}/certificate", f"{ETC}/key", f"{ETC}/kubeconfig"
STATIC_PODS = f"{ETC}/manifests"
# There is no kube-proxy, so the control plane's guest has the Service's address too.
API_ADDRESS, SERVICE_ADDRESS = "192.0.2.1", "10.96.0.1"
ADMIN = "admin"
CONTROLLERS = "daemonset,deployment,replicaset,serviceaccount,root-ca-cert-publisher,garbagecollector,namespace"
# Each group costs the API server and the garbage collector processor time.
UNUSED_GROUPS = ("autoscaling/v1", "autoscaling/v2", "batch/v1", "certificates.k8s.io/v1",
                 "flowcontrol.apiserver.k8s.io/v1")
CGROUP_DRIVERS = ("cgroupfs", "systemd")
WORKLOAD_IMAGE = "localhost/reader:1"
# Fewer, larger packets are cheaper to emulate.
LINK_OPTIONS = "mtu 16000 up"


def token(user: str) -> str:
    return f"{user}-in-these-guests-only"


def kubeconfig(user: str) -> str:
    server = {"server": f"https://{API_ADDRESS}", "certificate-authority": CERTIFICATE, "disable-compression": True}
    return json.dumps({"apiVersion": "v1", "kind": "Config", "current-context": "it",
                       "clusters": [{"name": "it", "cluster": server}],
                       "users": [{"name": "it", "user": {"token": token(user)}}],
                       "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}]})


def make_certificate(directory: Path) -> None:
    """One key serves as the authority, for the API server and to sign tokens."""
    names = f"IP:127.0.0.1,IP:{API_ADDRESS},IP:{SERVICE_ADDRESS},DNS:kubernetes.default.svc"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
                    "-subj", "/CN=kubernetes", "-addext", f"subjectAltName={names}",
                    "-keyout", directory / "key", "-out", directory / "certificate"], check=True, capture_output=True)


def add_service(guest: Guest, program: str, *options: str) -> None:
    guest.write(f"/etc/systemd/system/{program}.service", f"""[Unit]
After=containerd.service
StartLimitIntervalSec=0
[Service]
ExecStart={BROUGHT / program} {" ".join(options)}
Environment=GOGC=400
Restart=always
RestartSec=2
KillSignal=SIGKILL
StandardOutput=append:/var/log/{program}.log
[Install]
WantedBy=multi-user.target
""")


class Node(Guest):
    def __init__(self, directory: Path, number: int, kernel: str) -> None:
        self.kernel, self.driver = kernel, CGROUP_DRIVERS[number % len(CGROUP_DRIVERS)]
        self.link, self.address = f"link{number}", f"192.0.2.{10 + number}"
        self.pod_network = f"10.244.{number}.0/24"
        super().__init__(directory, f"{kernel.replace('.', '-')}-{self.driver}",
                         [f"--kernel={kernel}", f"--debian={debian_for(kernel)}", "--bring", directory / "node",
                          "--connect", directory / self.link], [self.link])

    def join_network(self) -> None:
        self.run(f"""ip address add {self.address} peer {API_ADDRESS} dev {self.link}
            ip link set {self.link} {LINK_OPTIONS}
            ip route add {SERVICE_ADDRESS} dev {self.link}""")

    def configure_containerd(self, runtime_settings: str = "") -> None:
        self.write("/etc/containerd/config.toml", f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{WORKLOAD_IMAGE}"
stats_collect_period = 3600
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{BROUGHT}"
conf_dir = "{ETC}/network"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
{runtime_settings}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = {json.dumps(self.driver == "systemd")}
""")
        self.run("systemctl restart containerd")

    def import_image(self, archive: Path) -> None:
        self.write("/run/image.tar", archive.read_bytes())
        self.run("ctr --namespace=k8s.io images import /run/image.tar; rm /run/image.tar")

    def set_up(self, directory: Path) -> None:
        self.join_network()
        self.write(CERTIFICATE, (directory / "certificate").read_text())
        self.write(KUBECONFIG, kubeconfig(self.name))
        self.write(f"{ETC}/network/pods.conflist", json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": [
            {"type": "ptp", "ipam": {"type": "host-local", "subnet": self.pod_network, "dataDir": "/run/addresses",
                                     "routes": [{"dst": "0.0.0.0/0"}]}}]}))
        self.write(f"{ETC}/kubelet", json.dumps({
            "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "cgroupDriver": self.driver,
            "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock", "staticPodPath": STATIC_PODS,
            "enableServer": False, "healthzPort": 0, "makeIPTablesUtilChains": False, "runtimeRequestTimeout": "10m",
            "localStorageCapacityIsolation": False, "nodeStatusUpdateFrequency": "1m", "nodeLeaseDurationSeconds": 600,
            "cpuManagerReconcilePeriod": "1h", "volumeStatsAggPeriod": "-1s", "containerLogMonitorInterval": "1h",
            "cpuCFSQuota": False, "crashLoopBackOff": {"maxContainerRestartPeriod": "10s"},
            "featureGates": {"KubeletCrashLoopBackOffMax": True},
            "authentication": {"webhook": {"enabled": False}}, "authorization": {"mode": "AlwaysAllow"}}))
        add_service(self, "kubelet", f"--config={ETC}/kubelet", f"--kubeconfig={KUBECONFIG}",
                    f"--node-ip={self.address}", f"--hostname-override={self.name}", "--housekeeping-interval=1m")
        # Every guest is given the checkout's build, and a node must get the image's.
        self.run(f"""rm -f /usr/local/bin/paddock
            mkdir {STATIC_PODS}
            systemctl --quiet enable containerd kubelet""")
        self.configure_containerd()
        self.import_image(directory / "reader.tar")


class ControlPlane(Guest):
    def __init__(self, directory: Path, nodes: list[Node]) -> None:
        self.nodes = nodes
        super().__init__(directory, "control-plane",
                         ["--bring", directory / "control", *(f"--listen={directory / node.link}" for node in nodes)],
                         [node.link for node in nodes])

    def set_up(self, directory: Path) -> None:
        self.run(f"for address in {API_ADDRESS} {SERVICE_ADDRESS}; do ip address add $address dev lo; done")
        for node in self.nodes:
            self.run(f"""ip link set {node.link} {LINK_OPTIONS}
                ip route add {node.address} dev {node.link}
                ip route add {node.pod_network} dev {node.link}""")
        self.write(CERTIFICATE, (directory / "certificate").read_text())
        self.write(KEY, (directory / "key").read_text())
        self.write(KUBECONFIG, kubeconfig(ADMIN))
        self.write(f"{ETC}/tokens", f"{token(ADMIN)},{ADMIN},{ADMIN},system:masters\n" + "".join(
            f"{token(node.name)},system:node:{node.name},{node.name},system:nodes\n" for node in self.nodes))

        add_service(self, "etcd", "--data-dir=/run/etcd", "--heartbeat-interval=500", "--election-timeout=2500")
        add_service(self, "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--secure-port=443",
                    f"--advertise-address={API_ADDRESS}", f"--tls-cert-file={CERTIFICATE}",
                    f"--tls-private-key-file={KEY}", f"--token-auth-file={ETC}/tokens",
                    "--authorization-mode=Node,RBAC", "--allow-privileged",
                    f"--service-account-key-file={CERTIFICATE}",
                    f"--service-account-signing-key-file={KEY}", "--service-account-issuer=https://kubernetes",
                    "--service-cluster-ip-range=10.96.0.0/24", "--enable-admission-plugins=NodeRestriction",
                    # No controller would take the taint off a new node.
                    "--disable-admission-plugins=TaintNodesByCondition", "--enable-priority-and-fairness=false",
                    "--etcd-compaction-interval=0", "--etcd-count-metric-poll-period=0", "--profiling=false",
                    "--feature-gates=SizeBasedListCostEstimate=false",
                    "--runtime-config=" + ",".join(f"{group}=false" for group in UNUSED_GROUPS))
        client = f"--kubeconfig={KUBECONFIG}", "--leader-elect=false", "--secure-port=0"
        add_service(self, "kube-controller-manager", *client, f"--controllers={CONTROLLERS}",
                    f"--root-ca-file={CERTIFICATE}")
        add_service(self, "kube-scheduler", *client)
        self.run(f"""ln -s {BROUGHT}/kubectl /usr/local/bin
            mkdir /root/.kube
            ln -s {KUBECONFIG} /root/.kube/config
            systemctl start etcd kube-apiserver""")
