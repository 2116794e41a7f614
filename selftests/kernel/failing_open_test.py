#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""With a damaged index the kernel cannot tell who is confined. It then allows, counts, and caches nothing."""

import contextlib
import ctypes
import os
import struct

import tap
from live_policy import PINS, LiveCase, can_read, libbpf, status_json

LINE = 64
ARRAY, IMAGE_FLAGS = 2, 0x1000 | 0x400 | 0x80
FAILED_OPEN = slice(40, 56)
FIXED_LINES = 3


def key(number):
    return ctypes.byref(ctypes.c_uint32(number))


def checked(result):
    if result < 0:
        raise OSError(-result, os.strerror(-result))
    return result


def element(fd, index, size=LINE):
    value = ctypes.create_string_buffer(size)
    checked(libbpf.bpf_map_lookup_elem(fd, key(index), value))
    return value.raw


class FailingOpen(LiveCase):
    def setUp(self):
        super().setUp()
        self.apply()
        self.control, self.tables = self.pinned("control"), self.pinned("tables")
        self.addCleanup(self.clear_counts)

    def kept(self, fd):
        self.addCleanup(os.close, checked(fd))
        return fd

    def pinned(self, name):
        return self.kept(libbpf.bpf_obj_get(bytes(PINS / "maps" / name)))

    def clear_counts(self):
        control = bytearray(element(self.control, 0))
        control[FAILED_OPEN] = bytes(16)
        checked(libbpf.bpf_map_update_elem(self.control, key(0), bytes(control), 0))

    @contextlib.contextmanager
    def image_cut_short(self, index_lines):
        slot = element(self.control, 0)[0] & 1
        whole = self.kept(libbpf.bpf_map_get_fd_by_id(*struct.unpack("I", element(self.tables, slot, 4))))
        lines = struct.unpack_from("4I", element(whole, 0))[3] + index_lines
        options = struct.pack("Q10I", 48, 0, 0, 0, 0, 0, IMAGE_FLAGS, 0, 0, 0, 0)
        damaged = self.kept(libbpf.bpf_map_create(ARRAY, b"damaged", 4, LINE, lines, options))
        for line in range(lines):
            checked(libbpf.bpf_map_update_elem(damaged, key(line), element(whole, line), 0))
        checked(libbpf.bpf_map_update_elem(self.tables, key(slot), key(damaged), 0))
        try:
            yield
        finally:
            checked(libbpf.bpf_map_update_elem(self.tables, key(slot), key(whole), 0))

    def assert_counted(self, index_lines, cause, other):
        self.assertEqual(status_json()["failed_open"], {cause: 0, other: 0})
        with self.image_cut_short(index_lines):
            self.assertTrue(can_read(self.inside, self.denied))
        self.assert_confined()
        status = status_json(1)
        self.assertGreater(status["failed_open"][cause], 0)
        self.assertEqual(status["failed_open"][other], 0)
        self.assertRegex(" ".join(status["problems"]), "allowed without a verdict")

    def test_an_unreadable_index(self):
        self.assert_counted(0, "unreadable_index", "unreadable_selectors")

    def test_unreadable_selectors(self):
        self.assert_counted(FIXED_LINES, "unreadable_selectors", "unreadable_index")


tap.main()
