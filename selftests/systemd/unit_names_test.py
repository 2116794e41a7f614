#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Selectors follow systemd's escaping and aliases, and `status` lists those that name nothing."""

import secrets

import tap
from live_policy import paddock, status_json
from workloads import UNITS, WorkloadCase, run


class UnitNames(WorkloadCase):
    def probe(self, name, settings=""):
        return self.unit(name, f"[Service]\nType=oneshot\n{settings}\n"
                               f"ExecStart=/bin/sh -c 'cat {self.denied} >{self.files}/%n 2>&1 || true'\n")

    def alias(self, name, target):
        (UNITS / name).unlink(missing_ok=True)
        (UNITS / name).symlink_to(target)
        self.addCleanup((UNITS / name).unlink, missing_ok=True)

    def confined(self, *units):
        """Takes the units' real names."""
        run("systemctl", "start", *units)
        return ["denied" in (self.files / unit).read_text() for unit in units]

    def unmatched(self):
        return {entry["what"]: entry for entry in status_json()["unmatched"]
                if entry["boundary"] == self.name and entry["what"].startswith("select")}

    def test_escaped_names(self):
        units = [self.probe(name) for name in ("memory.service", "io.shop.App.service", "_own.service")]
        units += [self.probe("sliced.service", "Slice=cpu-shop.slice"), self.probe("io.shop.Spared.service")]
        self.apply(self.boundary(select={"units": ["memory.service", "io.shop.*", "_own.service", "cpu.slice"],
                                         "except": {"units": "io.shop.Spared.service"}}))
        self.assertEqual(self.confined(*units), [True, True, True, True, False])
        self.assertEqual([paddock("status", "--unit", unit, status=None).startswith("enforcing") for unit in units],
                         [True, True, True, True, False])
        self.assertIn("selects /system.slice/_io.shop.Spared.service", paddock("status", "--unit", units[-1], status=1))

    def test_aliases_and_their_drift(self):
        self.probe("real.service")
        self.probe("other.service")
        (UNITS / "real@.service").write_text((UNITS / "real.service").read_text())
        self.addCleanup((UNITS / "real@.service").unlink)
        self.alias("nick.service", "real.service")
        self.alias("nick@.service", "real@.service")
        self.alias("one@b.service", "real@.service")
        run("systemctl", "daemon-reload")
        names = run("systemctl", "show", "--value", "--property=Id", "nick@a1.service", "one@b.service")
        self.assertEqual(names.split(), ["real@a1.service", "real@b.service"])
        output = self.apply(self.boundary(select={"units": ["nick.service", "nick@a*.service", "one@b.service"]}))
        self.assertNotIn("warning", output)
        self.assertEqual(self.confined("real.service", "real@a1.service", "real@b.service", "real@c.service",
                                       "other.service"), [True, True, True, False, False])

        self.alias("nick.service", "other.service")
        self.assertIn("nick.service was an alias of real.service and is now one of other.service",
                      paddock("status", status=1))
        paddock("apply", "--refresh")
        paddock("status")
        self.assertEqual(self.confined("real.service", "other.service"), [False, True])

    def test_selectors_that_name_nothing(self):
        self.probe("bakery.service")
        self.alias("oven.service", "bakery.service")
        meant = {
            "units bakrey.service": "units: bakery.service",
            "units ove*.service": "units: bakery.service",
            "units systemd-fsck.service": "units: systemd-fsck@*.service",
            "cgroups /bakery.service": "units: bakery.service",
            f"cgroups /{self.name}/insdie/*": f"cgroups: /{self.name}/inside/*",
            "containers annotation tier=wbe": None,
        }
        select = {"units": ["bakery.service"], "cgroups": [f"/{self.name}/in*"], "containers": []}
        for words in meant:
            select[words.split()[0]].append(words.split(" ", 1)[1])
        self.install_hook()
        self.assertRegex(self.apply(self.boundary(select=select)),
                         r"names bakrey.service, and systemd knows no such unit\n.*units: bakery.service")
        self.assertEqual({what: entry["meant"] for what, entry in self.unmatched().items()},
                         {f"select {words}": spelling for words, spelling in meant.items()})

    def test_other_kinds_of_containers_get_one_entry_each(self):
        self.apply(self.boundary(select={"containers": "all", "except": {"cgroups": f"/{self.name}/spared"}}))
        self.cgroup(f"docker-{secrets.token_hex(32)}.scope/lxc.payload.confined")
        self.cgroup("spared/lxc.payload.spared")
        self.assertEqual([what for what in self.unmatched() if "except" not in what], [])
        self.cgroup("lxc.payload.web")
        for number in range(50):
            self.cgroup(f"a-tenant/lxc.payload.{number}")
        reasons = [entry["reason"] for entry in status_json()["unmatched"] if entry["what"] == "select containers all"]
        self.assertEqual(len(reasons), 1)
        self.assertRegex(reasons[0], f"LXC.* 51 cgroups .* /{self.name}/lxc.payload.web$")


tap.main()
