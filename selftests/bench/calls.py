#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What confinement adds to system calls and whole jobs: paddock beside AppArmor and Landlock.

Run as root from the top of the checkout, on a machine where paddock is not loaded. It loads and unloads paddock
and an AppArmor profile, and works in /paddock-bench.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import forks
import lookup
import scene
from scene import CGROUPS, on_volume, print_table, run

MEASURE = "build/selftests/bench/measure"
PADDOCK = "build/paddock"
# The state of the kernel's allocators can slow all of a process's rounds alike.
PROCESSES = 4
UNPACK = (f"cd {scene.MEMORY} && tar -xf {scene.ARCHIVE} --no-same-owner && "
          "find linux -type f -exec cat {} + >/dev/null && rm -r linux")

# As deep as the confined cgroup, since each level makes the scheduler dearer.
OUTSIDE = "outside/one"
BY_NAME, FORK, UNHOOKED = "connect by name", "fork and exec", "read, write and stat"
IN_CONTAINER: list[object] = ["-n", scene.NAMESPACE]
NEW = scene.WRITABLE / "new"
SHORT_OPEN, NAMED_OPEN = "host's root: open, 4 components", "host's root: open, by a rule that names the file"
FOR_COUNTING_HOOKS = FORK, SHORT_OPEN, UNHOOKED
VOLUME_OPEN: list[object] = [*IN_CONTAINER, "open", on_volume(scene.NEAR)]
CALLS: dict[str, list[object]] = {
    "volume: open, 4 components": VOLUME_OPEN,
    "volume: open, 10 components": [*IN_CONTAINER, "open", on_volume(scene.DEEP)],
    "volume: create and unlink": [*IN_CONTAINER, "create", on_volume(NEW)],
    "overlay root: open, 4 components": [*IN_CONTAINER, "open", scene.NEAR],
    "overlay root: open, 10 components": [*IN_CONTAINER, "open", scene.DEEP],
    "overlay root: create and unlink": [*IN_CONTAINER, "create", NEW],
    SHORT_OPEN: ["open", scene.NEAR],
    "host's root: open, 10 components": ["open", scene.DEEP],
    "host's root: create and unlink": ["create", NEW],
    NAMED_OPEN: ["open", scene.NAMED],
    "busy neighbour: open on a volume": ["-b", "elsewhere", *VOLUME_OPEN],
    "busy neighbour: open on the host's root": ["-b", "elsewhere", "open", scene.NEAR],
    "mount cache miss: open on a volume": ["-b", "mount", *VOLUME_OPEN],
    "mount cache miss: open on the host's bind mount": ["-b", "mount", "open", on_volume(scene.NEAR)],
    "mount cache miss: open on the host's root": ["-b", "mount", "open", scene.NEAR],
    "cgroup cache miss: open on the host's root": ["-b", "cgroup", "open", scene.NEAR],
    "connect": ["connect", scene.PORT, scene.ADDRESSES[0]],
    "connect, another address": ["connect", scene.PORT, scene.ADDRESSES[1]],
    BY_NAME: ["connect", scene.PORT, scene.ADDRESSES[0]],
    UNHOOKED: ["use", scene.WRITABLE / "used"],
}
JOBS: dict[str, list[object]] = {
    "unpack and read a source tree": ["job", "/bin/sh", "-c", UNPACK],
    FORK: ["spawn", "/usr/bin/true"],
    "nginx request": ["fetch", scene.PORT, scene.ADDRESSES[0]],
}


def cgroup(path: str) -> list[object]:
    (CGROUPS / path).mkdir(parents=True, exist_ok=True)
    return ["-c", CGROUPS / path]


def fetch_from_nginx(confinement: list[object], case: list[object]) -> int:
    command = [MEASURE, *confinement, "exec", "/usr/sbin/nginx", "-e", "stderr", "-c", scene.NGINX_CONFIG]
    with subprocess.Popen([str(word) for word in command]) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", scene.PORT)):
                        break
                time.sleep(0.01)
            return int(run(MEASURE, *case))
        finally:
            server.terminate()


def measure_once(confinement: list[object], case: list[object]) -> int:
    return int(run(MEASURE, "-s", scene.SCRATCH, *confinement, *case))


def measure(confinement: list[object], case: list[object]) -> int:
    if case[0] == "fetch":
        return min(fetch_from_nginx(confinement, case) for _ in range(PROCESSES))
    return min(measure_once(confinement, case) for _ in range(PROCESSES))


def measure_all(confinement: list[object], cases: dict[str, list[object]]) -> dict[str, int]:
    return {name: measure(confinement, case) for name, case in cases.items()}


def job(confinement: list[object], case: list[object]) -> forks.Job:
    return lambda: measure_once(confinement, case)


def measure_column(confinement: list[object], cases: dict[str, list[object]], bare: dict[str, int]) -> dict[str, int]:
    """For a fork it leaves out what paddock's hooks add to an outsider too."""
    costs = measure_all(confinement, {name: case for name, case in cases.items() if name != FORK})
    if FORK in cases:
        costs[FORK] = bare[FORK] + forks.added(job(cgroup(OUTSIDE), JOBS[FORK]), job(confinement, JOBS[FORK]))
    return costs


def apply(*boundaries: str) -> float:
    """Returns the processor seconds that it took."""
    path = scene.SCRATCH / "policy.yaml"
    path.write_text("\n---\n".join(boundaries))
    before = os.times()
    run(PADDOCK, "apply", "--prune", path)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def kernel_memory() -> int:
    """KiB that the kernel cannot give back."""
    for _ in range(3):
        Path("/proc/sys/vm/drop_caches").write_text("2")
        time.sleep(0.5)
    fields = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    return sum(int(fields[name]) for name in ("SUnreclaim:", "VmallocUsed:", "Percpu:"))


