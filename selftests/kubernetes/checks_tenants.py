# SPDX-License-Identifier: GPL-2.0-only
"""What a namespaced Boundary can do, and what it cannot."""

import cluster
from cluster import until
from installation import Installed, boundary, status, wait_until_in_force
from workloads import BOTH_DENIED, FIRST_DENIED, FREE, SECOND_DENIED, next_reads

SECOND = {"read": "/data/second"}
# Each would deny /data/second if it were accepted. With it goes the start of its error.
REFUSED = {
    "other-namespace": ({"select": {"pods": {"namespace": "shop"}}}, r"spec\.select\.pods"),
    "every-namespace": ({"select": {"pods": {"namespace": "*"}}}, r"spec\.select\.pods"),
    "units": ({"select": {"units": "decoy.service"}}, r"spec\.select"),
    "containers": ({"select": {"containers": "all"}}, r"spec\.select"),
    "host-file": ({"deny": {"read": ["/data/second", "host /srv/decoy"]}}, r"spec\.deny\.read\[1\]: "),
    "include": ({"include": "/srv/decoy/rules.yaml"}, r"spec\.include"),
    "broken": ({"deny": {"read": ["data/{", "/data/second"]}}, r"spec\.deny\.read\[0\]: "),
    "oversized": ({"deny": {"read": ["/data/second", *(f"/data/{number:060}" for number in range(600))]}}, "spec"),
}


class Tenants(Installed):
    def test_a_boundary_confines_only_its_own_namespace(self):
        own = self.enforce(boundary("blog/own", deny=SECOND))
        self.assertEqual(next_reads(self.unselected), {SECOND_DENIED})
        self.assertEqual(next_reads(self.selected), {FIRST_DENIED})
        cluster.delete(own)
        until(lambda: next_reads(self.unselected) == {FREE}, "the release")

    def test_a_boundary_lifts_nothing_even_under_the_same_name(self):
        self.enforce(boundary("shop/shop", allow={"read": "/data/first"}, deny=SECOND,
                              waive={"host-mounts": "the tenant would like to"}))
        self.assertEqual(next_reads(self.selected), {BOTH_DENIED})

    def test_a_refused_boundary_says_why_and_holds_up_nobody(self):
        refused = {name: self.create(boundary(f"blog/{name}", **{"deny": SECOND, **spec}))
                   for name, (spec, _) in REFUSED.items()}
        until(lambda: all(status(resource).get("error") for resource in refused.values()), "every error")
        for name, (_, place) in REFUSED.items():
            reported = status(refused[name])
            cluster.note(f"{name}: {reported['error']}")
            self.assertRegex(reported["error"], f"^{place}")
            self.assertFalse(reported.get("nodes"), name)
        self.assertEqual(next_reads(self.unselected), {FREE})
        self.assertEqual(next_reads(self.selected), {FIRST_DENIED})

        self.enforce(boundary("shop/neighbour", deny=SECOND))
        self.assertEqual(next_reads(self.selected), {BOTH_DENIED})
        cluster.patch(refused["broken"], {"spec": {"deny": SECOND}})
        wait_until_in_force(refused["broken"])
        self.assertEqual(next_reads(self.unselected), {SECOND_DENIED})

    def test_a_broken_edit_keeps_the_last_good_rules(self):
        own = self.enforce(boundary("blog/edited", deny=SECOND))
        cluster.patch(own, {"spec": {"deny": {"read": "data/{"}}})
        until(lambda: status(own).get("error"), "the error")
        self.assertEqual(next_reads(self.unselected), {SECOND_DENIED})
