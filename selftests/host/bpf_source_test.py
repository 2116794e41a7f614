#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Rules for the BPF programs that neither the compiler nor the verifier enforces."""

import re
import unittest
from pathlib import Path

import tap


class Source(unittest.TestCase):
    def test_only_pd_inode_of_loads_d_inode(self):
        """Some verifiers take the field never to be NULL, and remove a plain test of it."""
        loads = []
        for path in sorted(Path("bpf-lsm").rglob("*.[ch]")):
            text = path.read_text()
            for load in re.finditer(r"->\s*d_inode\b", text):
                functions = re.findall(r"(?m)^\w[^(\n]*?(\w+)\(", text[:load.start()])
                loads.append((str(path), *functions[-1:]))
        self.assertEqual(loads, [("bpf-lsm/base/kernel.h", "pd_inode_of")])

    def test_the_object_holds_no_source_lines(self):
        """The kernel would keep a table of them for each program, some megabytes in all."""
        lines = [line for line in Path("bpf-lsm/hooks/opens.h").read_bytes().splitlines() if len(line) > 40]
        built, shipped = Path("build/paddock.debug.bpf.o").read_bytes(), Path("build/paddock.bpf.o").read_bytes()
        self.assertTrue([line for line in lines if line in built])
        self.assertEqual([line for line in lines if line in shipped], [])


tap.main()