def programs(key: str) -> list[int]:
    return [program[key] for program in json.loads(run("bpftool", "--json", "prog", "list"))]


def measure_by_name() -> tuple[int, int]:
    """For a confined task and an outsider. It has a boundary to itself, so that no other row pays for names."""
    apply(scene.boundary(scene.NAME, f"/{CGROUPS.name}/confined/*", by_name=True))
    confined = [*cgroup("confined/named"), "-d", scene.SECRET]
    lookup.learn_address(CGROUPS / "confined/named")
    return measure(confined, CALLS[BY_NAME]), measure(cgroup(OUTSIDE), CALLS[BY_NAME])


def measure_scale(bare: dict[str, int]) -> None:
    cases = {name: CALLS[name] for name in (SHORT_OPEN, NAMED_OPEN, "connect", "connect, another address")}
    rows: list[list[object]] = []

    def row(label: str, path: str) -> None:
        costs = measure_all([*cgroup(path), "-d", scene.SECRET], cases)
        rows.append([label, *(costs[name] - bare[name] for name in cases)])

    own = scene.boundary(scene.NAME, f"/{CGROUPS.name}/confined/*")
    apply(own)
    row("10 rules, 1 boundary, 1 instance", "confined/one")
    row("cgroup depth 10", "confined/one/4/5/6/7/8/9/10")
    for number in range(5000):
        (CGROUPS / f"confined/{number}").mkdir()
    # Visits each, so that the kernel has them all to remember.
    subprocess.run(["sh", "-c", f"for each in {CGROUPS}/confined/[0-9]*; do echo $$ 1<>$each/cgroup.procs; done"],
                   check=False, stderr=subprocess.DEVNULL)
    row("5,000 instances", "confined/2500")
    for number in range(5000):
        (CGROUPS / f"confined/{number}").rmdir()
    apply(scene.boundary(scene.NAME, f"/{CGROUPS.name}/confined/*", 10000, 10000))
    row("10,000 file rules and 10,000 address rules", "confined/one")
    apply(own, *(scene.boundary(f"other-{i}", f"/{CGROUPS.name}/other-{i}") for i in range(999)))
    row("1,000 boundaries", "confined/one")
    print_table(["Paddock adds, with", *cases], rows)
    loaded = programs("id")
    changed = scene.SCRATCH / "changed.yaml"
    changed.write_text(scene.boundary(scene.NAME, f"/{CGROUPS.name}/confined/*", 1))
    start = time.monotonic()
    run(PADDOCK, "apply", changed)
    print(f"\nChanging one boundary of the 1,000: {time.monotonic() - start:.2f} s, and the programs were "
          f"{'kept' if programs('id') == loaded else 'reloaded'}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the whole jobs and the large policies")
    parser.add_argument("--only", metavar="REGEX", help="measure only the rows that match, and no large policy")
    options = parser.parse_args()
    if Path("/sys/fs/bpf/paddock").exists():
        sys.exit("paddock is loaded here: the benchmark needs to measure without it, and would unload it")
    print(f"Linux {os.uname().release}")
    cases = {name: case for name, case in (CALLS if options.quick else CALLS | JOBS).items()
             if re.search(options.only or "", name)}
    if FORK in cases:
        cases |= {name: (CALLS | JOBS)[name] for name in FOR_COUNTING_HOOKS}
    denied: list[object] = ["-d", scene.SECRET]
    with scene.files():
        profile = scene.SCRATCH / "profile"
        profile.write_text(scene.apparmor_profile([]))
        bare = measure_all(cgroup(OUTSIDE), cases)
        landlock = measure_column([*cgroup(OUTSIDE), *denied, *scene.landlock_options()], cases, bare)
        run("apparmor_parser", "--skip-cache", "--replace", profile)
        try:
            apparmor = measure_column([*cgroup(OUTSIDE), *denied, "-a", f"paddock-{scene.NAME}"], cases, bare)
        finally:
            run("apparmor_parser", "--skip-cache", "--remove", profile)
        before = kernel_memory()
        try:
            seconds = apply(scene.boundary(scene.NAME, f"/{CGROUPS.name}/confined/*"))
            memory = kernel_memory() - before
            code = sum(programs("bytes_jited")) // 1024
            confined = measure_column([*cgroup("confined/one"), *denied], cases, bare)
            outsider = measure_all(cgroup(OUTSIDE), {name: case for name, case in cases.items() if name != FORK})
            columns = [confined, apparmor, landlock, outsider]
            if FORK in cases:
                hooks = forks.added_by_hooks(*(job(cgroup(OUTSIDE), cases[name]) for name in FOR_COUNTING_HOOKS),
                                             outsider[SHORT_OPEN] - bare[SHORT_OPEN])
                confined[FORK], outsider[FORK] = confined[FORK] + hooks, bare[FORK] + hooks
            if not options.quick and not options.only:
                measure_scale(bare)
            # Last, since it leaves the full set of programs loaded.
            if BY_NAME in cases:
                confined[BY_NAME], outsider[BY_NAME] = measure_by_name()
            print_table(["Nanoseconds, or instructions under -icount", "Bare", "Paddock adds", "AppArmor adds",
                         "Landlock adds", "Paddock adds to an outsider"],
                        [[name, bare[name], *(column[name] - bare[name] for column in columns)] for name in cases])
            print(f"\nKernel memory, loaded with one boundary: {memory:,} KiB. Machine code takes {code:,} KiB.")
            print(f"The first apply took {seconds:.1f} s of processor time.")
        finally:
            run(PADDOCK, "unload")
    return 0


if __name__ == "__main__":
    sys.exit(main())
