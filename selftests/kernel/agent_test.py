#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The Kubernetes agent against a stand-in API server: who is confined and held, through every kind of outage."""

import contextlib
import errno
import json
import os
import re
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

import tap
from agent_node import AGENT, CONTAINER, PUBLIC, STORE, AgentCase
from live_policy import CGROUPS, can_read, errno_in, log_records, paddock, wait_for


def unknown_pod(uid=None):
    return {"metadata": {"uid": uid or str(uuid.uuid4())}}


class Pods(AgentCase):
    def begin(self, **keys):
        self.web = self.put_pod("web", labels={"app": "web"})
        self.put_boundary("first", **keys)
        self.agent = self.start()
        self.wait_until_denied(self.web)

    def test_labels_select_and_edits_follow(self):
        other, foreign = self.put_pod("db", labels={"app": "db"}), self.put_pod("web", "bank", {"app": "web"})
        self.begin(select={"pods": {"namespace": "shop", "labels": {"app": "w*"}}})
        self.assertEqual([can_read(self.container(pod), self.denied) for pod in (other, foreign)], [True, True])
        self.put_pod("db", labels={"app": "web"})
        self.wait_until_denied(other)
        self.put_boundary("first", denies=self.allowed)
        self.wait_until_denied(self.web, self.allowed)
        self.assertTrue(can_read(self.container(self.web), self.denied))

        self.api.delete("pods", "web", "shop")
        self.assert_starts_confined_by(self.put_pod("later"), self.allowed)
        self.assertFalse(can_read(self.container(self.web), self.allowed), "its containers are still running")
        self.api.delete("clusterboundaries", "first")
        self.wait_until_allowed(other, self.allowed)
        self.assertFalse(self.is_held(self.container(unknown_pod())))

    def assert_starts_confined_by(self, pod, path):
        wait_for(lambda: not self.is_held(self.container(pod)), "the pod to be judged")
        self.assertFalse(can_read(self.container(pod), path))

    def runc_can_create(self, pod):
        bundle, name = self.files / "bundle", f"held-{uuid.uuid4()}"
        if not bundle.exists():
            (bundle / "rootfs").mkdir(parents=True)
            shutil.copy("/bin/busybox", bundle / "rootfs/sh")
            subprocess.run(["runc", "spec"], cwd=bundle, check=True)
        config = json.loads((bundle / "config.json").read_text())
        config["process"].update(terminal=False, args=["/sh"])
        config["linux"]["cgroupsPath"] = f"/{self.container(pod).relative_to(CGROUPS).with_name(name)}"
        (bundle / "config.json").write_text(json.dumps(config))
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        created = not subprocess.run(["runc", "create", name], cwd=bundle, **quiet).returncode
        subprocess.run(["runc", "delete", "--force", name], **quiet)
        return created

    def test_a_pod_is_held_while_the_agent_or_the_server_is_away(self):
        self.begin()
        self.kill(self.agent)
        late = self.put_pod("late")
        self.assertTrue(self.is_held(self.container(late)))
        self.assertEqual([self.runc_can_create(late), self.runc_can_create(self.web)], [False, True])
        self.assertFalse(self.is_held(self.container(unknown_pod(uuid.uuid4().hex))), "a static pod")
        slice_ = self.top.with_name(f"{self.name.replace('-', '_')}.slice")
        stem = slice_.name.removesuffix(".slice") + "-kubepods"
        by_systemd = slice_ / f"{stem}.slice/{stem}-pod{str(uuid.uuid4()).replace('-', '_')}.slice"
        by_systemd.mkdir(parents=True)
        self.addCleanup(lambda: [path.rmdir() for path in (by_systemd, by_systemd.parent, slice_)])
        self.assertTrue(self.is_held(by_systemd))

        self.api.stop()
        (PUBLIC / "metrics.txt").unlink(missing_ok=True)
        self.start()
        wait_for(lambda: (PUBLIC / "metrics.txt").exists(), "the agent")
        wait_for(lambda: not (PUBLIC / "ready").exists(), "it to withdraw the dead agent's readiness")
        self.assert_confined(self.container(self.web))
        self.assertTrue(self.is_held(self.container(late)))
        self.assertFalse((PUBLIC / "ready").exists())
        self.api.start()
        self.assert_starts_confined(late)
        wait_for((PUBLIC / "ready").exists, "readiness")

    def test_a_pod_is_not_judged_by_stale_boundaries(self):
        self.begin()
        self.api.refusals["clusterboundaries"] = 500
        self.api.end_watches()
        wait_for(lambda: any(request.status == 500 for request in self.api.requests), "the refusal")
        self.put_boundary("second", select={"pods": {"namespace": "bank"}})
        pod = self.put_pod("teller", "bank")
        self.put_pod("web", labels={"app": "edited"})
        time.sleep(3)
        self.assertTrue(self.is_held(self.container(pod)))
        self.api.refusals.clear()
        self.assert_starts_confined(pod)

    def test_after_a_reboot_pods_wait_and_services_do_not(self):
        proxy, service = self.put_pod("proxy", "kube-system", hostNetwork=True), self.cgroup("service")
        self.put_boundary("service", select={"cgroups": f"/{self.name}/service"})
        self.begin()
        wait_for((PUBLIC / "ready").exists, "readiness")
        wait_for(lambda: self.api.ENDPOINT in (STORE / "boot.json").read_text(), "the server's own address")
        self.kill(self.agent)
        self.api.stop()
        self.reboot()
        self.start()
        wait_for(lambda: self.is_held(self.container(self.web)), "the hold")
        self.assert_confined(service)
        self.assertFalse(self.is_held(self.container(proxy)))
        # The Service's address needs a pod that may be held.
        self.api.start(self.api.ENDPOINT)
        self.assert_starts_confined(self.web)

    def test_a_hold_that_was_withdrawn_stays_away_until_the_server_answers(self):
        self.begin()
        wait_for((PUBLIC / "ready").exists, "readiness")
        self.kill(self.agent)
        self.api.stop()
        subprocess.run([AGENT, "withdraw"], check=True)
        shutil.rmtree(PUBLIC.parent)
        self.start()
        wait_for((PUBLIC / "metrics.txt").exists, "the agent")
        self.assertFalse(self.is_held(self.container(self.web)))
        self.api.start()
        self.wait_until_denied(self.web)

    def test_a_rule_that_misses_what_it_seems_to_name_gets_a_warning(self):
        doubtful = {"": ({"read": "/etc/creds/"}, r"^spec\.deny\.read: .*covers nothing inside.*/etc/creds/\*\*"),
                    "bank": ({"execute": "/bin/curl -k"}, r"^spec\.deny\.execute: the words after the space"),
                    "shop": ({"read": "/etc/creds/"}, "covers nothing inside")}
        self.start_statuses()
        for namespace, (deny, warning) in doubtful.items():
            self.put_boundary("doubtful", namespace, deny=deny)
            wait_for(lambda: self.status_of("doubtful", namespace), "the status")
            self.assertRegex(self.status_of("doubtful", namespace).get("warning", ""), warning)
            # What /etc is where the status is written says nothing about a pod's.
            self.put_boundary("doubtful", namespace, deny={"read": "/etc", "execute": "/bin/sh"})
            wait_for(lambda: self.status_of("doubtful", namespace), "the mended status")
            self.assertNotIn("warning", self.status_of("doubtful", namespace))

    def test_a_broken_edit_keeps_the_last_good_one_and_a_broken_start_holds(self):
        self.begin()
        self.start_statuses()
        wait_for(lambda: self.status_of("first").get("nodes"), "the status")
        self.assertEqual(self.status_of("first"),
                         {"observedGeneration": 1, "mode": "enforce", "nodes": 1, "failedNodes": 0})
        self.put_boundary("first", deny={"read": ["/a", "relative"]})
        self.put_boundary("never-good", select={"pods": {"namespace": "bank"}}, dney={})
        wait_for(lambda: self.status_of("first").get("failedNodes"), "the node's error")
        self.assertRegex(self.status_of("first")["error"], r"^spec\.deny\.read\[1\]: ")
        waiting = self.put_pod("teller", "bank")
        self.assert_starts_confined(self.put_pod("new"))
        wait_for(lambda: self.status_of("never-good").get("failedNodes"), "the other error")
        self.assertRegex(self.status_of("never-good")["error"], r"^spec\.dney: .*deny")
        self.assertTrue(self.is_held(self.container(waiting)))
        self.put_boundary("never-good", select={"pods": {"namespace": "bank"}})
        self.assert_starts_confined(waiting)

        wait_for(lambda: self.status_of("never-good").get("nodes"), "the mended status")
        self.api.put("pods", "installer", "paddock", status={"conditions": [{"type": "Ready", "status": "False"}]})
        wait_for(lambda: not self.status_of("never-good")["nodes"], "a node that is not ready not to count")

    def test_a_relabelled_pod_keeps_one_boundary_until_it_has_the_other(self):
        self.put_boundary("db", select={"pods": {"labels": {"app": "db"}}}, deny={"read": "relative"})
        self.begin(select={"pods": {"labels": {"app": "web"}}})
        self.put_pod("web", labels={"app": "db"})
        wait_for(lambda: "relative" in json.dumps(self.api.all("nodereports")), "the error")
        self.assert_confined(self.container(self.web))
        self.put_boundary("db", denies=self.allowed, select={"pods": {"labels": {"app": "db"}}})
        self.wait_until_allowed(self.web)
        self.assertFalse(can_read(self.container(self.web), self.allowed))

    def test_a_tenant_keeps_to_its_quotas_and_stays_the_peer_that_it_was(self):
        self.begin()
        for number in range(65):
            # Those that are refused count too.
            self.put_boundary(f"b{number}", "rogue", **({"threat": "x" * 40000} if 5 <= number < 64 else {}))
        self.put_boundary("first", "bank")
        teller = self.put_pod("teller", "bank")
        self.wait_until_denied(teller)
        crowded = self.put_pod("pod", "rogue")
        wait_for(lambda: json.dumps(self.api.all("nodereports")).count("more than 4 Boundaries") >= 5, "the errors")
        self.assertEqual(json.dumps(self.api.all("nodereports")).count("more than 4 Boundaries"), 5)
        self.assertTrue(self.is_held(self.container(crowded)))
        self.api.delete("boundaries", "b0", "rogue")
        self.assert_starts_confined(crowded)

        self.apply(self.boundary(guards="none", deny={"signal": "host"}))
        for pod, expected in ((teller, errno.EPERM), (self.web, 0)):
            with subprocess.Popen(["sleep", "600"]) as sleeper:
                (self.container(pod) / "cgroup.procs").write_text(str(sleeper.pid))
                code = errno_in(self.inside, lambda: os.kill(sleeper.pid, signal.SIGCONT))
                sleeper.kill()
            self.assertEqual(code, expected)

    def test_a_tenant_narrows_and_harms_only_itself(self):
        nested = []
        for _ in range(200):
            nested = [nested]
        broken = {"foreign": ({"select": {"pods": {"namespace": "shop"}}}, r"spec\.select\.pods\.namespace: "),
                  "units": ({"select": {"units": "*"}}, r"spec\.select\.units: "),
                  "host": ({"deny": {"read": "host /etc/shadow"}}, r"spec\.deny\.read: .*host's files"),
                  "include": ({"include": "/etc/passwd"}, r"spec\.include: .*no file"),
                  "large": ({"threat": "x" * 600000}, r"spec: it has 6\d{5} bytes"),
                  "bloated": ({"allow": [{}] * 300000, "threat": '"]}\\'}, r"spec: it has 12\d{5} bytes"),
                  "nested": ({"threat": nested}, r"spec\.threat"),
                  "smuggled": ({"a\u2028\n---\nboundary": "b"}, r"spec\.a")}
        for name, (keys, _) in broken.items():
            self.put_boundary(name, "rogue", **keys)
        rogue = self.put_pod("pod", "rogue")
        self.put_boundary("wider", "shop", denies=self.allowed, allow={"read": str(self.denied)}, guards="none")
        self.begin()
        self.start_statuses()
        self.wait_until_denied(self.web, self.allowed)
        self.assertFalse(can_read(self.container(self.web), self.denied))
        for name, (_, error) in broken.items():
            wait_for(lambda: self.status_of(name, "rogue"), f"the status of {name}")
            self.assertRegex(self.status_of(name, "rogue").get("error", ""), f"^{error}")
        self.assertFalse(self.is_held(self.container(rogue)))
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.agent.pid}/status").read_text())[1]
        self.assertLess(int(peak), 30 << 10)
        overlabelled = self.put_pod("new", labels={f"key-{n}": "v" * 60 for n in range(500)})
        self.assert_starts_confined_by(overlabelled, self.allowed)

    def test_a_tenants_boundary_that_the_node_fails_holds_its_own_pods(self):
        self.begin()
        wait_for((PUBLIC / "ready").exists, "readiness")
        children = Path(f"/proc/{self.agent.pid}/task/{self.agent.pid}/children")
        self.put_boundary("own", "bank")
        teller = self.put_pod("teller", "bank")
        deadline = time.monotonic() + 60
        while "compiler was killed" not in json.dumps(self.api.all("nodereports")):
            self.assertLess(time.monotonic(), deadline)
            for child in children.read_text().split():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(child), signal.SIGKILL)
            time.sleep(0.005)
        self.assert_starts_confined(self.put_pod("neighbour"))
        self.assertTrue(self.is_held(self.container(teller)))
        self.put_boundary("own", "bank", threat="an edit")
        self.assert_starts_confined(teller)

    def test_denials_become_limited_events_and_the_log_has_the_names(self):
        for number in range(20):
            self.file(f"denied-{number}")
        self.begin(deny={"read": f"{self.denied}*"})
        wait_for((PUBLIC / "ready").exists, "readiness")
        self.assertFalse(can_read(self.container(self.web), self.denied))
        wait_for(lambda: self.api.all("events"), "the first Event")
        self.assertFalse(can_read(self.container(self.web), self.denied))
        time.sleep(2)
        for number in range(20):
            self.assertFalse(can_read(self.container(self.web), self.files / f"denied-{number}"))
        wait_for(lambda: len(self.api.all("events")) == 5, "five Events")
        self.assertFalse(can_read(self.container(self.web), self.denied))
        time.sleep(7)
        events = self.api.all("events")
        self.assertEqual([(one["reason"], one["involvedObject"]["uid"]) for one in events],
                         5 * [("Denied", self.web["metadata"]["uid"])])
        self.assertRegex(events[0]["message"], rf"^read {self.denied}.* pod shop/web, container main")
        self.assertEqual(len({one["message"].split(",")[0] for one in events}), 5, "a repeat took an Event")
        record = log_records("paddock-cluster.first")[-1]
        self.assertEqual([record[key] for key in ("namespace", "pod", "container_name", "container")],
                         ["shop", "web", "main", CONTAINER])
        metrics = (PUBLIC / "metrics.txt").read_text
        wait_for(lambda: "paddock_agent_events_total 5\n" in metrics(), "the metrics")
        self.assertRegex(metrics(), r'paddock_denied_total\{boundary="paddock-cluster.first"\} 2\d')

    def test_the_nodes_own_boundaries_stay_and_may_select_pods(self):
        self.begin()
        self.apply(self.boundary("-own", select={"pods": {"labels": {"app": "web"}}}, deny={"read": str(self.allowed)}))
        self.assertFalse(can_read(self.container(self.web), self.allowed))
        paddock("remove", "paddock-cluster.first")
        self.wait_until_denied(self.web)
        self.api.delete("clusterboundaries", "first")
        self.wait_until_allowed(self.web)
        self.assertTrue(self.is_held(self.container(unknown_pod())))
        self.assertFalse(can_read(self.container(self.web), self.allowed))
        self.assert_confined()

    def test_audit_mode_holds_no_pod(self):
        self.put_pod("web")
        self.put_boundary("first", mode="audit")
        self.start()
        wait_for(lambda: "paddock-cluster.first" in paddock("status", status=None), "the boundary")
        self.assertFalse(self.is_held(self.container(unknown_pod())))

    def requests(self, kind, since=0):
        return [request for request in self.api.requests[since:] if request.kind == kind]

    def test_it_follows_the_rules_of_the_api(self):
        for number in range(130):
            self.put_pod(f"a-{number}", "bank")
        self.begin()
        first, second, watch = self.requests("pods")[:3]
        self.assertEqual(first.query, {"fieldSelector": "spec.nodeName=node", "limit": "128"})
        self.assertIn("continue", second.query)
        self.assertEqual((watch.query["allowWatchBookmarks"], watch.query["fieldSelector"]),
                         ("true", "spec.nodeName=node"))

        self.api.note("clusterboundaries", "BOOKMARK", {})
        bookmark, mark = str(len(self.api.changes)), len(self.api.requests)
        self.api.tokens = {"rotated"}
        (self.volume / "token").write_text("rotated")
        time.sleep(1)
        self.api.end_watches()
        wait_for(lambda: self.requests("clusterboundaries", mark), "the next watch")
        resumed = self.requests("clusterboundaries", mark)[0]
        self.assertEqual((resumed.query.get("resourceVersion"), resumed.status), (bookmark, 200))

        # While it is away: the pod that installed it is replaced, beside a decoy, and the history expires.
        self.api.stop()
        self.api.delete("clusterboundaries", "first")
        self.put_boundary("second", denies=self.allowed)
        self.api.compact()
        self.api.tokens = {"successor"}
        shutil.rmtree(self.volume)
        self.give_token("0-decoy", "false\r\nHost: elsewhere")
        self.give_token("z-successor", "successor")
        self.api.start()
        self.wait_until_denied(self.web, self.allowed)
        self.wait_until_allowed(self.web)

        self.api.refusals["boundaries"], self.api.retry_after = 429, 4
        self.api.end_watches()

        def refused():
            return [request.time for request in self.requests("boundaries") if request.status == 429]

        wait_for(lambda: len(refused()) > 1, "a second try")
        self.assertGreaterEqual(refused()[1] - refused()[0], 3.9)


tap.main()
