# SPDX-License-Identifier: GPL-2.0-only
"""For guest tests of the agent: a node with no kubelet, whose pods are only cgroups, and a stand-in API server."""

import errno
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from live_policy import CGROUPS, LiveCase, can_read, errno_in, paddock, wait_for
from stand_in_api import Object, StandIn

AGENT = Path("build/paddock-agent").resolve()
STORE = Path("/var/lib/paddock/agent")
PUBLIC = Path("/run/paddock/agent/public")
CONTAINER = "c0" * 32
VOLUME = "volumes/kubernetes.io~projected/paddock-agent-token"


class AgentCase(LiveCase):
    def setUp(self) -> None:
        super().setUp()
        self.api = StandIn(self.files)
        self.api.start()
        self.addCleanup(self.api.stop)
        STORE.mkdir(parents=True)
        self.addCleanup(shutil.rmtree, STORE)
        self.addCleanup(shutil.rmtree, PUBLIC.parent, ignore_errors=True)
        (STORE / "settings").touch()
        shutil.copy(self.api.certificate, STORE)
        # Withdrawing then leaves the programs loaded, for the next test.
        self.apply(self.boundary())
        self.addCleanup(subprocess.run, [AGENT, "withdraw"], check=True)
        installer = self.put_pod("installer", "paddock", {"app.kubernetes.io/name": "paddock-agent"})
        self.volume = self.give_token(installer["metadata"]["uid"], "first")
        self.settings = {"KUBERNETES_SERVICE_HOST": self.api.SERVICE, "KUBERNETES_SERVICE_PORT": str(self.api.port),
                         "PADDOCK_NODE": "node", "PADDOCK_NAMESPACE": "paddock", "PADDOCK_VOLUME": str(self.volume),
                         "PADDOCK_CGROUP": f"/{self.container(installer).relative_to(CGROUPS)}"}

    def give_token(self, uid: str, token: str) -> Path:
        volume = self.files / "kubelet/pods" / uid / VOLUME
        volume.mkdir(parents=True, exist_ok=True)
        (volume / "token").write_text(token)
        return volume

    def start(self, role: str = "node") -> subprocess.Popen[bytes]:
        process = subprocess.Popen([AGENT, role], env=self.settings, start_new_session=True)
        self.addCleanup(self.kill, process)
        return process

    def start_statuses(self) -> subprocess.Popen[bytes]:
        credentials = Path("/var/run/secrets/kubernetes.io/serviceaccount")
        credentials.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.api.certificate, credentials)
        (credentials / "token").write_text("first")
        return self.start("statuses")

    def kill(self, process: subprocess.Popen[bytes]) -> None:
        if process.returncode is None:
            os.killpg(process.pid, 9)
            process.wait()

    def put_pod(self, name: str, namespace: str = "shop", labels: dict[str, str] | None = None, **spec: Any) -> Object:
        status = {"phase": "Pending", "qosClass": "Burstable", "conditions": [{"type": "Ready", "status": "True"}],
                  "containerStatuses": [{"name": "main", "containerID": f"containerd://{CONTAINER}"}]}
        return self.api.put("pods", name, namespace, {"labels": labels or {}}, spec=spec, status=status)

    def container(self, pod: Object) -> Path:
        path = self.top / f"kubepods/burstable/pod{pod['metadata']['uid']}" / CONTAINER
        path.mkdir(parents=True, exist_ok=True)
        return path

    def put_boundary(self, name: str, namespace: str = "", denies: Path | None = None, **keys: Any) -> Object:
        """By default it denies only `denied`: to the namespace shop, or to its own."""
        spec = {"default": "allow", "deny": {"read": str(denies or self.denied)},
                **({} if namespace else {"select": {"pods": {"namespace": "shop"}}}), **keys}
        return self.api.put("boundaries" if namespace else "clusterboundaries", name, namespace, spec=spec)

    def status_of(self, name: str, namespace: str = "") -> Object:
        one = self.api.get("boundaries" if namespace else "clusterboundaries", name, namespace) or {}
        current = one.get("status", {}).get("observedGeneration") == one["metadata"]["generation"]
        return one["status"] if current else {}

    def is_held(self, cgroup: Path) -> bool:
        """Executing a file that is no program fails either way, and the error tells which."""
        decoy = self.file("no-program", "text")
        decoy.chmod(0o755)
        code = errno_in(cgroup, lambda: os.execv(decoy, ["decoy"]))
        self.assertIn(code, (errno.EACCES, errno.ENOEXEC))
        return code == errno.EACCES

    def wait_until_denied(self, pod: Object, path: Path | None = None) -> None:
        wait_for(lambda: not can_read(self.container(pod), path or self.denied), "the denial", 120)

    def wait_until_allowed(self, pod: Object, path: Path | None = None) -> None:
        wait_for(lambda: can_read(self.container(pod), path or self.denied), "the release", 120)

    def assert_starts_confined(self, pod: Object) -> None:
        """At no moment may it be free to start and yet unconfined."""
        wait_for(lambda: not self.is_held(self.container(pod)), "the pod to be judged", 120)
        self.assert_confined(self.container(pod))

    def reboot(self) -> None:
        """As far as the agent can tell. It must not be running."""
        saved = (STORE / "boot.json").read_text()
        subprocess.run([AGENT, "withdraw"], check=True)
        (STORE / "boot.json").write_text(saved)
        shutil.rmtree(PUBLIC.parent)
        self.assertNotIn("paddock-unjudged-pods", paddock("status", status=None))
