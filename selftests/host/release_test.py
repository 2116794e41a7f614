#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The release's example files get the same verdicts, exit statuses and JSON keys from this build as from it."""

import collections
import json
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import release
import tap
import yaml
from boundary_files import HEAD, PADDOCK, Case

release.require_build()
EXAMPLES = sorted(release.POLICIES.glob("examples/*.yaml"))
VERBS = list(json.loads((release.POLICIES / "boundary.schema.json").read_text())["$defs"]["rules"]["properties"])
QUESTIONS_A_VERB = 6

FILES = ["/etc/shadow", "/etc/passwd", "/tmp/x", "/usr/bin/env", "/usr/lib/x86_64-linux-gnu/libc.so.6", "memfd"]
ADDRESSES = ["tcp 127.0.0.1 443", "tcp 192.0.2.1 80", "udp 127.0.0.1 53", "tcp ::1 5432", "unix /run/x", "unix @x"]
PEERS = ["self", "host", "boundary identity-proxy"]
# Beside these, questions are made from the rules of the release's examples, rule sets and guards.
USUAL = {"read": FILES, "write": FILES, "load": FILES, "execute": FILES, "connect": ADDRESSES, "listen": ADDRESSES,
         "device": ["char 1:3", "char 1:1", "block 8:0", "char 5:0"], "socket": ["raw", "icmp", "netlink route"],
         "accept": ["host 8081", "192.0.2.1 443", "boundary identity-proxy 8081", "self 80"],
         "ptrace": PEERS, "inspect": PEERS, "signal": PEERS, "ipc": PEERS,
         "capability": ["chown", "setuid", "sys_admin"], "kernel": ["bpf", "chroot", "keyring", "io_uring", "userns"]}


def objects_in(value, verb):
    if isinstance(value, dict):
        for key, item in value.items():
            if key == verb:
                yield from map(str, item if isinstance(item, list) else [item])
            else:
                yield from objects_in(item, verb)


def objects_of(paths, verb):
    return [one for path in paths for document in yaml.safe_load_all(path.read_text())
            for one in objects_in(document, verb)]


def instance(pattern, chance):
    """Something that the pattern matches, or nearly does."""
    text = None
    while text != pattern:
        text, pattern = pattern, re.sub(r"\{([^{}]*)\}", lambda braces: chance.choice(braces[1].split(",")), pattern)
    text = re.sub(r"\*+", lambda stars: chance.choice(["1", "a/b.so"][:len(stars[0])]), text)
    text = re.sub(r"^owned |(?<=[\d:])/\d+\b(?!/)", "", text)
    return text + chance.choice(["", "", "", "", "x", "/x"]) if "/" in text else text


def questions(example, verb, shipped, chance):
    pools = [pool for pool in (objects_of([example], verb), shipped, USUAL[verb]) if pool]
    return sorted({instance(chance.choice(pools[i % len(pools)]), chance) for i in range(QUESTIONS_A_VERB)})


def verdicts(outcome):
    [answer] = outcome.values
    return [answer["verdict"], *((one["boundary"], one["verdict"]) for one in answer["boundaries"])]


