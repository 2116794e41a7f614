# SPDX-License-Identifier: GPL-2.0-only
"""The pools that the kernel divides among tenants."""

import ctypes
import fcntl
import os
import subprocess
from pathlib import Path

from live_policy import PINS, entries, errno_in, libbpf, wait_for

NOTES, AUDIT_NOTES, ACCOUNTS = range(3)
POOLS = {NOTES: 14336, AUDIT_NOTES: 2048, ACCOUNTS: 16384}
LOG_SIZE = 2048


def own_signals() -> None:
    fcntl.fcntl(os.eventfd(0), fcntl.F_SETOWN, os.getpid())


def add_to_total(holding: int, amount: int) -> None:
    """As if other tenants had taken that many. It overwrites any charge or refund that is made meanwhile."""
    fd, all_tenants = libbpf.bpf_obj_get(bytes(PINS / "maps/shares")), ctypes.byref(ctypes.c_uint64(0))
    held = (ctypes.c_uint32 * 1024)()
    assert not libbpf.bpf_map_lookup_elem(fd, all_tenants, held)
    held[holding] += amount
    # A map that was starved of memory gets more only after an attempt has failed.
    wait_for(lambda: not libbpf.bpf_map_update_elem(fd, all_tenants, held, 0), "room in the map of shares")
    os.close(fd)


def remove_semaphores(notes_before: int) -> None:
    """Waits for their refunds, since the kernel frees them only after a grace period."""
    subprocess.run(["ipcrm", "--all=sem"], check=True)
    wait_for(lambda: entries("ipc_owners") <= notes_before, "the semaphores to be freed")


def empty_log() -> None:
    """The records of earlier tests' many small tenants are protected, and would leave little room."""
    fd, zeroes = libbpf.bpf_obj_get(bytes(PINS / "maps/events")), ctypes.create_string_buffer(4096)
    for slot in range(LOG_SIZE):
        assert not libbpf.bpf_map_update_elem(fd, ctypes.byref(ctypes.c_uint32(slot)), zeroes, 0)
    os.close(fd)


def sweep_closed_files(confined: Path) -> None:
    """While there are few notes, the kernel looks for those of closed files only when room is short."""
    def own_several() -> None:
        # One may get the address of a closed file, and with it that file's note.
        for _ in range(POOLS[NOTES]):
            own_signals()

    add_to_total(NOTES, POOLS[NOTES])
    errno_in(confined, own_several)
    add_to_total(NOTES, -POOLS[NOTES])
