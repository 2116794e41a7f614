#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The man page and both completions have exactly the commands and options that --help lists."""

import re
import subprocess
import unittest
from pathlib import Path

import tap

OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
COMPLETE = """. packaging/completion/paddock.bash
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


class Completion(unittest.TestCase):
    maxDiff = None

    def test_help_was_understood(self):
        self.assertLessEqual({"--dry-run", "--prune"}, COMMANDS["apply"])

    def test_man_page(self):
        page = Path("docs/man/paddock.8").read_text().replace(r"\-", "-").split(".SH EXIT")[0]
        parts = re.split(r"^\.TP\n\\fB([a-z-]+)\\fR", page, flags=re.M)
        entries = [re.sub(r"\.SS .*|\\f.", " ", text, flags=re.S) for text in parts[2::2]]
        self.assertEqual({name: set(OPTION.findall(text)) for name, text in zip(parts[1::2], entries)}, COMMANDS)

    def test_bash(self):
        self.assertEqual({name: bash_offers(name, "--") - {"--help"} for name in bash_offers("")}, COMMANDS)

    def test_bash_knows_what_each_place_takes(self):
        self.assertEqual(bash_offers("explain", "a.yaml", "li"), {"listen"})
        self.assertEqual(bash_offers("explain", "--pid", "1", "li"), {"listen"})
        self.assertEqual(bash_offers("report", "--format", "=", "m"), {"markdown"})
        self.assertEqual(bash_offers("help", "dr"), {"drill"})
        self.assertIn("sleep", bash_offers("learn", "--", "slee"))

    def test_zsh(self):
        script = Path("packaging/completion/_paddock").read_text()
        shared = dict(re.findall(r"(\w+)='(--[a-z-]+)", script))
        cases = dict(re.findall(r"^\t([a-z-]+)\) specs=(.*?);;", script, re.M | re.S))
        offered = {
            name: set(OPTION.findall(re.sub(r"\$(\w+)", lambda word: shared.get(word[1], ""), cases.get(name, ""))))
            for name in re.findall(r"^\t\t'([a-z-]+):[a-z ,]+'$", script, re.M)
        }
        self.assertEqual(offered, COMMANDS)


tap.main()
