# SPDX-License-Identifier: GPL-2.0-only
"""A test case with the shipped baseline for containers, and with decoys at the host's real paths."""

import shutil
import socket
from pathlib import Path
from typing import Any

import yaml
from engines import TINY, Engine
from live_policy import log_records
from workloads import EXAMPLES, WorkloadCase, outcomes


class BaselineCase(WorkloadCase):
    maxDiff = None

    def confine(self, **keys: Any) -> None:
        """Under this test's own name, so that the log holds only its records."""
        shipped = yaml.safe_load((EXAMPLES / "containers.yaml").read_text())
        # The example's expectations need not hold once keys are added.
        self.apply({**shipped, "boundary": self.name, **({"expect": {}, **keys} if keys else {})})

    def records(self) -> list[dict[str, Any]]:
        return log_records(self.name)

    def shell(self, engine: Engine, script: str, *flags: Any, status: int | None = 0) -> str:
        # An engine copies the two streams apart, and would mix their lines.
        script = f"exec 2>&1; {script}"
        return engine("run", "--rm", "--network=none", *flags, TINY, "sh", "-ec", script, status=status)

    def detach(self, engine: Engine, name: str, *words: Any) -> str:
        """`words` are flags, the image and its command. Returns the container's name."""
        name = f"{self.name}-{name}"
        self.addCleanup(engine.remove, name)
        engine("run", "--detach", f"--name={name}", *words)
        return name

    def named_volume(self, engine: Engine, name: str) -> str:
        self.addCleanup(engine, "volume", "rm", "--force", f"{self.name}-{name}")
        return f"{self.name}-{name}"

    def directory(self, path: Path | str) -> Path:
        """Whatever part of the path is new goes again after the test."""
        path = Path(path)
        if missing := [one for one in (path, *path.parents) if not one.exists()]:
            path.mkdir(parents=True)
            self.addCleanup(shutil.rmtree, missing[-1])
        return path

    def decoy(self, path: Path | str, text: str = "") -> Path:
        path = Path(path)
        self.directory(path.parent)
        with path.open("x") as file:
            file.write(text)
        self.addCleanup(path.unlink)
        return path

    def listener(self, address: str, kind: int = socket.SOCK_STREAM) -> None:
        """An address that starts with @ is abstract."""
        listener = self.enterContext(socket.socket(socket.AF_UNIX, kind))
        if address.startswith("@"):
            listener.bind(f"\0{address[1:]}")
        else:
            self.directory(Path(address).parent)
            listener.bind(address)
            self.addCleanup(Path(address).unlink)
        if kind != socket.SOCK_DGRAM:
            listener.listen()

    def assert_own_files_work(self, engine: Engine) -> None:
        """A volume, and the files that the engine keeps in its store for each container."""
        self.confine(deny={"read": "/denied"})
        output = self.shell(engine, """
            echo written >/volume/file
            echo written >/dev/shm/file
            echo '127.0.0.2 written' >>/etc/hosts
            cat /etc/hostname /volume/file /dev/shm/file /etc/hosts
            ! cat /denied
        """, f"--volume={self.named_volume(engine, 'own')}:/volume")
        self.assertEqual(output.split().count("written"), 3, output)
        self.assertEqual(self.denials(), {"read /denied"})

    def assert_build_is_confined(self, engine: Engine, *flags: str) -> None:
        context = self.directory(self.files / "context")
        (context / "Dockerfile").write_text(f"FROM {TINY}\nRUN attempt read /denied read /allowed >/made; true\n")
        self.confine(deny={"read": "/denied"})
        engine("build", "--network=none", f"--tag=localhost/{self.name}", *flags, context)
        self.addCleanup(engine, "rmi", f"localhost/{self.name}")
        made = engine("run", "--rm", "--network=none", f"localhost/{self.name}", "cat", "/made")
        self.assertEqual((outcomes(made), self.denials()), (["EACCES", "ok"], {"read /denied"}))
