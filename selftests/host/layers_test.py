#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""No file or folder of the product depends on itself through others, and no file of hooks includes another."""

import graphlib
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import tap

TOPS = ("bpf-lsm", "policy-compiler", "userspace")
HOOKS = Path("bpf-lsm/hooks")


def sources(root):
    return sorted(path.relative_to(root) for top in TOPS for path in (root / top).rglob("*.[ch]"))


def includes(root):
    """Each use is a user, what it uses, and a sentence that says how."""
    known = set(sources(root))
    for path in sorted(known):
        for name in re.findall(r'(?m)^\s*#\s*include\s*["<](.+?)[">]', (root / path).read_text()):
            beside = (root / path.parent / name).resolve()
            for header in known & {Path(name), *([beside.relative_to(root)] if beside.is_relative_to(root) else [])}:
                yield path, header, f"{path} includes {header}"


def calls(root):
    """The BPF programs are each one translation unit, so includes say all about them."""
    objects = {str(root / "build/objects" / path.with_suffix(".o")): path
               for path in sources(root) if path.suffix == ".c" and path.parts[0] != "bpf-lsm"}
    command = ["nm", "--portability", "--print-file-name", "--extern-only", *objects]
    listing = subprocess.check_output(command, text=True)
    symbols = [(objects[name], symbol, kind) for name, symbol, kind in re.findall(r"(?m)^(.*): (\S+) (\w)", listing)]
    homes = {symbol: path for path, symbol, kind in symbols if kind != "U"}
    for path, symbol, kind in symbols:
        if kind == "U" and symbol in homes:
            yield path, homes[symbol], f"{path} uses {symbol} of {homes[symbol]}"


def cycle(uses, node_of):
    """The uses that make one cycle, or none."""
    graph = {}
    for user, used, how in uses:
        if node_of(user) != node_of(used):
            graph.setdefault(node_of(user), {}).setdefault(node_of(used), how)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        nodes = error.args[1][::-1]
        return [graph[user][used] for user, used in zip(nodes, nodes[1:])]
    return []


def file_cycle(uses):
    return cycle(uses, lambda path: path.with_suffix(""))


def folder_cycle(uses):
    """A program's main file, which nothing uses, stands above all folders, wherever it is kept."""
    used = {path.with_suffix("") for _, path, _ in uses}
    return cycle(uses, lambda path: path.parent if path.with_suffix("") in used else path)


def hooks_in_hooks(uses):
    return [how for user, used, how in uses if user.is_relative_to(HOOKS) and used.is_relative_to(HOOKS)]


class Product(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.uses = [*includes(Path.cwd()), *calls(Path.cwd())]

    def assert_none(self, found):
        if found:
            self.fail("\n".join(["", *found]))

    def test_every_part_was_read(self):
        self.assertEqual({user.parts[0] for user, _, _ in self.uses}, set(TOPS))
        self.assertTrue(any(used.is_relative_to(HOOKS) for _, used, _ in self.uses))

    def test_no_cycle_among_files(self):
        self.assert_none(file_cycle(self.uses))

    def test_no_cycle_among_folders(self):
        self.assert_none(folder_cycle(self.uses))

    def test_hooks_do_not_include_one_another(self):
        self.assert_none(hooks_in_hooks(self.uses))


class Faults(unittest.TestCase):
    def uses_of(self, files):
        root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        for name, text in {"userspace/main.c": "int main;", **files}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        for path in sources(root):
            if path.suffix == ".c":
                built = root / "build/objects" / path.with_suffix(".o")
                built.parent.mkdir(parents=True, exist_ok=True)
                subprocess.run(["cc", "-I.", "-c", "-o", built, path], cwd=root, check=True)
        return [*includes(root), *calls(root)]

    def test_a_call_back_up_is_named(self):
        uses = self.uses_of({"userspace/high.c": '#include "userspace/low.h"\nint high;', "userspace/low.h": "",
                             "userspace/low.c": "extern int high; int *low = &high;"})
        self.assertCountEqual(file_cycle(uses), ["userspace/high.c includes userspace/low.h",
                                                 "userspace/low.c uses high of userspace/high.c"])

    def test_folders_that_need_each_other_are_named(self):
        uses = self.uses_of({"userspace/main.c": '#include "userspace/a/top.h"\nint main;',
                             "userspace/a/top.h": '#include "userspace/b/middle.h"',
                             "userspace/b/middle.h": '#include "../a/bottom.h"', "userspace/a/bottom.h": ""})
        self.assertEqual(file_cycle(uses), [])
        self.assertCountEqual(folder_cycle(uses), ["userspace/a/top.h includes userspace/b/middle.h",
                                                   "userspace/b/middle.h includes userspace/a/bottom.h"])

    def test_a_hook_in_a_hook_is_named(self):
        uses = self.uses_of({"bpf-lsm/hooks/a.h": '#include "b.h"', "bpf-lsm/hooks/b.h": ""})
        self.assertEqual(hooks_in_hooks(uses), ["bpf-lsm/hooks/a.h includes bpf-lsm/hooks/b.h"])


tap.main()
