#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""
For generated trees and policies, the kernel, `explain` and `status` agree. Each boundary has one deny, so the
kernel's verdicts on the whole tree show whether that rule matches anything. PADDOCK_SEED repeats one round.
"""

import contextlib
import json
import os
import random
import subprocess

import tap
from live_policy import CGROUPS, LiveCase, enter, figure, paddock, remove_cgroups, scaled

NAMES = ["a", "b", "c d", "é"]
# Each unit, and the name that systemd gives its cgroup.
UNITS = {"memory.service": "_memory.service", "cpu.scope": "_cpu.scope", "_x.service": "__x.service",
         "cgroup.x.service": "_cgroup.x.service", "io.service": "_io.service", "plain.service": "plain.service",
         "memoryless.service": "memoryless.service", "a@b\\x2dc.service": "a@b\\x2dc.service",
         "a:b.c@1.service": "a:b.c@1.service", "pids.socket": "_pids.socket"}
QUESTIONS = 2  # for each boundary, since each starts a process
USER = 1000


def grow(dice, directory, depth, made):
    for name in dice.sample(NAMES, 3):
        path = directory / name
        kind = dice.choice(["file", "file", "link"] + ["directory"] * depth + ["empty"] * (depth > 0))
        made.setdefault(kind, []).append(path)
        if kind == "file":
            path.touch()
        elif kind != "link":
            path.mkdir()
        if kind == "directory":
            grow(dice, path, depth - 1, made)


def plant(dice, top):
    made = {"link": [], "empty": [top / "late"], "file": [top / "file"], "directory": []}
    (top / "late").mkdir(parents=True)
    (top / "file").touch()
    grow(dice, top, 3, made)
    targets = made["file"] + made["directory"] + made["empty"] + [top / "nothing"]
    for link in made["link"]:
        target = dice.choice(targets)
        link.symlink_to(dice.choice([target, os.path.relpath(target, link.parent)]))
        if dice.random() < 0.4:
            os.lchown(link, USER, USER)
    return made


def rule_for(dice, top, made):
    kind = dice.choice([kind for kind, paths in made.items() if paths])
    names = list(dice.choice(made[kind]).relative_to(top).parts)
    if kind != "file" and dice.random() < 0.6:
        names.append(dice.choice(NAMES + ["**", "**"]))
    if dice.random() < 0.4:
        names[dice.randrange(len(names))] = dice.choice(["*", "*", "**", "[ab]", "missing"])
    return dice.choice(["", "host "]) + "/".join([str(top), *names])


def is_readable(path):
    try:
        os.close(os.open(path, os.O_RDONLY))
        return True
    except PermissionError:
        return False


@contextlib.contextmanager
def task_in(cgroup, paths):
    """Yields its PID, and the paths that the kernel denies it."""
    results, hold = os.pipe(), os.pipe()
    child = os.fork()
    if not child:
        try:
            os.close(hold[1])
            enter(cgroup)
            os.write(results[1], bytes(is_readable(path) for path in paths))
            os.read(hold[0], 1)
        finally:
            os._exit(0)
    os.close(results[1])
    try:
        verdicts = zip(paths, os.read(results[0], len(paths)), strict=True)
        yield child, [path for path, readable in verdicts if not readable]
    finally:
        for fd in (results[0], *hold):
            os.close(fd)
        os.waitpid(child, 0)


class Agreement(LiveCase):
    def play(self, seed, units, seen):
        dice, top = random.Random(seed), self.files / str(seed)
        made = plant(dice, top)
        rules = {f"{self.name}-{number}": (unit, rule_for(dice, top, made)) for number, unit in enumerate(UNITS)}
        self.apply(*[self.boundary(boundary=name, select={"units": unit}, deny={"read": rule})
                     for name, (unit, rule) in rules.items()])
        for point in made["empty"][:3]:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "late", point], check=True)
            self.addCleanup(subprocess.run, ["umount", point], check=True)
            for name in dice.sample(NAMES, 3):
                (point / name).touch()
        paths = [path for path in [top, *sorted(top.rglob("*"))] if path.exists()]
        status = json.loads(paddock("status", "--json", status=None))
        # A mount over the very directory that a `host` rule names may be drift, but the rule must still hold.
        self.assertEqual([problem for problem in status["problems"] if "was on the mounts" not in problem], [])
        for name, (unit, rule) in rules.items():
            cgroup = units / UNITS[unit]
            with self.subTest(seed=seed, unit=unit, rule=rule), task_in(cgroup, paths) as (pid, denied):
                (listed,) = [one["instances"] for one in status["boundaries"] if one["name"] == name]
                self.assertEqual([(one["cgroup"], one["unit"]) for one in listed],
                                 [(f"/{cgroup.relative_to(CGROUPS)}", unit)])
                reported = [entry for entry in status["unmatched"]
                            if entry["boundary"] == name and entry["what"] == f"deny read {rule}"]
                if not denied:
                    self.assertTrue(reported)
                if any(path.is_file() for path in denied):
                    # A wildcard may match a user's link beside the files that it denies.
                    self.assertEqual([entry for entry in reported if "could have planted" not in entry["reason"]], [])
                seen["reported" if reported else "matching"] += 1
                for path in [dice.choice(denied or paths)] + dice.sample(paths, QUESTIONS - 1):
                    answer = json.loads(paddock("explain", "--json", "--pid", pid, "read", path, status=None))
                    self.assertEqual(answer["verdict"], "denied" if path in denied else "allowed", path)

    def test_generated_policies(self):
        units = CGROUPS / f"{self.name}.slice"
        for cgroup in UNITS.values():
            (units / cgroup).mkdir(parents=True)
        self.addCleanup(remove_cgroups, units)
        seen = {"reported": 0, "matching": 0}
        for seed in [int(os.environ["PADDOCK_SEED"])] if "PADDOCK_SEED" in os.environ else range(scaled(2, 30)):
            self.play(seed, units, seen)
        figure(f"{seen['matching']} denies that match, and {seen['reported']} reported")
        self.assertTrue(all(seen.values()), seen)


tap.main()
