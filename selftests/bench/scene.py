# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark's files, and the same rules for each rival."""

import contextlib
import json
import os
import random
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

TOP = Path("/paddock-bench")
CGROUPS = Path("/sys/fs/cgroup/paddock-bench")
NAME = "bench"
PORT = 18080
ADDRESSES = ["127.0.0.1", "127.128.0.1"]
HOST_NAME = "bench.example.com"
RESOLVER = "127.53.0.1"
SECRET = TOP / "secret"
SCRATCH = TOP / "scratch"
NEAR = TOP / "srv/www/index.html"
DEEP = TOP / "srv/www/static/assets/images/icons/large/dark/logo.png"
NAMED = TOP / "etc/shop/shop.conf"
WRITABLE = TOP / "var/tmp"
# Bind mounts, on the host and in the container, by their sources.
VOLUMES = {TOP / "srv": TOP / "mnt", TOP / "var": TOP / "data"}
CONTAINER = TOP / "container"
# A file that stands for the container's mount namespace.
NAMESPACE = CONTAINER / "namespace"
MEMORY = TOP / "var/memory"
ARCHIVE = TOP / "srv/www/tree.tar"
NGINX_CONFIG = TOP / "srv/www/nginx.conf"


def on_volume(path: Path) -> Path:
    return next(point / path.relative_to(source) for source, point in VOLUMES.items() if path.is_relative_to(source))


# A letter for read, write or execute, and a tree or a file. Landlock is cheapest with a rule on a file's own directory.
RULES = [
    ("x", Path("/usr")),
    ("r", Path("/etc")),
    ("r", Path("/proc")),
    ("r", NEAR.parent),
    ("r", on_volume(NEAR.parent)),
    ("r", NAMED),
    ("w", WRITABLE),
    ("w", on_volume(WRITABLE)),
    ("w", MEMORY),
]


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def print_table(heading: list[str], rows: list[list[object]]) -> None:
    print()
    for row in [heading, ["---"] * len(heading), *rows]:
        print("| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row) + " |", flush=True)


def filler(count: int) -> list[str]:
    """Rules for files that the cases never open, beside those that they do."""
    homes = [f"{TOP}", f"{TOP}/etc", f"{TOP}/etc/shop", "/opt"]
    return [f"{homes[i % 4]}/app{i // 40}/{('data', 'conf')[i // 4 % 2]}/item{i}{'/**' * (i % 3 == 0)}"
            for i in range(count)]


def filler_addresses(count: int) -> list[str]:
    """Scattered around the second of ADDRESSES, and far from the first."""
    return [f"127.{number >> 16}.{number >> 8 & 255}.{number & 255}"
            for number in random.Random(5).sample(range(64 << 16, 192 << 16), count)]


def boundary(name: str, cgroups: str, rules: int = 0, addresses: int = 0, by_name: bool = False) -> str:
    """With every guard on, and that many more rules for files and for addresses, or with HOST_NAME in their place."""
    allow: dict[str, list[str]] = {
        "execute": [], "read": filler(rules), "write": [], "device": ["char 1:3"], "listen": [f"tcp {PORT}"],
        "connect": [f"udp {address} {PORT}" for address in [*ADDRESSES, *filler_addresses(addresses)]],
    }
    if by_name:
        allow["connect"] = [f"udp {HOST_NAME} 127.0.0.0/8 {PORT}", f"udp {RESOLVER} 53"]
    for letter, path in RULES:
        allow[{"x": "execute", "r": "read", "w": "write"}[letter]].append(f"{path}/**" if path != NAMED else f"{path}")
    return json.dumps({"version": 2, "boundary": name, "select": {"cgroups": cgroups}, "allow": allow}, indent=0)


def apparmor_profile(extra: list[str]) -> str:
    modes = {"x": "rmix", "r": "r", "w": "rwlk"}
    rules = [f"{path}{'' if path == NAMED else '/{,**}'} {modes[letter]}," for letter, path in RULES]
    rules += [f"{path} r," for path in extra]
    return "\n".join([f"profile paddock-{NAME} {{", "network inet,", "unix,", "signal,", "/dev/null rw,", *rules,
                      "}\n"])


def landlock_options() -> list[str]:
    return [word for letter, path in [*RULES, ("w", Path("/dev/null"))] for word in ("-l", f"{letter}:{path}")]


def remove_cgroups(top: Path) -> None:
    for directory, _, _ in os.walk(top, topdown=False):
        os.rmdir(directory)


def fill(root: Path) -> None:
    for path in (NEAR, DEEP, NAMED, SECRET, WRITABLE / "used"):
        (root / path.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
        (root / path.relative_to("/")).write_text("text\n")
    for directory in (SCRATCH, MEMORY, *VOLUMES.values()):
        (root / directory.relative_to("/")).mkdir()


@contextlib.contextmanager
def container() -> Iterator[None]:
    """A mount namespace whose root is an overlay with the same files as the host's, and with the same volumes."""
    image = CONTAINER / "image"
    for name in ("upper", "work", "root", *(f"image/{name}" for name in ("usr", "etc", "dev", "proc", "sys", "old"))):
        (CONTAINER / name).mkdir(parents=True)
    fill(image)
    (image / "dev/null").touch()
    steps = [f"cd {CONTAINER}", "mount -t overlay -o lowerdir=image,upperdir=upper,workdir=work bench root", "cd root",
             "mount -t proc proc proc", "mount -t sysfs sysfs sys", "mount --bind /sys/fs/cgroup sys/fs/cgroup",
             *(f"mount --bind {source} .{point}" for source, point in VOLUMES.items()),
             "exec python3 -c 'import ctypes, sys; c = ctypes.CDLL(None); "
             'assert not c.pivot_root(b".", b"old") and not c.umount2(b"old", 2); '
             "print(flush=True); sys.stdin.read()'"]
    with subprocess.Popen(["unshare", "--mount", "sh", "-ec", "\n".join(steps)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as holder:
        if not holder.stdout or not holder.stdout.readline():
            raise OSError("cannot make the container")
        NAMESPACE.symlink_to(f"/proc/{holder.pid}/ns/mnt")
        yield


@contextlib.contextmanager
def files() -> Iterator[None]:
    TOP.mkdir()
    with contextlib.ExitStack() as undo:
        undo.callback(shutil.rmtree, TOP)
        undo.callback(remove_cgroups, CGROUPS)
        fill(Path("/"))
        undo.enter_context(container())
        binds: list[tuple[list[object], Path]] = [(["--bind", source], point) for source, point in VOLUMES.items()]
        for options, point in [*binds, (["-t", "tmpfs", "bench"], MEMORY)]:
            run("mount", *options, point)
            undo.callback(run, "umount", point)
        run("tar", "-cf", ARCHIVE, "-C", "/usr/include", "linux")
        temporary = " ".join(f"{kind}_temp_path {MEMORY};"
                             for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        NGINX_CONFIG.write_text(
            f"daemon off; master_process off; user root; pid {MEMORY}/pid; error_log stderr; events {{}}\n"
            f"http {{ access_log {MEMORY}/log; {temporary} "
            f"server {{ listen 127.0.0.1:{PORT}; root {NEAR.parent}; }} }}\n")
        yield
