# SPDX-License-Identifier: GPL-2.0-only
"""One QEMU process, and the channels to it."""

import ctypes
import json
import re
import shlex
import signal
import socket
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PR_SET_PDEATHSIG = 1
CHANNELS = ("monitor", "control", "stdout", "stderr")

# With thread=multi, QEMU 7.2 crashes a guest that patches its own code, as attaching a program does.
TCG = ("-accel", "tcg,thread=single", "-cpu", "qemu64,+sse4.2,+ssse3,+sse4.1,+popcnt")
ICOUNT = (*TCG, "-icount", "shift=0")
KVM = ("-accel", "kvm", "-cpu", "host")
# It runs 32-bit programs too, and has no pointer authentication, which is slow to emulate.
TCG_ARM64 = ("-accel", "tcg,thread=single", "-cpu", "neoverse-n1")

KERNEL_ARGUMENTS = (
    # Warnings and worse reach the console, and a crash ends QEMU.
    "loglevel=5 oops=panic panic=-1 "
    # Emulated processors take turns, so only preemption uncovers races.
    "preempt=full "
    # Work that a throwaway machine can do without.
    "mitigations=off nokaslr cryptomgr.notests no_timer_check tsc=reliable nowatchdog noresume "
    "init_on_alloc=0 transparent_hugepage=never rcupdate.rcu_expedited=1"
)


class GuestError(Exception):
    """The guest itself failed, whatever its command did."""


@dataclass(frozen=True)
class Board:
    architecture: str
    emulator: str
    machine: str
    console: str
    emulation: tuple[str, ...]


PC = Board("amd64", "qemu-system-x86_64", "pc,i8042=off,vmport=off,smm=off", "ttyS0", TCG)
ARM64 = Board("arm64", "qemu-system-aarch64", "virt", "ttyAMA0", TCG_ARM64)


@dataclass(frozen=True)
class Hardware:
    """All that decides the state of a machine up to the moment when it mounts its disks."""

    board: Board
    kernel: Path
    initramfs: Path
    accelerator: tuple[str, ...]
    cpus: int
    append: str


@dataclass(frozen=True)
class Disks:
    root: Path
    checkout: Path


@dataclass(frozen=True)
class Port:
    """A further virtio-serial port. It has the name of the unix socket at its other end."""

    socket: Path
    listens: bool


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def escaped(value: object) -> str:
    return str(value).replace(",", ",,")


def drive(name: str, path: Path, options: str) -> list[str]:
    return ["-drive", f"id={name},file={escaped(path)},if=none,cache=unsafe,{options}",
            "-device", f"virtio-blk-pci,drive={name},num-queues=1"]


def clock_rate(hardware: Hardware) -> str:
    """An emulated guest reads this machine's time stamp counter, and misjudges its rate if preempted at boot."""
    rate = re.search(r"^bogomips\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"tsc_early_khz={float(rate[1]) * 500:.0f}" if rate and hardware.accelerator == TCG else ""


def command_line(hardware: Hardware, disks: Disks, console: Path, fds: dict[str, int],
                 ports: Sequence[Port] = ()) -> list[str]:
    board = hardware.board
    line = [board.emulator, "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none",
            "-machine", board.machine, "-m", "2G", "-smp", str(hardware.cpus),
            *hardware.accelerator,
            "-kernel", str(hardware.kernel / "vmlinux"), "-initrd", str(hardware.initramfs),
            "-append", f"console={board.console} {KERNEL_ARGUMENTS} {clock_rate(hardware)} {hardware.append}",
            "-serial", f"file:{console}",
            *drive("root", disks.root, "format=qcow2"),
            *drive("modules", hardware.kernel / "modules.ext4", "format=raw,readonly=on"),
            *drive("checkout", disks.checkout, "format=raw"),
            "-device", f"virtio-serial-pci,max_ports={4 + len(ports)}"]
    for name, fd in fds.items():
        line += ["-chardev", f"socket,id={name},fd={fd}"]
        if name == "monitor":
            line += ["-mon", "chardev=monitor,mode=control"]
        else:
            line += ["-device", f"virtserialport,chardev={name},name={name}"]
    for number, port in enumerate(ports):
        role = ",server=on,wait=off" if port.listens else ""
        line += ["-chardev", f"socket,id=port{number},path={escaped(port.socket)}{role}",
                 "-device", f"virtserialport,chardev=port{number},name={escaped(port.socket.name)}"]
    return line


class Machine:
    """A running guest. Every wait ends in GuestError if the guest dies or the deadline passes."""

    def __init__(self, hardware: Hardware, disks: Disks, console: Path, timeout: float,
                 state: Path | None = None, ports: Sequence[Port] = ()) -> None:
        self.resumed = state is not None
        self.timeout = timeout
        self.deadline = time.monotonic() + timeout
        pairs = {name: socket.socketpair() for name in CHANNELS}
        self.channels = {name: ours for name, (ours, _) in pairs.items()}
        fds = {name: theirs.fileno() for name, (_, theirs) in pairs.items()}
        line = command_line(hardware, disks, console, fds, ports)
        if state:
            # QEMU 7.2 has no "file:", and later ones complain about a file in "fd:".
            line += ["-incoming", f"exec:cat {shlex.quote(str(state))}"]
        self.process = subprocess.Popen(line, stdin=subprocess.DEVNULL, pass_fds=list(fds.values()),
                                        preexec_fn=die_with_parent, start_new_session=True)
        for _, theirs in pairs.values():
            theirs.close()

    def __enter__(self) -> "Machine":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        for channel in self.channels.values():
            channel.close()

    def time_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise GuestError(f"the guest timed out after {self.timeout:g} s")
        return left

    def receive(self, name: str, size: int) -> bytes:
        while True:
            self.channels[name].settimeout(self.time_left())
            try:
                data = self.channels[name].recv(size)
            except TimeoutError:
                continue
            except ConnectionError:
                data = b""
            if not data:
                raise GuestError("the guest died")
            return data

    def read_line(self, name: str) -> str:
        line = b""
        while not line.endswith(b"\n"):
            line += self.receive(name, 1)
        return line.decode()

    def write_line(self, name: str, line: str) -> None:
        try:
            self.channels[name].sendall(f"{line}\n".encode())
        except ConnectionError as error:
            raise GuestError("the guest died") from error

    def ask(self, command: str, **arguments: object) -> Any:
        self.write_line("monitor", json.dumps({"execute": command, "arguments": arguments}))
        while True:
            reply = json.loads(self.read_line("monitor"))
            if "error" in reply:
                raise GuestError(f"QEMU refused {command}: {reply['error']['desc']}")
            if "return" in reply:
                return reply["return"]

    def wait_until_ready(self) -> None:
        """Returns when init-early is waiting for the host's word."""
        self.ask("qmp_capabilities")
        if not self.resumed:
            self.read_line("control")
        while not self.ask("query-status")["running"]:
            self.time_left()
            time.sleep(0.01)

    def power_off(self) -> None:
        """Lets QEMU write out its disks, which killing it would not."""
        self.write_line("monitor", json.dumps({"execute": "quit"}))
        self.process.wait()
