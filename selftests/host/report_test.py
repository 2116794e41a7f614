#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""`report` on files: its answers follow the tables, and every format keeps text as text."""

import json
import re
from pathlib import Path

import tap
from boundary_files import HEAD, HEAD_2, Case

GUARDS = sorted(path.stem for path in Path("policies/guards").glob("*.yaml"))
PROXY = str(Path("policies/examples/identity-proxy.yaml").resolve())
LIMITS = "run: {limits: {cpu: 50%, io: 5M/s, egress: 1M, output: 1M, time: 1m}}\n"
HOSTILE = 'a|b <img src=x> [c](http://d) @e\n# f \x1b[2J "g" \\'


class Report(Case):
    def run_report(self, body, *options, status=0):
        done = self.paddock("report", *options, self.write("b.yaml", self.head + body + "\n"))
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def report(self, body):
        (report,) = json.loads(self.run_report(body, "--json").stdout)["reports"]
        for section in "boundaries", "shared", "leaks", "exposure", "proof":
            report[section] = {row["topic"]: row for row in report[section]}
        report["findings"] = {finding["kind"]: finding for finding in report["findings"]}
        return report

    def edges(self, *arguments):
        done = self.paddock("report", "--format", "dot", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        found = re.findall(r'^\t"(.*?)" -> "(.*?)" \[(style=dashed, )?.*?label="((?:[^"\\]|\\.)*)"\];$', done.stdout,
                           re.M)
        self.assertEqual(len(found), done.stdout.count(" -> "))
        return {(start, end, *(["files"] if dashed else [])): label for start, end, dashed, label in found}

    def test_a_tight_job_has_no_finding_and_still_ends_with_the_worst(self):
        report = self.report(LIMITS)
        self.assertEqual((report["findings"], report["nominal"]), ({}, False))
        self.assertEqual({row["state"] for row in report["exposure"].values()}, {"closed"})
        self.assertEqual({topic: row["state"] for topic, row in report["boundaries"].items()},
                         dict.fromkeys(["memory", "files", "processes", "network", "devices", "credentials",
                                        "resources"],
                                       "holds") | {"system calls": "partial"})
        self.assertEqual(list(report["shared"]), ["kernel", "hypervisor", "runtime", "hardware", "management"])
        self.assertIn("memory 1024M by default", report["boundaries"]["resources"]["detail"])
        self.assertIn("/tmp/**", report["leaks"]["written files"]["detail"])
        self.assertRegex(self.run_report(LIMITS, "--fail-on", "any").stdout,
                         r"(?s)Worst effect of an escape\n.*kernel bug")

    def test_what_a_shipped_rule_set_allows_is_reported(self):
        report = self.report("include: base")
        self.assertIn("/proc/self/{comm,task/*/comm}", report["leaks"]["written files"]["detail"])
        self.assertIn("char 1:{3,5,7,8,9}", json.dumps(report))

    def test_guards_that_are_left_out_are_named(self):
        report = self.report("default: allow\nguards: [tamper, mounts]")
        self.assertEqual(set(GUARDS) - set(report["findings"]), {"tamper", "mounts", "cgroups"})
        self.assertIn("leaving", report["findings"])
        self.assertNotIn("keep every task", report["boundaries"]["processes"]["detail"])
        self.assertIn("the guard raw-devices is off", json.dumps(report))
        self.assertTrue(report["nominal"])

    def test_each_guard_closes_its_routes_and_each_waiver_opens_them(self):
        guarded = self.report("default: allow")
        self.assertEqual(set(guarded["findings"]) & set(GUARDS), set())
        waived = self.report(f"default: allow\nwaive: {json.dumps(dict.fromkeys(GUARDS, 'a test'))}")
        self.assertLessEqual(set(GUARDS), set(waived["findings"]))
        self.assertEqual({row["state"] for row in waived["exposure"].values()}, {"open"})
        # A question that could not be asked would count as allowed by "no rule".
        self.assertNotIn("no rule)", json.dumps(waived))

    def test_version_2_has_further_routes(self):
        old = set(self.report("default: allow")["exposure"])
        self.head = HEAD_2
        guarded, guards = self.report("default: allow"), [*GUARDS, "host-config"]
        new = {"broad mounts", "other control sockets", "character devices", "the host's settings"}
        self.assertEqual(set(guarded["exposure"]) - old, new)
        self.assertEqual(set(guarded["findings"]) & {*guards, "start-up-files"}, set())
        waived = self.report(f"default: allow\nwaive: {json.dumps(dict.fromkeys(guards, 'a test'))}")
        self.assertLessEqual(set(guards), set(waived["findings"]))
        self.assertEqual({row["state"] for row in waived["exposure"].values()}, {"open"})
        self.assertNotIn("no rule)", json.dumps(waived))
        named = self.report("allow: {write: /etc/cron.d/*, device: char 4:*}")
        self.assertEqual([named["boundaries"][topic]["state"] for topic in ("files", "devices")], ["open"] * 2)
        self.assertLessEqual({"host-config", "raw-devices"}, set(named["findings"]))

    def test_the_version_2_baseline_exposes_nothing_of_the_hosts(self):
        self.head = HEAD_2
        exposure = self.report("default: allow\nselect: {containers: all}")["exposure"]
        # That is the pod's own service account token.
        self.assertEqual([topic for topic, row in exposure.items() if row["state"] != "closed"], ["cloud keys"])
        self.assertNotIn("host ", exposure["cloud keys"]["detail"])
        self.assertNotIn("the host's settings", exposure)

    def test_a_waiver_that_opens_no_known_route_is_still_flagged(self):
        for guard in "runtime-sockets", "system-bus", "host-mounts", "mounts", "open-egress":
            report = self.report(f"{LIMITS}waive: {{{guard}: because}}")
            self.assertEqual((list(report["findings"]), report["nominal"]), ([guard], True))
            self.assertIn("because", report["findings"][guard]["detail"])
        self.assertFalse(self.report(f"{LIMITS}waive: {{cgroups: because}}")["nominal"])

    def test_a_deny_counts_against_an_allow(self):
        body = "waive: {runtime-sockets: builds}\nallow: {connect: unix /run/*.sock}\n"
        report = self.report(body)
        self.assertRegex(report["exposure"]["runtime sockets"]["detail"], r"docker.sock \(b.yaml:4\)")
        self.assertEqual(report["boundaries"]["processes"]["state"], "open")
        self.assertIn("take over the host", report["worst"][0])
        exposure = self.report(body + "deny: {connect: unix /run/docker.sock}")["exposure"]
        self.assertEqual(exposure["runtime sockets"]["state"], "waived")

    def test_open_egress_is_found_however_it_is_spelt(self):
        for rules, ports, kind in [("allow: {connect: tcp 443}", "tcp 443", "open-egress"),
                                   ("allow: {connect: [udp 0.0.0.0/1, udp 128.0.0.0/1]}", "udp on every port",
                                    "open-egress"),
                                   ("allow: {connect: 'tcp ::/0 1-9'}\ndeny: {connect: tcp 2-8}", "tcp 1, 9",
                                    "open-egress"),
                                   ("include: dns-client", "tcp 53, udp 53", "dns-egress")]:
            report = self.report(LIMITS + rules)
            self.assertEqual((report["leaks"]["any address"]["detail"], list(report["findings"])), (ports, [kind]))
        self.assertEqual(self.report(LIMITS + "allow: {connect: tcp 10.0.0.0/8 5432}")["findings"], {})

    def test_missing_limits_are_named(self):
        self.assertIn("on io, egress, output.",
                      self.report("run: {limits: {cpu: 9%, time: 1s}}")["findings"]["missing-limit"]["detail"])
        self.assertEqual(self.report("")["boundaries"]["resources"]["state"], "unknown")

    def test_audit_mode_holds_nothing(self):
        report = self.report("mode: audit")
        states = {row["state"] for part in ("boundaries", "leaks", "exposure") for row in report[part].values()}
        self.assertEqual(states & {"holds", "closed", "partial"}, set())
        self.assertEqual(report["findings"]["not-enforced"]["severity"], "high")

    def test_start_up_files_count_only_where_they_are_the_hosts(self):
        self.assertIn("start-up-files", self.report("default: allow")["findings"])
        self.assertNotIn("start-up-files", self.report("default: allow\nselect: {containers: all}")["findings"])

    def test_writable_code(self):
        self.assertIn("/srv/a/**",
                      self.report("allow: {write: /srv/**, execute: /srv/a/**}")["findings"]["writable-code"]["detail"])

    def test_fail_on(self):
        for words, status in [("nominal", 1), ("missing-limit", 1), ("medium", 1), ("high,mounts", 0), ("high,any", 1),
                              ("nomnal", 2), ("", 2)]:
            self.run_report("", "--fail-on", words, status=status)
        self.assertIn("test: missing-limit:",
                      self.run_report("", "--format", "dot", "--fail-on", "any", status=1).stderr)

    def test_bad_input(self):
        for options in ["--format", "pdf"], ["--json", "--format", "dot"], ["--pid", "1"], ["--boundary", "other"]:
            self.assertEqual(self.run_report("", *options, status=2).stdout, "")
        self.assertEqual(self.run_report("alow: {}", status=2).stdout, "")

    def test_text_stays_text(self):
        body = f"threat: {{adversary: {json.dumps(HOSTILE)}}}\nwaive: {{mounts: {json.dumps(HOSTILE)}}}"
        self.assertNotRegex(self.run_report(body).stdout, "\x1b|\n# f")
        markdown = self.run_report(body, "--format", "markdown").stdout
        self.assertNotRegex(re.sub(r"\\.", "", markdown), "[\x1b<\\[@]|://|\n# f")
        self.assertIn(r"| adversary | a\|b \<img src=x\>", markdown)
        self.assertIn("\\x0a# f \\x1b[2J", self.report(body)["threat"][0]["detail"])
        self.write("b.yaml", HEAD + """allow: {write: '/srv/a"b&c\\*'}""")
        self.assertEqual(self.edges("b.yaml")["test", "test", "files"], r'/srv/a\"b&amp;c\\*')

    def test_the_proxy_is_the_only_way_to_the_service(self):
        edges = self.edges(PROXY)
        self.assertEqual({edge: label for edge, label in edges.items() if edge[1:] == ("sandbox-service",)},
                         {("identity-proxy", "sandbox-service"): "tcp 8081"})
        self.assertEqual(edges["sandbox-tenant", "identity-proxy"], "tcp 443")

    def test_a_flow_needs_both_ends(self):
        self.write("b.yaml", "\n---\n".join(f"version: 1\nboundary: {name}\n{rules}" for name, rules in [
            ("a", "allow: {connect: [tcp 127.0.0.1 80-82, unix /run/b/*], write: /srv/**, signal: boundary b}"),
            ("b", "allow: {listen: [tcp 81-90, unix /run/b/s], read: /srv/b/*.txt}\ndeny: {accept: boundary a 82}"),
            ("c", "allow: {read: /srv/c/**, listen: tcp 83}\ndeny: {read: /srv/c/**}")]))
        edges = {edge: label for edge, label in self.edges("b.yaml").items() if edge[0] == "a" and edge[1] in "bc"}
        self.assertEqual(edges, {("a", "b"): r"tcp 81\nunix /run/b/s\nsignal", ("a", "b", "files"): "/srv/b/*.txt"})


tap.main()
