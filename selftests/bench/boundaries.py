#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What many small boundaries cost: kernel memory for each, and the time to change one of them.

Run as root from the top of the checkout, on a machine where paddock is not loaded. It loads and unloads paddock.
"""

import sys
import tempfile
import time
from pathlib import Path

import calls
import scene

FEW, MANY = 10, 1000
CHANGES = 5
PINS = Path("/sys/fs/bpf/paddock")


def small_boundary(number: int, version: int, port: int = 5432) -> str:
    """A service with `base`, every guard and seven rules of its own."""
    name = f"app-{number}"
    return (f"version: {version}\nboundary: {name}\nselect: {{cgroups: /{scene.CGROUPS.name}/{name}}}\n"
            f"include: base\nallow:\n  execute: /usr/bin/{name}\n  read: [/etc/{name}/**, /srv/{name}/**]\n"
            f"  write: [/var/lib/{name}/**, /var/log/{name}/**]\n  listen: tcp {10000 + number}\n"
            f"  connect: tcp 10.0.0.5 {port}\n")


def load(directory: Path, count: int) -> None:
    for number in range(count):
        (directory / f"{number}.yaml").write_text(small_boundary(number, 2))
    calls.run(calls.PADDOCK, "apply", directory)


def change_one(directory: Path) -> int:
    """Microseconds, or thousands of instructions under -icount."""
    times = []
    for port in range(1, CHANGES + 1):
        (directory / "0.yaml").write_text(small_boundary(0, 2, port))
        start = time.monotonic_ns()
        calls.run(calls.PADDOCK, "apply", directory / "0.yaml")
        times.append(time.monotonic_ns() - start)
    return min(times) // 1000


def main() -> None:
    if PINS.exists():
        sys.exit("paddock is loaded here, and the benchmark would unload it")
    changes, memory = [], []
    with tempfile.TemporaryDirectory() as directory:
        try:
            for count in FEW, MANY:
                load(Path(directory), count)
                changes.append(change_one(Path(directory)))
                memory.append(calls.kernel_memory())
        finally:
            calls.run(calls.PADDOCK, "unload")
    print(f"\nEach further small boundary: {(memory[1] - memory[0]) / (MANY - FEW):.1f} KiB")
    print(f"Changing one small boundary: {changes[0] / 1000:.0f} ms among {FEW:,}, "
          f"and {changes[1] / 1000:.0f} ms among {MANY:,}")


if __name__ == "__main__":
    main()
