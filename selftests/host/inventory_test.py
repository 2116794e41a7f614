#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The threat model's inventory has every map of the built programs, and every place where state is kept."""

import ctypes
import re
import unittest
from pathlib import Path

import tap

INVENTORY = Path("docs/threat-model.md").read_text().partition("## What instances share")[2].partition("\n## ")[0]


def built_maps():
    """Opening an object only parses it."""
    libbpf = ctypes.CDLL("libbpf.so.1")
    libbpf.bpf_object__open.restype = libbpf.bpf_object__next_map.restype = ctypes.c_void_p
    libbpf.bpf_map__name.restype = ctypes.c_char_p
    programs, current = ctypes.c_void_p(libbpf.bpf_object__open(b"build/paddock.bpf.o")), None
    assert programs, "cannot open the built programs"
    while current := ctypes.c_void_p(libbpf.bpf_object__next_map(programs, current)):
        yield libbpf.bpf_map__name(current).decode()
    libbpf.bpf_object__close(programs)


class Inventory(unittest.TestCase):
    def test_maps(self):
        table = INVENTORY.partition("### Maps")[2].partition("###")[0]
        listed = [name for cell in re.findall(r"^\| (`.*?) \|", table, re.M) for name in re.findall(r"`(.*?)`", cell)]
        # Constants get a section of their own, which nothing can write.
        self.assertEqual(sorted(listed), sorted(name for name in built_maps() if ".rodata" not in name))

    def test_files_in_the_state_directory(self):
        sources = "".join(path.read_text() for path in Path("userspace").glob("*/*.[ch]"))
        # Credentials are mounted only inside each job.
        names = set(re.findall(r'#define \w+ PD_STATE_DIRECTORY "(/[^"]+)"', sources)) - {"/credentials"}
        self.assertIn("/containers", names)
        self.assertEqual([name for name in sorted(names) if f"`/run/paddock{name}`" not in INVENTORY], [])


tap.main()
