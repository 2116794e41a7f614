#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The shipped boundaries for an identity-aware proxy, unchanged, with nginx as the proxy."""

import base64
import ctypes
import errno
import os
import shutil
import signal
import socket
import subprocess
import unittest
from pathlib import Path

import tap
from live_policy import CGROUPS, enter, errno_in, log_records, paddock, remove_cgroups, wait_for

SLICE = CGROUPS / "proxytest.slice"
PROXY, SERVICE, TENANT = (SLICE / f"{name}.service"
                          for name in ("identity-proxy", "sandbox-service", "sandbox-tenant@a"))
KEYS = Path("/etc/identity-proxy/keys")
DIRECTORIES = [KEYS.parent, *map(Path, ["/run/identity-proxy", "/opt/sandbox-service", "/sandbox"])]
NGINX = f"""daemon off; pid /run/identity-proxy/pid; error_log /run/identity-proxy/errors; user www-data; events {{}}
http {{ access_log off; server {{ listen 127.0.0.1:443; location / {{
    auth_basic sandbox; auth_basic_user_file {KEYS}/users; proxy_pass http://127.0.0.1:8081; }} }} }}"""
SIGNED_IN = b"Authorization: Basic " + base64.b64encode(b"ada:sesame") + b"\r\n"
PTRACE_SEIZE = 0x4206
libc = ctypes.CDLL(None, use_errno=True)


def fetch(port, header=b"", seconds=30):
    with socket.socket() as client:
        client.settimeout(seconds)
        if client.connect_ex((b"127.0.0.1", port)) == errno.EAGAIN:
            raise OSError(errno.ETIMEDOUT, "no answer")
        client.sendall(b"GET / HTTP/1.0\r\n" + header + b"\r\n")
        return b"".join(iter(lambda: client.recv(4096), b""))


def expect_reply(port, header, text):
    if text not in fetch(port, header):
        raise OSError(errno.EPROTO, "another reply")


def listening(port):
    return f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


def seize(pid):
    if libc.ptrace(PTRACE_SEIZE, pid, None, None):
        raise OSError(ctypes.get_errno(), "ptrace")


class Proxy(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        tap.require_guest()
        for directory in DIRECTORIES:
            directory.mkdir()
            cls.addClassCleanup(shutil.rmtree, directory)
        KEYS.mkdir()
        (KEYS / "users").write_text("ada:{PLAIN}sesame\n")
        (KEYS.parent / "nginx.conf").write_text(NGINX)
        Path("/opt/sandbox-service/bin").mkdir()
        Path("/opt/sandbox-service/index.html").write_text("the sandbox")
        shutil.copy("/bin/busybox", "/opt/sandbox-service/bin/httpd")
        for cgroup in PROXY, SERVICE, TENANT:
            cgroup.mkdir(parents=True)
        cls.addClassCleanup(remove_cgroups, SLICE)
        paddock("apply", "policies/examples/identity-proxy.yaml")
        cls.addClassCleanup(paddock, "remove", "identity-proxy", "sandbox-service", "sandbox-tenant")
        cls.start(SERVICE, 8081, "/opt/sandbox-service/bin/httpd", "-f", "-p", "127.0.0.1:8081", "-h",
                  "/opt/sandbox-service")
        cls.proxy = cls.start(PROXY, 443, "/usr/sbin/nginx", "-c", KEYS.parent / "nginx.conf")

    @classmethod
    def start(cls, cgroup, port, *command):
        server = subprocess.Popen(command, preexec_fn=lambda: enter(cgroup))
        cls.addClassCleanup(wait_for, lambda: "populated 0" in (cgroup / "cgroup.events").read_text(), "its end")
        cls.addClassCleanup(server.wait)
        cls.addClassCleanup((cgroup / "cgroup.kill").write_text, "1")
        wait_for(lambda: listening(port) or server.poll() is not None, f"port {port}")
        assert server.poll() is None, paddock("log")
        return server.pid

    def assert_only_tenant_denied(self, action, error):
        self.assertEqual([errno_in(None, action), errno_in(TENANT, action)], [0, error])

    def test_a_tenant_reaches_the_service_only_by_signing_in(self):
        self.assertEqual(errno_in(TENANT, lambda: expect_reply(443, SIGNED_IN, b"the sandbox")), 0, paddock("log"))
        self.assertEqual(errno_in(TENANT, lambda: expect_reply(443, b"", b"401 Unauthorized")), 0)
        self.assertEqual(errno_in(TENANT, lambda: socket.socket().connect((b"127.0.0.1", 8081))), errno.EACCES)

    def test_the_service_answers_nobody_but_the_proxy(self):
        self.assertEqual(errno_in(PROXY, lambda: expect_reply(8081, b"", b"the sandbox")), 0)
        self.assertEqual(errno_in(None, lambda: fetch(8081, seconds=1)), errno.ETIMEDOUT)
        self.assertIn("accept", [record["verb"] for record in log_records("sandbox-service")])

    def test_the_keys_are_denied_under_every_mount_name(self):
        self.assert_only_tenant_denied(lambda: os.open(KEYS / "users", os.O_RDONLY), errno.EACCES)
        Path("/sandbox/own").write_text("")
        for name, source, inner in [("directory", KEYS, "/users"), ("file", KEYS / "users", ""),
                                    ("parent", "/etc", "/identity-proxy/keys/users"), ("root", "/", f"{KEYS}/users")]:
            point = Path("/sandbox") / name
            point.mkdir() if inner else point.touch()
            subprocess.run(["mount", "--bind", source, point], check=True)
            self.addCleanup(subprocess.run, ["umount", point], check=True)
            with self.subTest(name):
                self.assert_only_tenant_denied(lambda: os.open(f"{point}{inner}", os.O_RDONLY), errno.EACCES)
        self.assertEqual(errno_in(TENANT, lambda: os.open("/sandbox/root/sandbox/own", os.O_RDONLY)), 0)
        self.assertEqual(errno_in(TENANT, lambda: os.link(KEYS / "users", "/sandbox/link")), errno.EACCES)

    def test_a_tenant_cannot_touch_the_proxy(self):
        self.assert_only_tenant_denied(lambda: seize(self.proxy), errno.EPERM)
        self.assert_only_tenant_denied(lambda: os.kill(self.proxy, signal.SIGURG), errno.EPERM)
        for entry in "mem", "environ", f"root{KEYS}/users":
            self.assert_only_tenant_denied(lambda: os.open(f"/proc/{self.proxy}/{entry}", os.O_RDONLY), errno.EACCES)


tap.main()
