# SPDX-License-Identifier: GPL-2.0-only
"""The host's side of a guest that runs serve.py."""

import base64
import contextlib
import json
import secrets
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

LIFETIME_SECONDS = 6 * 3600
# Emulated, and on a busy host, loading paddock takes many minutes. A request or a boot may include that.
LOADING_SECONDS = 1800


class GuestDied(Exception):
    pass


class Guest:
    """All its state is in files, so that a later run can take over a guest that was kept."""

    def __init__(self, directory: Path, name: str, options: Sequence[str | Path], links: Sequence[str]) -> None:
        self.name, self.options, self.links = name, options, links
        self.socket, self.disk, self.lock, self.log = (directory / f"{name}.{kind}"
                                                       for kind in ("socket", "disk", "lock", "log"))
        self.process: subprocess.Popen[bytes] | None = None
        self.channel: socket.socket | None = None
        self.received = b""

    def __repr__(self) -> str:
        return self.name

    def boot(self) -> None:
        # On the wall clock, a busy host makes the cluster miss its own time limits. This clock counts instructions.
        command = ["flock", "--no-fork", self.lock, "selftests/guest/boot", "--systemd", "--icount", "--cpus=1",
                   f"--timeout={LIFETIME_SECONDS}", "--keep-disk", self.disk, "--listen", self.socket, *self.options,
                   "--", "env", "PYTHONPATH=selftests/lib", "selftests/kubernetes/serve.py", self.socket.name,
                   *self.links]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            start_new_session=True)
        while not self.socket.exists():
            if self.process.poll() is not None:
                raise self.died()
            time.sleep(0.5)

    def wait_until_up(self) -> None:
        """What is sent before the guest has opened its port is lost."""
        for _ in range(LOADING_SECONDS // 3):
            with contextlib.suppress(TimeoutError):
                return self.ask("ping", seconds=3)
        raise self.died()

    def power_off(self) -> None:
        """Stops no service, but writes out the disk. Fails if the kernel has logged a warning."""
        self.send("power_off").close()
        self.channel, self.received = None, b""
        subprocess.run(["flock", self.lock, "true"], check=True)
        if self.process and self.process.wait():
            raise self.died()

    def kill(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()

    def died(self) -> GuestDied:
        return GuestDied(f"the guest {self.name} failed:\n{self.log.read_text(errors='replace')}")

    def send(self, name: str, *arguments: Any, serial: str = "") -> socket.socket:
        try:
            if not self.channel:
                self.channel = socket.socket(socket.AF_UNIX)
                self.channel.connect(str(self.socket))
            self.channel.settimeout(LOADING_SECONDS)
            self.channel.sendall(f"\n{json.dumps([serial, name, arguments])}\n".encode())
        except OSError as error:
            raise self.died() from error
        return self.channel

    def ask(self, name: str, *arguments: Any, seconds: float = LOADING_SECONDS) -> Any:
        serial = secrets.token_hex(8)
        channel = self.send(name, *arguments, serial=serial)
        channel.settimeout(seconds)
        while True:
            while b"\n" not in self.received:
                if not (data := channel.recv(1 << 20)):
                    raise self.died()
                self.received += data
            line, self.received = self.received.split(b"\n", 1)
            # Any other line answers a request that was given up.
            if serial.encode() in line:
                reply = json.loads(line)
                if "error" in reply:
                    raise OSError(f"{self.name}: {reply['error']}")
                return reply["result"]

    def attempt(self, script: str) -> tuple[int, str]:
        status, output = self.ask("shell", script)
        return status, output

    def run(self, script: str) -> str:
        status, output = self.attempt(script)
        if status:
            raise AssertionError(f"{self.name}: status {status} from: {script}\n{output}")
        return output

    def read(self, pattern: str) -> list[str]:
        return self.ask("read", pattern)

    def write(self, path: str, content: str | bytes) -> None:
        self.ask("write", path, base64.b64encode(content.encode() if isinstance(content, str) else content).decode())
