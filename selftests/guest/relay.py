# SPDX-License-Identifier: GPL-2.0-only
"""Copies the command's output from the guest, up to the marker that run-command puts at its end."""

import select
import sys
from typing import BinaryIO

from machine import Machine


class Stream:
    def __init__(self, output: BinaryIO, marker: str) -> None:
        self.output = output
        self.marker = f"\0{marker} ".encode()
        self.held = b""
        self.status: int | None = None

    def feed(self, data: bytes) -> None:
        data = self.held + data
        cut = data.find(self.marker)
        if cut < 0:
            # Hold back only what may be the first part of the marker.
            cut = data.rfind(b"\0")
            if cut < 0 or not self.marker.startswith(data[cut:]):
                cut = len(data)
        self.output.write(data[:cut])
        self.output.flush()
        self.held = data[cut:]
        if b"\n" in self.held:
            self.status = int(self.held[len(self.marker):self.held.index(b"\n")])


def relay(machine: Machine, marker: str) -> int:
    """Returns the command's exit status."""
    streams = {"stdout": Stream(sys.stdout.buffer, marker), "stderr": Stream(sys.stderr.buffer, marker)}
    while True:
        waiting = {machine.channels[name]: name for name, stream in streams.items() if stream.status is None}
        if not waiting and streams["stdout"].status is not None:
            return streams["stdout"].status
        for channel in select.select(list(waiting), [], [], machine.time_left())[0]:
            streams[waiting[channel]].feed(machine.receive(waiting[channel], 1 << 16))
