#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The kernels and Debian releases that guests can have. As a program, it prints the kernels' names."""

import argparse
import platform
from pathlib import Path

_LINES = Path(__file__).with_name("kernels.list").read_text().splitlines()
# For each kernel, the release whose archive has it.
KERNELS = {name: int(debian) for name, debian in (line.split() for line in _LINES if not line.startswith("#"))}
# Each of these is for one test of selftests/ports/.
PORT_KERNELS = ("arm64", "clang")
DEFAULT_KERNEL = "6.12"
# What `make test` and `make soak` run on.
USUAL_KERNELS = ("6.1", "newest")
# Debian's testing has no number.
HOST_DEBIAN = 12 if platform.freedesktop_os_release().get("VERSION_ID") == "12" else 13
# A program built here needs a C library at least as new as this machine's.
DEBIANS = range(HOST_DEBIAN, max(KERNELS.values()) + 1)


def debian_for(kernel: str) -> int:
    """The release whose programs the tests run on `kernel`."""
    return max(KERNELS[kernel], HOST_DEBIAN)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--usual", action="store_true", help="only those of `make test`")
    print(*(USUAL_KERNELS if parser.parse_args().usual else KERNELS))
