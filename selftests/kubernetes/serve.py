#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Usage: serve.py PORT [LINK...]

The command of each guest of the cluster. It answers the host's requests on the virtio-serial port PORT, and
carries the IP packets of a TUN device over each port LINK.
"""

import base64
import binascii
import contextlib
import fcntl
import glob
import http.client
import json
import os
import ssl
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tap

TUNSETIFF = 0x400454CA
IFF_TUN, IFF_NO_PI = 0x1, 0x1000


class Port:
    """Carries lines. So a reader finds its place again when bytes are lost because the other end restarts."""

    def __init__(self, name: str) -> None:
        device, = (path.parent.name for path in Path("/sys/class/virtio-ports").glob("*/name")
                   if path.read_text().strip() == name)
        fd = os.open(f"/dev/{device}", os.O_RDWR)
        self.reader, self.writer = open(fd, "rb", 1 << 16), open(fd, "wb", closefd=False)

    def __iter__(self) -> Iterator[bytes]:
        while True:
            yield from self.reader
            # A port that nobody is connected to reads as empty.
            time.sleep(0.5)

    def send(self, line: bytes) -> None:
        self.writer.write(line + b"\n")
        self.writer.flush()


def start_link(name: str) -> None:
    port, tun = Port(name), os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI))

    def send() -> None:
        while True:
            port.send(base64.b64encode(os.read(tun, 1 << 16)))

    def receive() -> None:
        for line in port:
            with contextlib.suppress(binascii.Error, OSError):
                os.write(tun, base64.b64decode(line))

    for direction in send, receive:
        threading.Thread(target=direction, daemon=True).start()


class Requests:
    # Kept open, since a handshake is dear under emulation.
    connection: http.client.HTTPSConnection | None = None

    def ping(self) -> None:
        pass

    def shell(self, script: str) -> tuple[int, str]:
        done = subprocess.run(["sh", "-ec", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return done.returncode, done.stdout.decode(errors="replace")

    def read(self, pattern: str) -> list[str]:
        return [Path(path).read_text(errors="replace") for path in sorted(glob.glob(pattern))]

    def write(self, path: str, content: str) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(base64.b64decode(content))

    def https(self, authority: str, method: str, path: str, body: str | None,
              headers: dict[str, str]) -> tuple[int, str]:
        connection = self.connection or http.client.HTTPSConnection(
            "127.0.0.1", context=ssl.create_default_context(cafile=authority), timeout=120)
        self.connection = None
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        text = reply.read().decode()
        self.connection = connection
        return reply.status, text


def serve(port: Port) -> None:
    requests = Requests()
    for line in port:
        try:
            serial, name, arguments = json.loads(line)
        except ValueError:
            continue
        if name == "power_off":
            return
        reply: dict[str, Any] = {"serial": serial}
        try:
            reply["result"] = getattr(requests, name)(*arguments)
        except (OSError, http.client.HTTPException) as error:
            reply["error"] = repr(error)
        port.send(json.dumps(reply).encode())


tap.require_guest()
subprocess.run(["modprobe", "tun"], check=True)
for link in sys.argv[2:]:
    start_link(link)
serve(Port(sys.argv[1]))
