#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Times the compiler beside apparmor_parser on the same path rules, and beside the release on many boundaries.

Nothing here touches the kernel.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import boundaries
import scene

sys.path.insert(0, "selftests/lib")
import release

BOUNDARIES = 4000


def cost(*command: object) -> list[object]:
    """Processor seconds and peak memory, from the best of three runs."""
    runs = []
    for _ in range(3):
        child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"{command[0]} failed")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
    seconds, kibibytes = min(runs)
    return [f"{seconds:.3f}", kibibytes // 1024]


def compare_with_release(directory: Path) -> None:
    programs = {"this one": "build/paddock"}
    if release.in_history(Path.cwd()):
        subprocess.run(["make", "-s", release.TARGET], stdout=subprocess.DEVNULL, check=True)
        programs[release.COMMIT[:7]] = release.PROGRAM
    policy = directory / "boundaries.yaml"
    # The release knows only version 1.
    policy.write_text("---\n".join(boundaries.small_boundary(number, 1) for number in range(BOUNDARIES)))
    scene.print_table(["Build", f"{BOUNDARIES:,} small boundaries, s", "MiB"],
                      [[name, *cost(program, "compile", policy)] for name, program in programs.items()])


def main(apparmor: Path) -> None:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as directory:
        boundary, profile = Path(directory, "boundary.yaml"), Path(directory, "profile")
        features = apparmor / "etc/apparmor.d/abi/3.0"
        for count in (1000, 10000):
            boundary.write_text(scene.boundary(scene.NAME, "/bench", count))
            profile.write_text(scene.apparmor_profile(scene.filler(count)))
            rows.append([count, *cost("build/paddock", "compile", boundary),
                         *cost(apparmor / "sbin/apparmor_parser", "-Q", "--skip-cache", "--jobs=0", "--quiet",
                               "--config-file=/dev/null", "--base", directory, "--features-file", features, profile)])
        compare_with_release(Path(directory))
    scene.print_table(["Path rules", "Paddock, s", "Paddock, MiB", "apparmor_parser, s", "apparmor_parser, MiB"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
