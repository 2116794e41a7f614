# SPDX-License-Identifier: GPL-2.0-only
"""What an operator sees: kubectl's columns, Events, the node's log and metrics."""

import re

import cluster
from cluster import until
from installation import Installed, boundary, records, status
from workloads import FREE, Pod, all_reads, container, readers

# A new denial each second, and a line for each.
FLOOD = "for n in $(seq 999); do touch /tmp/flood-$n; sleep 1; done"
FLOOD_SECONDS = 30
FLOODER = {"app": "flood"}
# After these, a pod gets one a minute.
EVENT_BURST = 5


def events(pod, reason):
    path = f"/api/v1/namespaces/{pod.namespace}/events?fieldSelector=involvedObject.uid={pod.uid},reason={reason}"
    return [event["message"] for event in cluster.get(path)["items"]]


def wait_for_event(pod, reason, text):
    until(lambda: any(text in message for message in events(pod, reason)), f"an Event of {pod}")


def metrics(node):
    text = node.run(f"curl --silent --show-error --fail http://{node.address}:9753/metrics.txt")
    return dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))


class Reporting(Installed):
    def test_kubectl_shows_the_mode_the_nodes_and_an_error(self):
        self.enforce(boundary("blog/good", mode="audit", deny={"read": "/data/third/"}))
        bad = self.create(boundary("blog/bad", deny={"read": ["data/{"]}))
        until(lambda: status(bad).get("error"), "the error")
        table = cluster.kubectl("get --namespace=blog clusterboundaries,boundaries")
        cluster.note(table.replace("\n", "\n# "))
        self.assertEqual(len(re.findall(r"(?m)^NAME +MODE +NODES .*ERROR", table)), 2)
        self.assertRegex(table, rf"(?m)/shop +enforce +{len(cluster.nodes)} ")
        self.assertRegex(table, rf"(?m)/good +audit +{len(cluster.nodes)} .* covers nothing inside")
        self.assertRegex(table, r"(?m)/bad .* spec\.deny\.read\[0\]: ")

    def test_a_denial_becomes_an_event_on_the_pod(self):
        for pod in self.selected:
            wait_for_event(pod, "Denied", "/data/first")
        for pod in self.unselected:
            self.assertEqual([message for message in events(pod, "Denied") if "/data/first" in message], [])

    def test_a_flood_of_denials_becomes_few_events(self):
        self.create(boundary("blog/flood", select={"pods": {"labels": FLOODER}}, deny={"read": "/tmp/flood-*"}))
        pods = self.start([Pod("blog/flood", node, container("flood", FLOOD), FLOODER) for node in cluster.nodes])
        for pod in pods:
            until(lambda: len(pod.lines()) >= FLOOD_SECONDS, "the flood")
            until(lambda: len(events(pod, "Denied")) >= EVENT_BURST, "a burst of Events")
            written, minutes = len(events(pod, "Denied")), len(pod.lines()) // 60
            logged = sum(record.get("pod") == pod.name for record in records(pod.node))
            cluster.note(f"{pod}: {written} Events for {logged} records")
            self.assertGreaterEqual(logged, FLOOD_SECONDS)
            self.assertLessEqual(written, EVENT_BURST + minutes + 1)

    def test_audit_mode_denies_nothing_and_says_what_it_would(self):
        self.enforce(boundary("blog/trial", mode="audit", deny={"read": "/data/second"}))
        # The older pods may have used up their Events.
        pods = self.start(readers("blog/trial"))
        for pod in pods:
            wait_for_event(pod, "WouldDeny", "/data/second")
        self.assertEqual(all_reads(pods), {FREE})

    def test_the_log_names_namespace_pod_and_container(self):
        for pod in self.selected:
            self.assertIn(("shop", pod.name, "reader"),
                          {tuple(map(record.get, ("namespace", "pod", "container_name")))
                           for record in records(pod.node)})
            self.assertRegex(pod.node.run("paddock log"), f"shop.{re.escape(pod.name)}.*reader")

    def test_metrics_count_denials(self):
        def denials(node):
            return sum(float(value) for name, value in metrics(node).items() if re.search(r'deni.*"[^"]*shop', name))

        for node in cluster.nodes:
            before = until(lambda: denials(node), "a count of denials")
            until(lambda: denials(node) > before, "a higher count")
