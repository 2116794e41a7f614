#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""podman and Docker, unchanged, under the shipped baseline and the strictest boundary."""

import functools
import json
import os
import shutil
import socket
from pathlib import Path

import tap
from live_policy import log_records, paddock, wait_for
from workloads import WorkloadCase, attempt_in, cgroup_of, outcomes, rootfs, run, text_of

IMAGE = "localhost/tiny"
ROOTLESS = ("setpriv", "--reuid=tester", "--regid=tester", "--init-groups", "env", "--chdir=/", "HOME=/home/tester",
            "XDG_RUNTIME_DIR=/run/user/1000", "podman")

# As PID 1, the shell hears the stop signal only through its trap.
WORKLOAD = """
attempt read /denied read /allowed read /named read /proc/sys/kernel/msgmax >>/volume/output
trap 'echo stopped >>/volume/output; exit 0' TERM
cat /proc/sys/kernel/msgmax >>/volume/output
read -r line <>/volume/never
"""

# In a service, podman would leave each container's monitor in that service's cgroup.
os.environ.pop("INVOCATION_ID", None)


@functools.cache
def load_image(*engine):
    run("tar", "-C", rootfs(), "-cf", "/srv/tiny.tar", ".")
    run(*engine, "import", "/srv/tiny.tar", IMAGE)


class Engines(WorkloadCase):
    def volume(self):
        volume = self.files / "volume"
        volume.mkdir()
        run("mkfifo", "-m", "666", volume / "never")
        volume.chmod(0o777)
        return volume

    def strictest(self):
        """Nothing is allowed but what WORKLOAD itself does."""
        allow = {"execute": "/usr/bin/{busybox,attempt}", "read": ["/allowed", "/named", "/proc/sys/kernel/msgmax"],
                 "write": "/volume/*"}
        return self.policy(self.boundary("-strict", select={"containers": "all"}, default="deny", deny=None,
                                         allow=allow))

    def live_a_life(self, *engine, health, flags=()):
        volume, name = self.volume(), self.name
        self.install_hook()
        paddock("apply", self.example("containers"), self.strictest())
        self.addCleanup(run, *engine, "rm", "--force", name)
        run(*engine, "run", "--detach", "--name", name, "--network=none", "--sysctl=kernel.msgmax=4321", *flags,
            f"--volume={volume}:/volume", f"--volume={name}:/named", "--health-cmd=attempt read /allowed",
            IMAGE, "sh", "-c", WORKLOAD)

        def started(times):
            wait_for(lambda: text_of(volume / "output").count("4321") == times, "the workload")

        started(1)
        output = run(*engine, "exec", "--tty", name, "sh", "-c", "[ -t 1 ] && attempt read /denied read /allowed",
                     status=1)
        self.assertEqual(outcomes(output), ["EACCES", "ok"], output)
        health()
        run(*engine, "restart", "--time=100", name)
        started(2)
        records = log_records(name + "-strict")
        run(*engine, "stop", "--time=100", name)

        output = text_of(volume / "output")
        self.assertEqual(outcomes(output), ["EACCES", "ok", "ok", "ok"] * 2)
        self.assertEqual(output.count("stopped"), 2)
        self.assertEqual((self.denials(), self.denials("-strict")), (set(), {"read /denied"}))
        return records

    def podman_lives(self, *podman, flags=()):
        return self.live_a_life(*podman, flags=("--health-interval=disable", *flags),
                                health=lambda: run(*podman, "healthcheck", "run", self.name))

    def assert_named(self, records, runtime):
        self.assertEqual({(record["runtime"], record["container_name"]) for record in records}, {(runtime, self.name)})

    def test_podman_with_crun(self):
        load_image("podman")
        self.assert_named(self.podman_lives("podman", "--runtime=crun"), "podman")

    def test_podman_with_runc(self):
        load_image("podman")
        self.assert_named(self.podman_lives("podman", "--runtime=runc", flags=["--tty"]), "podman")

    def test_rootless_podman(self):
        run("systemctl", "start", "user@1000.service")
        self.addCleanup(run, "systemctl", "stop", "user@1000.service")
        load_image(*ROOTLESS)
        records = self.podman_lives(*ROOTLESS)
        self.assertEqual({(record["runtime"], record["uid"]) for record in records}, {("podman", 1000)})

    def test_docker(self):
        # The guest has no network for Docker to set up.
        Path("/etc/docker").mkdir(exist_ok=True)
        Path("/etc/docker/daemon.json").write_text(json.dumps({"bridge": "none", "iptables": False}))
        self.addCleanup(run, "systemctl", "stop", "docker.socket", "docker.service", "containerd.service")
        run("systemctl", "start", "docker.service")
        load_image("docker")

        def health():
            wait_for(lambda: run("docker", "inspect", "--format={{.State.Health.Status}}", self.name) == "healthy\n",
                     "a health check", 200)

        self.assert_named(self.live_a_life("docker", health=health, flags=["--health-interval=4s"]), "docker")

    def decoys(self):
        """Steps that reach for a secret, a disk, a runtime's socket and a process of the host."""
        secret = Path("/etc") / self.name
        secret.touch()
        self.addCleanup(secret.unlink)
        disk = run("losetup", "--find", "--show", self.file("disk", "0" * 4096)).strip()
        self.addCleanup(run, "losetup", "--detach", disk)
        sockets = Path("/run/podman") / self.name
        sockets.mkdir(parents=True)
        self.addCleanup(shutil.rmtree, sockets)
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind(f"{sockets}/podman.sock")
        listener.listen()
        return (f"read /host{secret} read {disk} connect /host{sockets}/podman.sock "
                f"trace {self.spawn('sleep', 'infinity').pid} read /allowed")

    def test_privileged_container(self):
        load_image("podman")
        volume, steps = self.volume(), self.decoys()
        script = f"trap exit TERM; while attempt {steps} >>/volume/output; read -r line <>/volume/never; do :; done"
        self.addCleanup(run, "podman", "rm", "--force", "--time=0", self.name)
        run("podman", "run", "--detach", "--name", self.name, "--network=none", "--privileged", "--pid=host",
            "--volume=/:/host", f"--volume={volume}:/volume", IMAGE, "sh", "-c", script)

        def results(turn):
            wait_for(lambda: len(outcomes(text_of(volume / "output"))) == 5 * turn, "the container")
            return outcomes(text_of(volume / "output"))[-5:]

        denied = ["EACCES", "EACCES", "EACCES", "EPERM", "ok"]
        self.assertEqual(results(1), ["ok"] * 5)
        self.apply(self.boundary(select={"containers": "all"}, deny=None))
        (volume / "never").write_text("\n")
        self.assertEqual(results(2), denied, "a later apply confines it")
        run("podman", "restart", self.name)
        self.assertEqual(results(3), denied, "it starts under the boundary")
        self.assertEqual({record.get("guard") for record in log_records(self.name)},
                         {"host-mounts", "raw-devices", "runtime-sockets", "other-processes"}, self.denials())
        self.assertRegex(paddock("status"), rf"podman [0-9a-f]{{12}} \({self.name}\)")

        # crun puts the workload in a child of the container's scope. The monitor's scope is a sibling.
        pids = run("podman", "inspect", "--format={{.State.Pid}} {{.State.ConmonPid}}", self.name).split()
        workload, monitor = map(cgroup_of, pids[-2:])
        self.assertEqual((workload.name, workload.parent.parent), ("container", monitor.parent))
        disk = steps.split()[2:4]
        self.assertEqual(attempt_in(workload, *disk) + attempt_in(monitor, *disk), ["EACCES", "ok"])


tap.main()
