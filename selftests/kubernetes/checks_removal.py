# SPDX-License-Identifier: GPL-2.0-only
"""The one step that removes paddock."""

import contextlib

import cluster
import installation
import workloads
from cluster import until
from installation import SAVED_INVENTORY, Installed, boundary, inventory
from workloads import FIRST_DENIED, FREE, next_reads


def leftovers_in_cluster():
    kinds = set(cluster.kubectl("api-resources --verbs=list --output=name 2>&-").split())
    listed = cluster.kubectl(f"get --all-namespaces {','.join(kinds - {'events', 'events.events.k8s.io'})} 2>&- "
                             "--output=custom-columns=:kind,:metadata.namespace,:metadata.name")
    return [line for line in (*kinds, *listed.splitlines()) if "paddock" in line]


class Removal(Installed):
    def tearDown(self):
        workloads.remove(self.selected + self.unselected)

    def test_uninstall_leaves_nothing(self):
        cluster.ensure(boundary("blog/own", deny={"read": "/data/third"}))
        self.assertEqual(next_reads(self.selected), {FIRST_DENIED})
        untouched = {node: set(node.read(SAVED_INVENTORY)[0].splitlines()) for node in cluster.nodes}
        for node in cluster.nodes:
            added = inventory(node) - untouched[node]
            self.assertLessEqual({"/usr/local/bin/paddock", "/sys/fs/bpf/paddock"}, added)
            self.assertTrue([line for line in added if line.startswith("lsm ")])
            self.assertEqual(untouched[node] - inventory(node), set(), "the installation changed the node's own files")

        # As after `kubectl delete -f`, but for the rest.
        cluster.kubectl("delete --namespace=paddock daemonset paddock-agent")
        self.assertRaisesRegex(Exception, "apply the manifest again", installation.uninstall)
        self.assertEqual(next_reads(self.selected), {FIRST_DENIED})
        cluster.kubectl("apply -f /run/paddock.yaml")

        installation.uninstall()
        self.assertEqual(leftovers_in_cluster(), [])
        for node in cluster.nodes:
            # The kubelet takes a moment to delete a pod's directory.
            with contextlib.suppress(AssertionError):
                until(lambda: inventory(node) == untouched[node], f"{node} as it was", 120)
            self.assertEqual(inventory(node), untouched[node], node)
        self.assertEqual(next_reads(self.selected), {FREE})
        self.assertEqual(workloads.all_reads(self.start(workloads.readers("shop/after"))), {FREE})
