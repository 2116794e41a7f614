# SPDX-License-Identifier: GPL-2.0-only
"""The disks that are made for one boot."""

import shlex
import shutil
import subprocess
from pathlib import Path

from cache import HERE

CHECKOUT = HERE.parent.parent
# Sparse, and fixed because a resumed machine remembers the sizes of its disks.
CHECKOUT_DISK_SIZE = "2G"
# An arm64 guest finds this in the place of build/.
ARM64_BUILD = CHECKOUT / "build/arm64"
LEFT_OUT = ("./.git", "./build/test-logs", "./build/lint", "./build/selftests/host", "./build/arm64", "*.qcow2")
GUEST_FILES = ("init-root", "run-command", "guest-command.service")


def checkout_disk(scratch: Path, command: list[str], settings: dict[str, str], brought: Path | None,
                  arm64: bool) -> Path:
    """Copies the checkout and the job to a disk.

    Unlike a shared directory, a copy is fast under emulation and does not change when the host rebuilds.
    """
    tree, disk = scratch / "checkout", scratch / "checkout.ext4"
    job = tree / ".guest"
    job.mkdir(parents=True)
    excludes = [f"--exclude={pattern}" for pattern in (*LEFT_OUT, *(["./build"] if arm64 else []))]
    # A build running beside this may change or remove files, which tar reports with status 1.
    with subprocess.Popen(["tar", "-cC", CHECKOUT, "--warning=none", *excludes, "."],
                          stdout=subprocess.PIPE) as reader:
        subprocess.run(["tar", "-xpC", tree], stdin=reader.stdout, check=True)
    if reader.returncode not in (0, 1):
        raise subprocess.CalledProcessError(reader.returncode, reader.args)

    if arm64:
        shutil.copytree(ARM64_BUILD, tree / "build")
    if brought:
        shutil.copytree(brought, tree / ".brought")
    for name in GUEST_FILES:
        shutil.copy(HERE / name, job)
    settings = {"checkout": str(CHECKOUT), **settings}
    (job / "settings").write_text("".join(f"{key}={shlex.quote(value)}\n" for key, value in settings.items()))
    (job / "command").write_text(f"exec {shlex.join(command)}\n")

    disk.touch()
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-O", "^has_journal,^resize_inode", "-d", tree, disk,
                    CHECKOUT_DISK_SIZE], check=True)
    shutil.rmtree(tree)
    return disk


def written(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def overlay(path: Path, image: Path) -> Path:
    """Makes the file that takes the guest's writes to `image`, unless an earlier boot left it."""
    if not written(path):
        subprocess.run(["qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", image, path], check=True)
    return path
