# SPDX-License-Identifier: GPL-2.0-only
"""The two ways to start sooner: KVM where it works, and elsewhere a saved machine."""

import hashlib
import os
import shlex
import shutil
import time
from dataclasses import replace
from pathlib import Path

import cache
import console
from machine import KVM, PC, Disks, GuestError, Hardware, Machine, command_line

PROBE_SECONDS = 8
BOOT_SECONDS = 300


def kvm_works(hardware: Hardware, disks: Disks, log: Path) -> bool:
    """Nested virtualisation can offer /dev/kvm and yet hang every guest, so only a boot is proof."""

    def probe(answer: Path) -> None:
        try:
            with Machine(replace(hardware, accelerator=KVM, append=""), disks, log, PROBE_SECONDS) as machine:
                machine.wait_until_ready()
            answer.write_text("yes")
        except GuestError:
            answer.write_text("no")

    if hardware.board != PC or not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    return cache.cached(cache.directory() / f"kvm-{os.uname().release}", probe).read_text() == "yes"


def saved_state(hardware: Hardware, disks: Disks, log: Path) -> Path:
    """The memory and devices of a machine that has booted but not yet mounted a disk."""

    def save(state: Path) -> None:
        with Machine(hardware, disks, log, BOOT_SECONDS) as machine:
            machine.wait_until_ready()
            machine.ask("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
            machine.ask("migrate", uri=f"exec:cat >{shlex.quote(str(state))}")
            while (status := machine.ask("query-migrate")["status"]) != "completed":
                if status == "failed":
                    raise GuestError("the booted guest could not be saved")
                time.sleep(0.05)
        # Later guests will not see this part of the kernel's log.
        console.check(log)

    nowhere = Path("/")
    line = command_line(hardware, Disks(nowhere, nowhere), nowhere, {})
    emulator = os.stat(shutil.which(line[0]) or line[0])
    key = hashlib.sha256(repr((line, emulator.st_size, emulator.st_mtime)).encode()).hexdigest()[:12]
    return cache.cached(cache.directory() / f"state-{key}", save)
