#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Each rule set lets a real program do its work with no denial, and that work fails without the set."""

import socket
import ssl
import subprocess
import threading
from pathlib import Path

import tap
from live_policy import LiveCase, can_read, enter, log_records

ANSWER = b"\xc0\x0c\x00\x01\x00\x01\x00\x00\x00\x3c\x00\x04\x7f\x00\x00\x07"
TRUSTED = Path("/etc/ssl/certs/rule-sets-test.pem")


def answer_queries(server):
    """Every name has the address 127.0.0.7. An empty datagram ends it."""
    while (asked := server.recvfrom(512))[0]:
        query, client = asked
        question = query[12:query.index(b"\0", 12) + 5]
        server.sendto(query[:2] + b"\x81\x80\x00\x01\x00\x01\x00\x00\x00\x00" + question + ANSWER, client)


def serve_page(listener, context):
    with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
        connection.recv(4096)
        connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 7\r\n\r\ntrusted")


class RuleSets(LiveCase):
    def check(self, name, command, expected, also=("base",), **allow):
        lacking = self.cgroup("lacking")
        common = {"default": None, "deny": None, "allow": allow or None}
        self.apply(self.boundary(include=[name, *also], **common),
                   self.boundary("-lacking", select={"cgroups": f"/{self.name}/lacking"}, include=list(also), **common))
        options = {"capture_output": True, "text": True, "cwd": self.files, "stdin": subprocess.DEVNULL,
                   "env": {"PATH": "/usr/bin", "LANG": "C.UTF-8", "TERM": "xterm", "SHELL": "/bin/sh", "HOME": "/none"}}
        done = subprocess.run(command, preexec_fn=lambda: enter(self.inside), **options)
        self.assertEqual([(one["verb"], one["object"]) for one in log_records(self.name)], [])
        self.assertIn(expected, done.stdout, done.stderr)
        try:
            self.assertNotIn(expected, subprocess.run(command, preexec_fn=lambda: enter(lacking), **options).stdout)
        except PermissionError:
            pass
        self.assertNotEqual(log_records(self.name + "-lacking"), [])
        self.assertEqual([can_read(self.inside, Path("/etc/shadow")), can_read(self.inside, self.denied)], [False] * 2)

    def test_base(self):
        self.check("base", ["date", "-ud", "@0", "+%Y"], "1970", also=(), execute="/usr/bin/date")

    def test_users(self):
        self.check("users", ["id", "1000"], "(tester)", execute="/usr/bin/id")

    def test_shell(self):
        script = ("cat <<E | sort | awk '{print toupper($0)}' | sed s/A/C/ | tr -d '\\n'\nb\na\nE\n"
                  "sh -c true 2>/dev/null")
        self.check("shell", ["bash", "-c", script], "CB")

    def test_terminal(self):
        script = "import curses, os; curses.setupterm(); print('opened', open(os.ttyname(os.openpty()[1])).isatty())"
        self.check("terminal", ["python3", "-Ic", script], "opened True", also=("base", "python"))

    def test_python(self):
        self.check("python", ["python3", "-Ic", "import decimal, hashlib; print(decimal.Decimal(1) / 8)"], "0.125")

    def test_build_tools(self):
        (self.files / "tree").mkdir()
        self.file("tree/a.c", "#include <math.h>\nint main(void) { return 0; }\n")
        self.file("tree/Makefile", "all: a.o\n\tar rcs a.a a.o && cc -o a a.a -lm && strip a && echo built\n")
        self.check("build-tools", ["make", "-sC", "tree"], "built", write=f"{self.files}/tree/**")

    def test_dns_client(self):
        settings = Path("/etc/resolv.conf")
        if settings.exists() or settings.is_symlink():
            self.addCleanup(settings.rename("/etc/resolv.conf.kept").rename, settings)
        settings.write_text("nameserver 127.0.0.53\n")
        self.addCleanup(settings.unlink)
        with socket.socket(type=socket.SOCK_DGRAM) as server:
            server.bind(("127.0.0.53", 53))
            answering = threading.Thread(target=answer_queries, args=[server])
            answering.start()
            try:
                script = "import socket; print(socket.gethostbyname('shop.test'))"
                self.check("dns-client", ["python3", "-Ic", script], "127.0.0.7", also=("base", "python"))
            finally:
                server.sendto(b"", server.getsockname())
                answering.join()

    def test_tls_client(self):
        key = self.files / "key.pem"
        TRUSTED.parent.mkdir(exist_ok=True)
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", TRUSTED], capture_output=True,
                       check=True)
        self.addCleanup(TRUSTED.unlink)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(TRUSTED, key)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
            threading.Thread(target=serve_page, args=[listener, context], daemon=True).start()
            self.check("tls-client", ["curl", "-qsm", "60", "--cacert", TRUSTED, f"https://127.0.0.1:{port}/"],
                       "trusted", also=("base", "users"), execute="/usr/bin/curl", connect=f"tcp 127.0.0.1 {port}")
        self.assertFalse(can_read(self.inside, key))


tap.main()