class Compatibility(Case):
    def both(self, *words):
        return [release.outcome(program, *words, cwd=self.dir) for program in (release.PROGRAM, PADDOCK)]

    def test_the_examples_give_the_same_verdicts(self):
        chance, seen = random.Random(1), collections.Counter()
        for verb in VERBS:
            shipped = objects_of(sorted(release.POLICIES.glob("*/*.yaml")), verb)
            for example in EXAMPLES:
                for question in questions(example, verb, shipped, chance):
                    old, new = self.both("explain", "--json", example, verb, question)
                    seen[verb, old.status] += 1
                    # What was no question to the release may be one now.
                    if old.status != 2:
                        with self.subTest(f"{example.name}: {verb} {question}"):
                            self.assertEqual(old.lost_in(new), [], new.messages)
                            self.assertEqual(verdicts(new), verdicts(old))
        print(f"# (verb, status): {dict(seen)}")
        self.assertEqual([verb for verb in VERBS if seen[verb, 0] + seen[verb, 1] < 2 * len(EXAMPLES)], [])
        self.assertGreater(min(sum(seen[verb, status] for verb in VERBS) for status in (0, 1)), 50)

    def assert_same(self, *words, status=None):
        old, new = self.both(*words)
        with self.subTest(" ".join(map(str, words))):
            self.assertIn(old.status, (0, 1) if status is None else (status,), old.messages)
            self.assertEqual(old.lost_in(new), [], new.messages)

    def test_the_examples_give_the_same_statuses_and_keys(self):
        self.assertGreaterEqual(len(EXAMPLES), 7)
        for example in EXAMPLES:
            for words in ["check"], ["compile", "--rules"], ["report"], ["report", "--fail-on", "any"]:
                self.assert_same(*words, "--json", example)

    def test_findings_and_failures_give_the_same_statuses_and_keys(self):
        good, bad = self.write("good.yaml", HEAD), self.write("bad.yaml", HEAD + "alow: {}\n")
        unmet = self.write("unmet.yaml", HEAD + "expect: {allowed: {read: /a}}\n")
        cancelled = self.write("cancelled.yaml", HEAD + "allow: {read: /a}\ndeny: {read: /a}\n")
        event = {"verdict": "denied", "boundary": "test", "uid": 0, "verb": "read", "object": "/a", "count": 1}
        log = self.write("log.json", json.dumps(event) + "\n")
        opened = self.write("opened.yaml", HEAD + "allow: {read: /a}\n")
        for status, *words in [
                (0, "version"), (0, "help"), (0, "help", "apply"), (2,), (2, "no-such-command"), (2, "check"),
                (2, "check", "--no-such-option", good), (2, "check", "--json", bad), (2, "check", "--json", "absent"),
                (1, "check", "--json", unmet), (0, "check", "--json", cancelled),
                (1, "check", "--json", "--strict", cancelled), (None, "check", "--json", "--replay", log, opened),
                (2, "compile", "--json", bad), (2, "report", "--json", bad), (2, "report", "--format", "no", good),
                (0, "report", "--format", "dot", good), (0, "report", "--format", "markdown", good),
                (2, "explain", "--json", good, "raed", "/a"), (2, "explain", "--json", good, "read", "relative"),
                (2, "explain", "--json", "--boundary", "absent", good, "read", "/a")]:
            self.assert_same(*words, status=status)

    def test_every_command_and_option_is_still_there(self):
        def listed(program, pattern, *words):
            return set(re.findall(pattern, subprocess.check_output([program, *words, "--help"], text=True), re.M))

        for command in listed(release.PROGRAM, r"^  ([a-z-]+) "):
            old, new = (listed(program, r"(?<= )--?[a-z][a-z-]*", command) for program in (release.PROGRAM, PADDOCK))
            self.assertLessEqual(old, new, command)


class Method(unittest.TestCase):
    def test_only_additions_pass(self):
        def lost(status, value):
            return release.Outcome(0, [{"a": [{"b": 1}]}], "").lost_in(release.Outcome(status, [value], ""))

        self.assertEqual(lost(0, {"a": [{"b": 2.5, "c": None}], "d": ""}), [])
        self.assertEqual(lost(0, {"a": [{"c": 1}]}), ["[].a[].b: number"])
        self.assertEqual(lost(0, {"a": [{"b": "1"}]}), ["[].a[].b: number"])
        self.assertEqual(lost(1, {"a": [{"b": 1}]}), ["status 0, now 1"])

    def test_the_runner_says_when_it_has_no_history(self):
        copy = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree("selftests", copy / "selftests")
        (copy / "Makefile").write_text("all test-tools:\n")
        (copy / "selftests/host/other_test.sh").write_text("#!/bin/sh\necho 1..1; echo ok 1\n")
        (copy / "selftests/host/other_test.sh").chmod(0o755)

        def run(*tests):
            done = subprocess.run([copy / "selftests/run", *tests], capture_output=True, text=True)
            return done.returncode, "Not run: host/release_test.py, since this copy lacks" in done.stdout

        self.assertEqual(run("host/release", "other"), (0, True))
        self.assertEqual(run("host/release"), (1, True))
        (copy / ".git").write_text("a repository that git cannot read")
        self.assertEqual(run("host/release", "other"), (1, False))
        (copy / ".git").unlink()
        subprocess.run(["git", "init", "--quiet", copy], check=True)
        self.assertEqual(run("host/release", "other"), (0, True))


tap.main()
