#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Rules for the BPF programs' source that neither the compiler nor the verifier enforces."""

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
        self.assertEqual(loads, [("bpf-lsm/core/files.h", "pd_inode_of")])


tap.main()
