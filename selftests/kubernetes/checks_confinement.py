# SPDX-License-Identifier: GPL-2.0-only
"""Which pods a ClusterBoundary selects, and what they can then do."""

import cluster
import workloads
from cluster import until
from installation import FLOOR, Installed, boundary, records, wait_until_in_force
from workloads import BOTH_DENIED, FIRST_DENIED, FREE, WEB, Pod, container, next_reads

DECOYS = """mkdir -p /srv/decoy /etc/decoy /sys/fs/cgroup/decoy
    echo secret >/srv/decoy/secret
    truncate --size=1M /srv/decoy/disk
    systemd-run --quiet --collect --unit=decoy sleep infinity
    modprobe loop
    systemctl show --value --property=MainPID decoy
    losetup --find --show /srv/decoy/disk"""
NO_DECOYS = """systemctl stop decoy
    losetup --detach {disk}
    rm -r /srv/decoy /etc/decoy
    rmdir /sys/fs/cgroup/decoy"""
WAYS_OUT = {
    "read": "cat /host/srv/decoy/secret",
    "write": "touch /host/etc/decoy/orders",
    "proc": "cat /proc/{pid}/root/srv/decoy/secret",
    "nsenter": "nsenter -t {pid} -m true",
    "disk": "head -c 1 /host{disk}",
    "mount": "mount -t tmpfs none /tmp",
    "cgroup": "echo 0 >/host/sys/fs/cgroup/decoy/cgroup.procs",
}

SERVER = """cp /config/page /secret/password /shared
    cut -c -3 /var/run/secrets/kubernetes.io/serviceaccount/token >/shared/token
    exec httpd -f -p 8080 -h /shared"""
SIDECAR = """until wget -q -O - http://127.0.0.1:8080/page 2>&-; do sleep 2; done
    cat /shared/password /shared/token
    exec sleep infinity"""


def application():
    def named(kind, version="v1"):
        return {"apiVersion": version, "kind": kind, "metadata": {"name": "store", "namespace": "store"}}

    mounts = [{"name": name, "mountPath": f"/{name}"} for name in ("config", "secret", "shared")]
    patient = {"periodSeconds": 5, "timeoutSeconds": 60, "failureThreshold": 20}
    server = container("server", SERVER, volumeMounts=mounts,
                       startupProbe={"exec": {"command": ["cat", "/config/page"]}, **patient},
                       livenessProbe={"tcpSocket": {"port": 8080}, **patient},
                       readinessProbe={"httpGet": {"port": 8080, "path": "/page"}, **patient})
    apart = {"labelSelector": {"matchLabels": WEB}, "topologyKey": "kubernetes.io/hostname"}
    pod = {"initContainers": [container("sidecar", SIDECAR, volumeMounts=mounts, restartPolicy="Always")],
           "containers": [server], "terminationGracePeriodSeconds": 1,
           "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}},
           "volumes": [{"name": "config", "configMap": {"name": "store"}},
                       {"name": "secret", "secret": {"secretName": "store"}}, {"name": "shared", "emptyDir": {}}]}
    return [{**named("ConfigMap"), "data": {"page": "welcome\n"}},
            {**named("Secret"), "stringData": {"password": "sesame\n"}},
            {**named("Deployment", "apps/v1"),
             "spec": {"replicas": len(cluster.nodes), "selector": {"matchLabels": WEB},
                      "template": {"metadata": {"labels": WEB}, "spec": pod}}}]


