#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Writes the benchmark's figures into the manual, between `<!-- bench:NAME -->` and `<!-- /bench -->`."""

import argparse
import functools
import re
import sys
from pathlib import Path

PAGES = (Path("README.md"), Path("docs/performance.md"))
BLOCK = re.compile(r"(<!-- bench:(\S+) -->\n).*?(<!-- /bench -->)", re.S)
HEADLINE_KERNEL = "6.12"
HEADLINE_CASES = ("volume: open, 4 components", "volume: open, 10 components", "overlay root: open, 4 components",
                  "volume: create and unlink", "read, write and stat", "connect", "nginx request")
RIVALS = ("Paddock", "AppArmor", "Landlock")

Table = list[list[str]]


def find(pattern: str, log: Path) -> re.Match[str]:
    return re.search(pattern, log.read_text(), re.M) or sys.exit(f"{log} is incomplete: nothing matches {pattern}")


def read_table(log: Path, corner: str) -> Table:
    """The one whose first heading starts with `corner`."""
    heading, _, *rows = find(rf"^\| {corner}.*\n(?:\|.*\n)+", log)[0].splitlines()
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in (heading, *rows)]


def markdown(table: Table) -> str:
    heading, *rows = (f"| {' | '.join(row)} |\n" for row in table)
    return "".join([heading, "|---" + "|--:" * (len(table[0]) - 1) + "|\n", *rows])


def headline(calls: Table) -> Table:
    columns = [calls[0].index(f"{rival} adds") for rival in RIVALS]
    rows = {row[0]: row for row in calls[1:]}
    # The README has no room to say what a component is.
    return [["Case", *RIVALS], *([case.replace("components", "path components"), *(rows[case][i] for i in columns)]
                                 for case in HEADLINE_CASES)]


def kernel_blocks(log: Path, kernel: str) -> dict[str, str]:
    calls = read_table(log, "Nanoseconds")
    calls[0][0] = "Case"
    memory = find(r"^Kernel memory.*: ([\d,]+) KiB\. Machine code takes ([\d,]+) KiB", log)
    first = find(r"^The first apply took ([\d.]+) s", log)
    change = find(r"^Changing one boundary of the ([\d,]+): ([\d.]+) s, and (.*)", log)
    further = find(r"^Each further small boundary: ([\d.]+) KiB\n.*: (\d+) ms (among \S+) and (\d+) ms (.*)", log)
    # The name of a kernel need not be its version.
    linux = find(r"^Linux \d+\.\d+", log)[0]
    blocks = {
        f"calls-{kernel}": f"## {linux}\n\n{markdown(calls)}",
        # The guest's clock counts a nanosecond for each instruction.
        f"scale-{kernel}": f"On {linux}:\n\n{markdown(read_table(log, 'Paddock adds, with'))}\nChanging one boundary "
                           f"of the {change[1]} took {change[2]} billion instructions, and {change[3]}.\n",
        f"memory-{kernel}": f"On {linux}, loading one boundary took {memory[1]} KiB, and the machine code was "
                            f"{memory[2]} KiB.\nThat `apply` took {first[1]} billion instructions.\n",
        f"boundaries-{kernel}": f"On {linux}, each further one took {further[1]} KiB. Changing one took {further[2]} "
                                f"million instructions {further[3]} and {further[4]} million {further[5]}.\n",
    }
    if kernel == HEADLINE_KERNEL:
        blocks["headline"] = markdown(headline(calls))
    return blocks


def with_marker(text: str, name: str) -> str:
    """A kernel that is measured for the first time gets its place before the others."""
    kind, dash, _ = name.partition("-")
    if not dash or f"<!-- bench:{name} -->" in text:
        return text
    return re.sub(f"(?=<!-- bench:{kind}-)", f"<!-- bench:{name} -->\n<!-- /bench -->\n\n", text, count=1)


def write(logs: Path, kernels: list[str]) -> None:
    """Changes no page unless every figure was found and has its place. Other kernels' figures stay."""
    blocks = {"compiling": markdown(read_table(logs / "compiling.md", "Path rules")),
              "release": markdown(read_table(logs / "compiling.md", "Build"))}
    for kernel in kernels:
        blocks |= kernel_blocks(logs / f"{kernel}.md", kernel)
    texts = {page: functools.reduce(with_marker, blocks, page.read_text()) for page in PAGES}
    if homeless := set(blocks) - {found[2] for text in texts.values() for found in BLOCK.finditer(text)}:
        sys.exit(f"no page has a marker for {', '.join(sorted(homeless))}")
    for page, text in texts.items():
        page.write_text(BLOCK.sub(lambda old: old[1] + blocks[old[2]] + old[3] if old[2] in blocks else old[0], text))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, metavar="DIRECTORY", help="with compiling.md, and KERNEL.md for each kernel")
    parser.add_argument("kernels", nargs="+", metavar="KERNEL")
    options = parser.parse_args()
    write(options.logs, options.kernels)
    print(f"\nWrote the figures into {' and '.join(map(str, PAGES))}")
