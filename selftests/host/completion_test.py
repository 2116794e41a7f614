#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The man page, the manual's synopses and both completions have the program's commands, options and verbs."""

import re
import subprocess
from pathlib import Path

import tap
from boundary_files import Case

OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
COMPLETE = """. build/completion/paddock.bash
COMP_WORDS=(paddock "$@") COMP_CWORD=$#
_paddock
printf '%s\\n' "${COMPREPLY[@]}"
"""


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def bash_offers(*words):
    return set(output("bash", "-c", COMPLETE, "bash", *words).split())


COMMANDS = {
    name: set(re.findall(r"^  (?:-\w,|   ) (--[a-z-]+)", output("build/paddock", name, "--help"), re.M))
    for name in re.findall(r"^  ([a-z-]+) ", output("build/paddock", "--help"), re.M)
}


class Completion(Case):
    maxDiff = None

    def test_help_was_understood(self):
        self.assertLessEqual({"--dry-run", "--prune"}, COMMANDS["apply"])

    def test_man_page(self):
        page = Path("docs/man/paddock.8").read_text().replace(r"\-", "-").split(".SH EXIT")[0]
        parts = re.split(r"^\.TP\n\\fB([a-z-]+)\\fR", page, flags=re.M)
        entries = [re.sub(r"\.SS .*|\\f.", " ", text, flags=re.S) for text in parts[2::2]]
        self.assertEqual({name: set(OPTION.findall(text)) for name, text in zip(parts[1::2], entries)}, COMMANDS)

    def test_synopses_in_the_manual(self):
        blocks = re.findall(r"^```\n(paddock .*?)^```", Path("docs/commands.md").read_text(), re.M | re.S)
        shown = {}
        for name, rest in re.findall(r"^paddock ([a-z-]+)(.*(?:\n .*)*)", "".join(blocks), re.M):
            shown.setdefault(name, set()).update(OPTION.findall(rest))
        self.assertLessEqual({"apply", "status", "run"}, set(shown))
        self.assertEqual(shown, {name: COMMANDS.get(name) for name in shown})

    def test_every_verb_is_offered(self):
        verbs = set(re.search("the choices are: (.*)", self.check("allow: {zzzzzz: 1}").stderr)[1].split(", "))
        self.assertIn("listen", verbs)
        self.assertEqual(bash_offers("explain", "a.yaml", ""), verbs)
        zsh = re.search(r"local verbs='(.*)'", Path("build/completion/_paddock").read_text())
        self.assertEqual(set(zsh[1].split()), verbs)

    def test_bash(self):
        self.assertEqual({name: bash_offers(name, "--") - {"--help"} for name in bash_offers("")}, COMMANDS)

    def test_bash_knows_what_each_place_takes(self):
        self.assertEqual(bash_offers("explain", "a.yaml", "li"), {"listen"})
        self.assertEqual(bash_offers("explain", "--pid", "1", "li"), {"listen"})
        self.assertEqual(bash_offers("report", "--format", "=", "m"), {"markdown"})
        self.assertEqual(bash_offers("help", "dr"), {"drill"})
        self.assertIn("sleep", bash_offers("learn", "--", "slee"))

    def test_zsh(self):
        script = Path("build/completion/_paddock").read_text()
        shared = dict(re.findall(r"(\w+)='(--[a-z-]+)", script))
        cases = dict(re.findall(r"^\t([a-z-]+)\) specs=(.*?);;", script, re.M | re.S))
        offered = {
            name: set(OPTION.findall(re.sub(r"\$(\w+)", lambda word: shared.get(word[1], ""), cases.get(name, ""))))
            for name in re.findall(r"^\t\t'([a-z-]+):[a-z ,]+'$", script, re.M)
        }
        self.assertEqual(offered, COMMANDS)


tap.main()
