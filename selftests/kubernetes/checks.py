#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What `make test-kubernetes` runs in its guest: one class a boot, and its tests in order."""

import json
import os
import unittest
from pathlib import Path

import yaml

import cluster
import tap
from cluster import api, until
from live_policy import PINS, bpf_objects, paddock, status_json

MANIFESTS = Path("packaging/kubernetes")
CONFIG_MAP = "/api/v1/namespaces/paddock/configmaps/boundaries"
NAMESPACE = "annotation io.kubernetes.cri.sandbox-namespace="
# Each line says how many of ten reads of each file succeeded. Reading is the first thing that it does.
READER = """while :; do
    first=0 second=0
    for _ in 0 1 2 3 4 5 6 7 8 9; do
        read -r _ </data/first && first=$((first + 1))
        read -r _ </data/second && second=$((second + 1))
    done 2>&-
    echo $first $second
    usleep 500000
done"""
FREE, FIRST_DENIED, BOTH_DENIED = "10 10", "0 10", "0 0"


def shop(*denied):
    select = {"containers": f"{NAMESPACE}shop and io.kubernetes.cri.sandbox-name=web-*"}
    return {"shop.yaml": json.dumps({"version": 1, "boundary": "shop", "select": select, "default": "allow",
                                     "include": "include/secrets.rules"}),
            "secrets.rules": json.dumps({"version": 1, "deny": {"read": denied}})}


def example():
    return yaml.safe_load((MANIFESTS / "configmap.yaml").read_text())


def set_config_map(data):
    api(CONFIG_MAP, {**example(), "data": data}, "PUT")


def start_readers(*names):
    for namespace, name in (name.split("/") for name in names):
        cluster.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace},
                        "spec": {"nodeName": cluster.NODE, "hostNetwork": True, "restartPolicy": "Never",
                                 "containers": [{"name": "reader", "image": "localhost/reader:1",
                                                 "command": ["sh", "-c", READER]}]}})
    until(lambda: all(map(reads, names)), f"the first reads of {', '.join(names)}")


def reads(name):
    return cluster.log(*name.split("/"))


def next_reads(name):
    """A round that begins after this call."""
    count = len(reads(name))
    return until(lambda: reads(name)[count + 1:], f"more reads by {name}")[-1]


def agent():
    found = [pod for pod in cluster.pods("paddock") if not pod["metadata"].get("deletionTimestamp")]
    return found[0] if found else {"metadata": {"name": ""}, "status": {}}


def agent_log():
    return "\n".join(cluster.log("paddock", agent()["metadata"]["name"]))


def is_ready():
    return any(status["ready"] for status in agent()["status"].get("containerStatuses", []))


def events():
    return "\n".join(event["message"] for event in api("/api/v1/namespaces/paddock/events")["items"])


class Cluster(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # Every guest is given the checkout's build, and this node must get the image's.
        os.remove("/usr/local/bin/paddock")
        cluster.start()
        for name in "shop", "blog":
            cluster.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})

    def run(self, result):
        # Each test builds on the one before.
        result.failfast = True
        return super().run(result)

    def test_1_a_runtime_without_the_hook_is_refused(self):
        for resource in yaml.safe_load_all((MANIFESTS / "daemonset.yaml").read_text()):
            cluster.create(resource)
        cluster.create({**example(), "data": shop("/data/first")})
        start_readers("shop/web-old")
        until(lambda: "does not run paddock's OCI hook" in agent_log(), "the complaint")
        self.assertFalse(is_ready())
        self.assertFalse(PINS.exists())

    def test_2_ready_means_that_pods_already_running_are_confined(self):
        self.assertEqual(reads("shop/web-old")[-1], FREE)
        cluster.configure_containerd(with_hook=True)
        until(is_ready, "readiness")
        self.assertEqual(next_reads("shop/web-old"), FIRST_DENIED)

    def test_3_only_a_selected_pod_is_denied_and_from_its_first_read(self):
        start_readers("shop/web-new", "shop/batch", "blog/web-new", "kube-system/dns")
        self.assertEqual([set(reads(name)) for name in ("shop/web-new", "shop/batch", "blog/web-new")],
                         [{FIRST_DENIED}, {FREE}, {FREE}])
        self.assertRegex(paddock("log", "--boundary", "shop"), "/data/first.*secrets.rules:1")

    def test_4_a_bad_config_map_keeps_the_last_good_policy_and_says_so(self):
        set_config_map({**shop("/data/second"), "typo.yaml": "version: 1\nboundary: typo\nalow: {}\n"})
        until(lambda: "typo.yaml:3:1: error" in events() and not is_ready(), "the event")
        self.assertIn("the ConfigMap was refused, and the last good policy stays", agent_log())
        set_config_map({"shop.txt": "version: 1\nboundary: shop\n"})
        until(lambda: "the key shop.txt would be ignored" in agent_log(), "the complaint")
        self.assertEqual(next_reads("shop/web-new"), FIRST_DENIED)
        self.assertEqual(set(reads("shop/web-new")), {FIRST_DENIED})

    def test_5_an_edit_takes_effect_and_system_pods_can_be_excepted(self):
        everyone = example()["data"]["pods.yaml"].replace("mode: audit", "deny: {read: /data/second}")
        set_config_map({**shop("/data/first"), "pods.yaml": everyone})
        until(is_ready, "readiness")
        self.assertEqual([next_reads(name) for name in ("shop/web-new", "blog/web-new", "kube-system/dns")],
                         [BOTH_DENIED, "10 0", FREE])

    def test_6_killing_or_deleting_the_pod_opens_no_gap(self):
        links, start, old = bpf_objects("link"), len(reads("shop/web-new")), agent()
        container = old["status"]["containerStatuses"][0]["containerID"].split("/")[-1]
        cluster.run("ctr", "--namespace=k8s.io", "tasks", "kill", "--all", "--signal=KILL", container)
        until(lambda: not is_ready(), "the container's death")
        api(f"/api/v1/namespaces/paddock/pods/{old['metadata']['name']}", method="DELETE")
        until(is_ready, "a new pod")
        self.assertNotEqual(agent()["metadata"]["name"], old["metadata"]["name"])
        next_reads("shop/web-new")
        self.assertEqual(set(reads("shop/web-new")[start:]), {BOTH_DENIED})
        self.assertEqual(bpf_objects("link"), links)

    def test_7_with_no_daemon_set_new_pods_are_still_confined(self):
        api("/apis/apps/v1/namespaces/paddock/daemonsets/paddock", method="DELETE")
        # This cluster has no garbage collector.
        api(f"/api/v1/namespaces/paddock/pods/{agent()['metadata']['name']}", method="DELETE")
        until(lambda: not cluster.pods("paddock"), "the pod's end")
        start_readers("shop/web-late")
        self.assertEqual(set(reads("shop/web-late")), {BOTH_DENIED})


class Rebooted(unittest.TestCase):
    def test_the_last_good_policy_is_back_before_any_cluster_is(self):
        self.assertEqual(sorted(boundary["name"] for boundary in status_json()["boundaries"]), ["pods", "shop"])


tap.require_guest()
tap.main()
