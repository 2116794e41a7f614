#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The programs for arm64 fit the verifier's stack. They need more than x86-64's, and only the ports load them."""

import itertools
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import tap

STACK_BYTES, MOST_FRAMES = 512, 8
# Before 6.9 the verifier rounds each frame up to this, even an empty one.
FRAME_UNIT = 32
TEST_PACKAGES = Path("scripts/packages/test.list")
VARIANTS = re.search(r"(?m)^VARIANTS := (.*)", Path("Makefile").read_text())[1].split()
# The list names a second compiler for each release of Debian.
COMPILERS = {Path(path).resolve() for name in ["clang", *re.findall(r"(?m)^clang-\d+", TEST_PACKAGES.read_text())]
             if (path := shutil.which(name))}


def assembly(compiler, variant):
    with tempfile.TemporaryDirectory() as build:
        target = Path(build, f"{variant}.debug.bpf.o")
        subprocess.run(["make", "--silent", f"BUILD={build}", "PROCESSOR=arm64", "SOURCE_LINES=1",
                        f"CLANG={compiler} -S", target], check=True)
        return target.read_text()


def functions(text):
    """For each, the bytes of its frame, and the functions that it calls or gives to a loop."""
    code = re.sub(r"(?m)#.*|^\s*\.(loc|Ltmp).*", "", text)
    bodies = dict(re.findall(r"(?s)\.type\s+(\w+),@function(.*?)\.Lfunc_end", code))
    found = {}
    for name, body in bodies.items():
        offsets = re.findall(r"r10 - (\d+)", body) + re.findall(r"= r10\s+r\d \+= -(\d+)", body)
        units = -(-max(map(int, offsets), default=1) // FRAME_UNIT)
        callees = re.findall(r"call (\w+)", body) + re.findall(r"= (\w+) ll", body)
        found[name] = units * FRAME_UNIT, set(callees) & bodies.keys()
    return found


def chains(found, name):
    """Each chain of calls from the function, as its names and their frames."""
    frame, callees = found[name]
    rests = [rest for callee in callees for rest in chains(found, callee)]
    return [{name: frame, **rest} for rest in rests or [{}]]


def overflowing(text):
    found = functions(text)
    return [chain for name in found for chain in chains(found, name)
            if sum(chain.values()) > STACK_BYTES or len(chain) > MOST_FRAMES]


class Stack(unittest.TestCase):
    def test_every_variant_fits(self):
        self.assertTrue(COMPILERS)
        for compiler, variant in itertools.product(sorted(COMPILERS), VARIANTS):
            with self.subTest(compiler=compiler, variant=variant):
                text = assembly(compiler, variant)
                self.assertEqual(overflowing(text)[:1], [])
                # The deepest chains end in this loop's body, so a full frame there must be seen.
                grown = text.replace("pd_walk_turn:", f"pd_walk_turn:\nr1 = *(u8 *)(r10 - {STACK_BYTES // 2})")
                self.assertTrue([chain for chain in overflowing(grown) if "pd_file_open" in chain])


tap.main()