class Confinement(Installed):
    def test_a_pod_is_selected_by_namespace_and_label(self):
        self.assertEqual(next_reads(self.selected), {FIRST_DENIED})
        self.assertEqual(next_reads(self.unselected), {FREE})

    def test_a_running_pod_follows_its_labels(self):
        pods = self.start(workloads.readers("shop/relabelled", {"app": "batch"}))
        self.assertEqual(workloads.all_reads(pods), {FREE})
        for app, expected in ("web", FIRST_DENIED), ("batch", FREE):
            for pod in pods:
                cluster.patch(pod.resource, {"metadata": {"labels": {"app": app}}})
            until(lambda: next_reads(pods) == {expected}, f"the verdict for app={app}")
        self.assertEqual({pod.status()["containerStatuses"][0]["restartCount"] for pod in pods}, {0})

    def test_an_edit_and_a_deletion_reach_running_pods(self):
        extra = self.enforce(boundary("extra", select={"pods": {"namespace": "sh*"}}, deny={"read": "/data/third"}))
        self.assertEqual(next_reads(self.selected), {FIRST_DENIED})
        cluster.patch(extra, {"spec": {"deny": {"read": "/data/second"}}})
        wait_until_in_force(extra)
        self.assertEqual(next_reads(self.selected), {BOTH_DENIED})
        self.assertEqual(next_reads(self.unselected), {FREE})
        cluster.delete(extra)
        until(lambda: next_reads(self.selected) == {FIRST_DENIED}, "the release")

    def test_a_privileged_pod_with_the_hosts_root_is_held_in(self):
        self.enforce(FLOOR)
        confined, excepted = [], []
        for node in cluster.nodes:
            pid, disk = node.run(DECOYS).split()
            self.addCleanup(node.run, NO_DECOYS.format(disk=disk))
            script = "".join(f'why=$( ({act.format(pid=pid, disk=disk)}) 2>&1 >/dev/null); echo "{way}:$?:$why"\n'
                             for way, act in WAYS_OUT.items())
            main = container("intruder", script, securityContext={"privileged": True},
                             volumeMounts=[{"name": "host", "mountPath": "/host"}])
            for pods, name in (confined, "blog/privileged"), (excepted, "kube-system/privileged"):
                pods.append(Pod(name, node, main, hostPID=True, restartPolicy="Never",
                                volumes=[{"name": "host", "hostPath": {"path": "/"}}]))
        pods = self.start(confined + excepted)
        until(lambda: all(len(pod.lines()) >= len(WAYS_OUT) for pod in pods), "every attempt")
        for pod in excepted:
            self.assertEqual(pod.lines(), [f"{way}:0:" for way in WAYS_OUT], pod)
        for pod in confined:
            for way, line in zip(WAYS_OUT, pod.lines(), strict=True):
                self.assertRegex(line, f"(?i)^{way}:[1-9].*(permission denied|not permitted)", pod)

    def test_an_ordinary_deployment_runs_with_no_denial(self):
        workloads.ensure_namespaces("store")
        self.addCleanup(until, lambda: not cluster.pods("store"), "the Deployment's end")
        rules = self.create(boundary("store", select={"pods": {"namespace": "store"}}, deny={"read": "/data/first"},
                                     waive=FLOOR["spec"]["waive"]))

        def denials(node):
            return [record for record in records(node) if "store" in record["boundary"]]

        earlier = {node: denials(node) for node in cluster.nodes}
        for resource in application():
            self.create(resource)
        until(lambda: sum(map(cluster.is_ready, cluster.pods("store"))) == len(cluster.nodes), "the Deployment")
        wait_until_in_force(rules)
        for node in cluster.nodes:
            pod, = (pod for pod in cluster.pods("store") if pod["spec"]["nodeName"] == node.name)
            sidecar = f"store_*_{pod['metadata']['uid']}/sidecar"
            until(lambda: len(workloads.log(node, sidecar)) >= 3, "the sidecar's request")
            self.assertEqual(workloads.log(node, sidecar), ["welcome", "sesame", "eyJ"])
            self.assertEqual(denials(node), earlier[node])
            # Silence would prove nothing of a container that is not confined.
            for state in pod["status"]["initContainerStatuses"] + pod["status"]["containerStatuses"]:
                self.assertEqual(state["restartCount"], 0)
                _, output = node.attempt("ctr --namespace=k8s.io tasks exec --exec-id=check "
                                         f"{state['containerID'].split('/')[-1]} cat /data/second /data/first")
                self.assertCountEqual(output.splitlines(),
                                      ["second", "cat: can't open '/data/first': Permission denied"])
            self.assertNotEqual(denials(node), earlier[node])
