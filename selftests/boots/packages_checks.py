#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What packages_test.sh runs in its guest, in this order."""

import json
import os
import subprocess
import unittest
from pathlib import Path

import tap
from live_policy import CGROUPS, PINS, TOOLS, bpf_objects, can_read, paddock, status_json

BROUGHT = Path(".brought").resolve()
LOCAL = Path("/etc/paddock/boundaries.d")
PUBLIC, SECRET = Path("/srv/public"), Path("/srv/secret")
RPM = ("env", f"LD_LIBRARY_PATH={BROUGHT}/rpm", f"RPM_CONFIGDIR={BROUGHT}/rpm/settings", BROUGHT / "rpm/rpm",
       "--dbpath=/tmp/rpmdb", "--nodeps", "--noplugins")
SERVICE = f"""[Service]
Type=oneshot
ExecStart=sh -c 'cat {PUBLIC} {SECRET} >/run/shop.out 2>&1 || true'
[Install]
WantedBy=multi-user.target
"""


def run(*words):
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise AssertionError(f"{words}: status {done.returncode}:\n{done.stdout}")
    return done.stdout.strip()


def boundary(name):
    return json.dumps({"version": 1, "boundary": name, "select": {"cgroups": f"/{name}", "units": f"{name}.service"},
                       "default": "allow", "deny": {"read": str(SECRET)}})


def confined(name):
    (CGROUPS / name).mkdir(exist_ok=True)
    assert can_read(CGROUPS / name, PUBLIC) and can_read(None, SECRET)
    return not can_read(CGROUPS / name, SECRET)


def paddocks_links():
    """Debian 13's systemd attaches a program of its own."""
    programs = {one["id"] for one in bpf_objects("prog") if one.get("name", "").startswith(("pd_", "optional_"))}
    return {link["id"] for link in bpf_objects("link") if link["prog_id"] in programs}


def setUpModule():
    # Every guest is given the checkout's own build.
    os.remove("/usr/local/bin/paddock")
    PUBLIC.write_text("public\n")
    SECRET.write_text("hidden\n")


class PackageCase(unittest.TestCase):
    def assert_kernel_is_clean(self):
        self.assertFalse(PINS.exists())
        self.assertEqual(paddocks_links(), set())

    def assert_nothing_is_left(self):
        self.assert_kernel_is_clean()
        self.assertEqual(run("find", "/etc", "/usr", "/var", "/run", CGROUPS, "-xdev", "-iname", "*paddock*"), "")


class Rpm(PackageCase):
    def test_installs_enforces_and_erases(self):
        preset = Path("/run/systemd/system-preset/00-test.preset")
        preset.parent.mkdir(exist_ok=True)
        preset.write_text("disable paddock.service\nenable paddock-log.service\n")
        self.addCleanup(preset.unlink)
        run(*RPM, "--install", BROUGHT / "paddock.rpm")
        self.assertEqual(run("systemctl", "is-enabled", "paddock", "paddock-log").split(), ["disabled", "enabled"])
        self.assert_kernel_is_clean()
        (LOCAL / "shop.yaml").write_text(boundary("shop"))
        run("systemctl", "start", "paddock")
        self.assertTrue(confined("shop"))
        run(*RPM, "--erase", "paddock")
        self.assertFalse(confined("shop"))
        # An RPM leaves the administrator's files.
        (LOCAL / "shop.yaml").unlink()
        os.removedirs(LOCAL)
        self.assert_nothing_is_left()


class Install(PackageCase):
    def test_confines_nothing_and_leaves_containers_working(self):
        run("dpkg", "--install", BROUGHT / "paddock.deb")
        self.assertEqual(run("systemctl", "is-active", "paddock"), "active")
        self.assert_kernel_is_clean()

        root = Path("/tmp/root")
        root.mkdir()
        run("cp", "/bin/busybox", root)
        output = run("podman", "--log-level=debug", "--hooks-dir=/usr/share/containers/oci/hooks.d", "run", "--rm",
                     "--network=none", "--rootfs", root, "/busybox", "expr", "6000", "+", "6345")
        self.assertRegex(output, r"hook paddock.json matched(.|\n)*\n12345\n")
        self.assert_kernel_is_clean()

        (LOCAL / "shop.yaml").write_text(boundary("shop"))
        Path("/etc/systemd/system/shop.service").write_text(SERVICE)
        run("systemctl", "--no-reload", "enable", "shop")


class Rebooted(PackageCase):
    def test_1_a_service_was_confined_from_its_start(self):
        self.assertEqual(Path("/run/shop.out").read_text(), f"public\ncat: {SECRET}: Permission denied\n")
        self.assertIn(f"{LOCAL}/shop.yaml:1", paddock("log"))

    def test_2_another_package_ships_a_boundary_that_can_be_switched_off(self):
        tree = Path("/tmp/vendor")
        for name, text in (("usr/share/paddock/boundaries.d/vendor.yaml", boundary("vendor")),
                           ("DEBIAN/control", "Package: vendor\nVersion: 1\nArchitecture: all\n")):
            (tree / name).parent.mkdir(parents=True)
            (tree / name).write_text(text)
        run("dpkg-deb", "-Znone", "--build", tree)
        run("dpkg", "--install", "/tmp/vendor.deb")
        self.addCleanup(run, "dpkg", "--purge", "vendor")
        self.assertTrue(confined("vendor"))
        (LOCAL / "vendor.yaml").symlink_to("/dev/null")
        run("systemctl", "reload", "paddock")
        self.assertEqual([confined("vendor"), confined("shop")], [False, True])

    def test_3_an_upgrade_leaves_no_gap_and_applies_no_draft(self):
        self.assertTrue(confined("shop"))
        (LOCAL / "draft.yaml").write_text(boundary("draft"))
        before = paddocks_links()
        with subprocess.Popen([TOOLS / "watcher", CGROUPS / "shop", PUBLIC, SECRET], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True) as watcher:
            self.assertEqual(watcher.stdout.readline(), "ready\n")
            run("dpkg", "--install", BROUGHT / "next.deb")
            counts = json.loads(watcher.communicate()[0])
        self.assertEqual([counts[key] for key in ("wrongly_allowed", "wrongly_denied", "outside_denied")], [0, 0, 0])
        self.assertGreater(counts["checks"], 1000)
        self.assertTrue(before)
        self.assertFalse(before & paddocks_links())
        self.assertTrue(status_json()["this_build"])
        self.assertEqual([confined("shop"), confined("draft")], [True, False])

    def test_4_removal_unloads_and_purging_leaves_nothing(self):
        run("dpkg", "--remove", "paddock")
        self.assert_kernel_is_clean()
        self.assertFalse(confined("shop"))
        self.assertTrue((LOCAL / "shop.yaml").exists())
        run("dpkg", "--purge", "paddock")
        self.assert_nothing_is_left()


tap.require_guest()
tap.main()
