#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""No verdict is wrong while the policy is swapped, the loader is killed or fails, or the programs are replaced."""

import collections
import random
import re
import subprocess
import time

import tap
from live_policy import (NEXT_BUILD, PINS, SOAK, LiveCase, boundary_status, bpf_objects, can_read, figure,
                         log_records, paddock, scaled, status_json, wait_for)


def load_name():
    [load] = PINS.glob("hooks-*")
    return load.name


def program_names():
    names = sorted(one.get("name", "") for one in bpf_objects("prog"))
    return [name for name in names if name.startswith(("pd_", "optional_"))]


def images():
    return [one for one in bpf_objects("map") if one.get("name") == "paddock_image"]


class TwoPolicies(LiveCase):
    """
    Both allow `allowed` and deny `denied`, from tables of different shapes. Each denies `split` through a
    different one of two stacked boundaries, so a check that mixed the policies could allow it.
    """

    second_waives = {"cgroups": "so that an optional hook comes and goes too"}

    def setUp(self):
        super().setUp()
        self.split = self.file("split")
        self.markers = [self.file(f"marker-{i}") for i in range(4)]
        fillers = [f"/srv/filler-{i}/*/{i}" for i in range(40)]
        self.policies = [
            self.policy(self.boundary("-a", deny={"read": [self.denied, self.split, self.markers[0]]}),
                        self.boundary("-b", deny={"read": self.markers[1]}), name="first.yaml"),
            self.policy(self.boundary("-a", deny={"read": [*fillers, self.markers[2]]}),
                        self.boundary("-b", default="deny", deny=None,
                                      allow={"write": [self.allowed, *self.markers[:3]]},
                                      waive=self.second_waives), name="second.yaml"),
        ]
        paddock("apply", self.policies[0])

    def policy_in_force(self):
        """0 or 1, unless it is a mixture."""
        seen = [can_read(self.inside, marker) for marker in self.markers]
        self.assertIn(seen, ([False, False, True, True], [True, True, False, False]))
        return int(seen[0])

    def assert_recovers(self):
        for index in 1, 0:
            paddock("apply", self.policies[index])
            self.assertEqual(self.policy_in_force(), index)
        self.assertTrue(status_json()["enforcing"])
        self.assertEqual({path.name for path in PINS.iterdir()} - {"taps"}, {"layout", "maps", load_name()})
        wait_for(lambda: len(images()) == 1, "old tables to be freed")

    def traced_apply(self, index, *options):
        command = ["strace", "-o", self.files / "trace", "-e", "trace=bpf,clone3,unlink", *options]
        return subprocess.run([*command, "paddock", "apply", self.policies[index]], capture_output=True, text=True)

    def stages(self, index):
        """The system calls by which applying a policy changes anything, each as a name and a count."""
        self.assertEqual(self.traced_apply(index).returncode, 0)
        calls, stages, changed = collections.Counter(), [], False
        for line in (self.files / "trace").read_text().splitlines():
            name = line.partition("(")[0]
            calls[name] += 1
            changes = re.match(r"clone3|unlink.*= 0|bpf\(BPF_(\w+_CREATE|MAP_(FREEZE|UPDATE|DELETE)|OBJ_PIN).*= \d",
                               line)
            if (changes or (changed and SOAK)) and name.isalnum():
                stages.append((name, calls[name]))
            changed = bool(changes)
        return stages


class Swaps(TwoPolicies):
    second_waives = None

    def test_swaps(self):
        for count, cpus in (scaled(8, 1000), 1), (scaled(2, 20), 2):
            generation = status_json()["generation"]
            with self.watched(f"{count} policy swaps (CPUs: {cpus})", self.split, cpus=cpus):
                for i in range(count):
                    paddock("apply", self.policies[(i + 1) % 2])
            self.assertEqual(status_json()["generation"], generation + count)
        self.assert_recovers()


