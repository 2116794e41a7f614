#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Holds a source tree to the records of its layouts. Run as `make layout-record`, it rewrites the newest record.

N.txt has what layout N added to those before it. When a name changes, change it in the records by hand.
"""

import sys
from pathlib import Path

import release
from description import describe

RECORDS = Path(__file__).resolve().parent


def read(layout: int) -> dict[str, str]:
    path = RECORDS / f"{layout}.txt"
    lines = path.read_text().splitlines() if path.exists() else []
    return dict(line.split(" = ") for line in lines if not line.startswith("#"))


class Layout:
    def __init__(self, tree: Path) -> None:
        self.facts = describe(tree)
        self.number = int(self.facts.pop("PD_LAYOUT"))
        self.readable = range(int(self.facts.pop("PD_OLDEST_LAYOUT")), self.number + 1)

    def beyond(self, layouts: range) -> dict[str, str]:
        recorded = {name for layout in layouts for name in read(layout)}
        return {name: value for name, value in self.facts.items() if name not in recorded}

    def differences(self) -> list[str]:
        found = [f"layout {layout} has no record" for layout in self.readable
                 if not (RECORDS / f"{layout}.txt").exists()]
        found += [f"{name} is {value} in layout {layout}, but now {self.facts.get(name, 'gone')}"
                  for layout in self.readable for name, value in read(layout).items() if self.facts.get(name) != value]
        return found + [f"{name} is new to layout {self.number}" for name in self.beyond(self.readable)]

    def record(self) -> None:
        if self.number <= release.LAYOUT:
            sys.exit(f"layout {self.number} is released, so its record is final: raise PD_LAYOUT")
        lines = [f"{name} = {value}\n" for name, value in sorted(self.beyond(self.readable[:-1]).items())]
        head = f"# SPDX-License-Identifier: GPL-2.0-only\n# What layout {self.number} added.\n"
        (RECORDS / f"{self.number}.txt").write_text(head + "".join(lines))


if __name__ == "__main__":
    Layout(Path.cwd()).record()
