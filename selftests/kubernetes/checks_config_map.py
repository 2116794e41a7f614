# SPDX-License-Identifier: GPL-2.0-only
"""The installation by ConfigMap and OCI hook: alone, and then beside the agent."""

import json
import subprocess
import time
import unittest
from pathlib import Path

import yaml

import cluster
import installation
import workloads
from cluster import until
from guests import LOADING_SECONDS
from workloads import BOTH_DENIED, FIRST_DENIED, FREE, SECOND_DENIED, all_reads, next_reads

MANIFESTS = Path("packaging/kubernetes")
NAMESPACE = "annotation io.kubernetes.cri.sandbox-namespace="
BASE_SPEC = "/etc/containerd/paddock-spec.json"


def shop(*denied):
    select = {"containers": f"{NAMESPACE}shop and io.kubernetes.cri.sandbox-name=web-*"}
    return {"shop.yaml": json.dumps({"version": 1, "boundary": "shop", "select": select, "default": "allow",
                                     "include": "include/secrets.rules"}),
            "secrets.rules": json.dumps({"version": 1, "deny": {"read": denied}})}


def example():
    return yaml.safe_load((MANIFESTS / "configmap.yaml").read_text())


def daemon_set():
    return list(yaml.safe_load_all((MANIFESTS / "daemonset.yaml").read_text()))


def set_config_map(data):
    cluster.request("PUT", cluster.path_of(example()), {**example(), "data": data})
    # A change to a pod makes the kubelet deliver its volumes now.
    for pod in deliverers():
        cluster.patch(pod, {"metadata": {"annotations": {"changed": str(time.time())}}})


def add_hook(node):
    """As docs/kubernetes.md says."""
    node.write(BASE_SPEC, subprocess.run(["jq", "-f", MANIFESTS / "containerd-spec.jq"], check=True,
                                         input=node.run("ctr oci spec").encode(), stdout=subprocess.PIPE).stdout)
    node.configure_containerd(f'base_runtime_spec = "{BASE_SPEC}"')


def deliverers():
    return [pod for pod in cluster.pods("paddock") if "paddock" == pod["metadata"]["ownerReferences"][0]["name"]]


def ready():
    return sum(map(cluster.is_ready, deliverers()))


def wait_until_ready():
    until(lambda: ready() == len(cluster.nodes), "readiness", LOADING_SECONDS)


def all_logged(text):
    return all(text in "\n".join(workloads.log(node, "paddock_*/paddock")) for node in cluster.nodes)


def events():
    return "\n".join(event["message"] for event in cluster.get("/api/v1/namespaces/paddock/events")["items"])


def links():
    return [json.loads(node.run("bpftool --json link show | jq 'map(select(.type == \"tracing\").id)'"))
            for node in cluster.nodes]