class Stages(TwoPolicies):
    def interrupt_each_stage(self, how, step=1):
        stages, outcomes = self.stages(1)[::step], []
        for name, count in stages:
            paddock("apply", self.policies[0])
            done = self.traced_apply(1, "-e", f"inject={name}:{how}:when={count}")
            outcomes.append((done.returncode, self.policy_in_force()))
        figure(f"apply met {how} at each of {len(stages)} stages; (status, policy in force): "
               f"{dict(collections.Counter(outcomes))}")
        self.assert_recovers()
        return set(outcomes)

    def test_killed(self):
        self.assertEqual(self.interrupt_each_stage("signal=KILL"), {(-9, 0), (-9, 1)})

    def test_out_of_memory(self):
        self.assertEqual(self.interrupt_each_stage("error=ENOMEM", scaled(2, 1)), {(3, 0), (0, 1)})


class Kills(TwoPolicies):
    def test_kills_at_random_points(self):
        count, chance, outcomes = scaled(4, 200), random.Random(4), collections.Counter()
        with self.watched(f"{count} kills of the loader", self.split):
            start = time.monotonic()
            paddock("apply", self.policies[1])
            duration, before = time.monotonic() - start, 1
            while outcomes.total() < count:
                loader = subprocess.Popen(["paddock", "apply", self.policies[1 - before]], stdout=subprocess.DEVNULL,
                                          stderr=subprocess.DEVNULL)
                # The start only reads files, so the later part gets most of the kills.
                time.sleep(duration * chance.random() ** 0.5)
                loader.kill()
                killed, after = loader.wait() == -9, self.policy_in_force()
                self.assertTrue(killed or (loader.returncode == 0 and after != before))
                duration *= 1.02 if killed else 0.9
                outcomes["old" if after == before else "new"] += killed
                before = after
        figure(f"the kills left the old policy {outcomes['old']} times and the new one {outcomes['new']} times")
        self.assert_recovers()


class Upgrades(TwoPolicies):
    def kill_while_attaching(self, program):
        with subprocess.Popen([program, "apply", self.policies[0]], stdout=subprocess.DEVNULL) as loader:
            wait_for(lambda: len(list(PINS.glob("unfinished/*"))) > 6, "the first new links", 300)
            loader.kill()
        self.assertTrue(status_json()["enforcing"])

    def test_upgrades_keep_bindings_counters_and_the_log(self):
        count, bound = scaled(2, 20), self.cgroup("bound")
        self.apply(self.boundary("-bound", select=None))
        paddock("bind", f"{self.name}-bound", bound)
        self.assert_confined(bound)
        programs = program_names()
        with self.watched(f"{count} upgrades", self.split):
            for i in range(count):
                before, program = load_name(), ("paddock", NEXT_BUILD)[(i + 1) % 2]
                if i % 5 == 4:
                    self.kill_while_attaching(program)
                self.assertIn("attached this build's", paddock("apply", self.policies[i % 2], program=program))
                self.assertNotEqual(load_name().split("-")[1], before.split("-")[1])
                self.assertEqual(status_json()["this_build"], program == "paddock")
                self.assert_confined(bound)
        self.assertEqual(boundary_status(f"{self.name}-bound")["counters"]["denied"], count + 1)
        self.assertEqual(sum(record["count"] for record in log_records(f"{self.name}-bound")), count + 1)
        self.assertIn("pd_file_open", programs)
        self.assertEqual(program_names(), programs)
        self.assert_recovers()


class Extension(TwoPolicies):
    def test_the_extended_programs_come_with_no_gap_and_stay(self):
        def is_extended():
            return (PINS / load_name() / "optional_answers-program").exists()

        paddock("unload")
        paddock("apply", self.policies[0])
        self.assertFalse(is_extended())
        personal = self.policy(self.boundary("-personal", select=None, version=2, allow={"read": "personal /none"}))
        with self.watched("the change of programs", self.split):
            self.assertIn("attached this build's", paddock("apply", personal))
        self.assertTrue(is_extended() and status_json()["enforcing"])
        before = load_name()
        paddock("apply", "--prune", self.policies[1])
        self.assertEqual(load_name(), before)


tap.main()