class ConfigMap(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        workloads.ensure_namespaces("shop", "blog")
        cls.old, cls.new, cls.batch, cls.blog, cls.system = map(
            workloads.readers, ("shop/web-old", "shop/web-new", "shop/batch", "blog/web-new", "kube-system/dns"))

    def run(self, result):
        # Each test builds on the one before.
        result.failfast = True
        return super().run(result)

    def test_1_a_runtime_without_the_hook_is_refused(self):
        for resource in *daemon_set(), {**example(), "data": shop("/data/first")}:
            cluster.create(resource)
        workloads.start(self.old)
        until(lambda: all_logged("does not run paddock's OCI hook"), "the complaint")
        self.assertEqual(ready(), 0)
        for node in cluster.nodes:
            node.run("test ! -e /sys/fs/bpf/paddock")

    def test_2_ready_means_that_pods_already_running_are_confined(self):
        self.assertEqual(all_reads(self.old), {FREE})
        cluster.on_every_node(add_hook)
        wait_until_ready()
        self.assertEqual(next_reads(self.old), {FIRST_DENIED})
        workloads.remove(self.old)

    def test_3_only_a_selected_pod_is_denied_and_from_its_first_read(self):
        workloads.start(self.new + self.batch + self.blog + self.system)
        self.assertEqual(all_reads(self.new), {FIRST_DENIED})
        self.assertEqual(all_reads(self.batch + self.blog), {FREE})
        for node in cluster.nodes:
            self.assertRegex(node.run("paddock log --boundary shop"), "/data/first.*secrets.rules:1")

    def test_4_a_bad_config_map_keeps_the_last_good_policy_and_says_so(self):
        set_config_map({**shop("/data/second"), "typo.yaml": "version: 1\nboundary: typo\nalow: {}\n"})
        until(lambda: "typo.yaml:3:1: error" in events() and not ready(), "the event")
        self.assertTrue(all_logged("the ConfigMap was refused, and the last good policy stays"))
        set_config_map({"shop.txt": "version: 1\nboundary: shop\n"})
        until(lambda: all_logged("the key shop.txt would be ignored"), "the complaint")
        next_reads(self.new)
        self.assertEqual(all_reads(self.new), {FIRST_DENIED})

    def test_5_an_edit_takes_effect_and_system_pods_can_be_excepted(self):
        everyone = example()["data"]["pods.yaml"].replace("mode: audit", "deny: {read: /data/second}")
        set_config_map({**shop("/data/first"), "pods.yaml": everyone})
        wait_until_ready()
        self.assertEqual([next_reads(pods) for pods in (self.new, self.blog, self.system)],
                         [{BOTH_DENIED}, {SECOND_DENIED}, {FREE}])

    def test_6_killing_or_deleting_the_pod_opens_no_gap(self):
        before, starts, old = links(), [len(pod.lines()) for pod in self.new], deliverers()
        for node in cluster.nodes:
            pod, = (pod for pod in old if pod["spec"]["nodeName"] == node.name)
            container = pod["status"]["containerStatuses"][0]["containerID"].split("/")[-1]
            node.run(f"ctr --namespace=k8s.io tasks kill --all --signal=KILL {container}")
            until(lambda: not cluster.is_ready(cluster.get(cluster.path_of(pod))), "the container's death")
            cluster.delete(pod)
        wait_until_ready()
        next_reads(self.new)
        self.assertEqual({line for pod, start in zip(self.new, starts) for line in pod.lines()[start:]}, {BOTH_DENIED})
        self.assertEqual(links(), before)

    def test_7_the_agent_works_beside_it_and_leaves_it_working(self):
        installation.install()
        own = cluster.create(installation.boundary("blog/own", deny={"read": "/data/first"}))
        installation.wait_until_in_force(own)
        # That one applies its whole policy again, and must not take the agent's away.
        applied = {node: node.run("readlink /var/lib/paddock/kubernetes/current") for node in cluster.nodes}
        set_config_map({**cluster.get(cluster.path_of(example()))["data"], **shop("/data/first", "/data/third")})
        until(lambda: all(node.run("readlink /var/lib/paddock/kubernetes/current") != old
                          for node, old in applied.items()), "the edit")
        both = workloads.readers("blog/both")
        workloads.start(both)
        self.assertEqual(all_reads(both) | next_reads(self.blog + self.new), {BOTH_DENIED})
        wait_until_ready()

        installation.uninstall()
        self.assertEqual([next_reads(pods) for pods in (self.new, both)], [{BOTH_DENIED}, {SECOND_DENIED}])
        wait_until_ready()

    def test_8_with_no_daemon_set_new_pods_are_still_confined(self):
        cluster.delete(daemon_set()[-1])
        until(lambda: not deliverers(), "the pods' end")
        late = workloads.readers("shop/web-late")
        workloads.start(late)
        self.assertEqual(all_reads(late), {BOTH_DENIED})

    def test_9_after_a_reboot_the_last_good_policy_is_back_before_any_pod_is(self):
        cluster.on_every_node(cluster.reboot)
        for node in cluster.nodes:
            report = json.loads(node.attempt("paddock status --json 2>&-")[1])
            self.assertEqual(sorted(boundary["name"] for boundary in report["boundaries"]), ["pods", "shop"])
        self.assertEqual([next_reads(pods) for pods in (self.new, self.system)], [{BOTH_DENIED}, {FREE}])
        self.assertEqual({line.split()[0] for line in all_reads(self.new)}, {"0"})
