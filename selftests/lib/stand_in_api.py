# SPDX-License-Identifier: GPL-2.0-only
"""Just enough of a Kubernetes API server for the agent, on loopback, with ways to make it misbehave."""

import contextlib
import http.server
import json
import socket
import ssl
import subprocess
import threading
import time
import urllib.parse
import uuid
from pathlib import Path
from typing import Any, NamedTuple

Object = dict[str, Any]


class Request(NamedTuple):
    time: float
    method: str
    kind: str
    query: dict[str, str]
    token: str
    status: int


class Change(NamedTuple):
    version: int
    kind: str
    line: bytes


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    api: "StandIn"

    def log_message(self, *_: Any) -> None:
        pass

    def handle(self) -> None:
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.api.connections.append(self.connection)
        with contextlib.suppress(OSError):
            super().handle()

    def begin(self, status: int, **headers: Any) -> None:
        self.api.requests.append(Request(time.monotonic(), self.command, self.kind, self.query, self.token, status))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def answer(self, status: int, body: Object | bytes, **headers: Any) -> None:
        text = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, Content_Length=len(text), **headers)
        self.wfile.write(text)

    def serve(self) -> None:
        url = urllib.parse.urlsplit(self.path)
        parts = url.path.split("/")[3 if url.path.startswith("/api/") else 4:]
        self.namespace, parts = (parts[1], parts[2:]) if parts[0] == "namespaces" else ("", parts)
        self.kind, self.name = parts[0], "".join(parts[1:2])
        self.query = dict(urllib.parse.parse_qsl(url.query))
        self.token = self.headers["Authorization"].removeprefix("Bearer ")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.token not in self.api.tokens:
            self.answer(401, {"message": "Unauthorized"})
        elif self.kind in self.api.refusals:
            self.answer(self.api.refusals[self.kind], {"message": "refused"}, Retry_After=self.api.retry_after)
        elif self.kind == "endpointslices":
            self.answer(200, {"endpoints": [{"addresses": [self.api.ENDPOINT]}], "ports": [{"port": self.api.port}]})
        elif body:
            self.answer(*self.api.write(self.kind, self.namespace, self.name, json.loads(body)))
        elif "watch" in self.query:
            self.watch()
        else:
            self.answer(*self.api.page(self.kind, int(self.query["limit"]), self.query.get("continue")))

    do_GET = do_POST = do_PATCH = serve

    def watch(self) -> None:
        version, era = int(self.query["resourceVersion"]), self.api.era
        self.begin(200, Transfer_Encoding="chunked")
        while era == self.api.era:
            lines, version = self.api.wait_for_changes(self.kind, version, era)
            if lines:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(lines), lines))
            if version < self.api.oldest:
                break
        self.wfile.write(b"0\r\n\r\n")


class StandIn:
    """It listens on the address of the Service, and on that of the server behind it."""

    SERVICE, ENDPOINT = "127.0.0.1", "127.0.0.2"

    def __init__(self, directory: Path) -> None:
        self.certificate, key = directory / "ca.crt", directory / "key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", "/CN=stand-in", "-addext", f"subjectAltName=IP:{self.SERVICE}", "-keyout", key,
                        "-out", self.certificate], check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)
        self.objects: dict[str, dict[tuple[str, str], bytes]] = {}
        self.changes: list[Change] = []
        self.pages: dict[str, tuple[int, list[bytes]]] = {}
        self.requests: list[Request] = []
        self.connections: list[socket.socket] = []
        self.servers: list[http.server.HTTPServer] = []
        self.tokens = {"first"}
        self.refusals: dict[str, int] = {}
        self.changed = threading.Condition()
        self.port = self.oldest = self.era = self.retry_after = 0

    def start(self, *addresses: str) -> None:
        for address in addresses or (self.SERVICE, self.ENDPOINT):
            server = http.server.ThreadingHTTPServer((address, self.port), type("Bound", (Handler,), {"api": self}))
            server.socket = self.tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
            self.port = server.server_port
            self.servers.append(server)
            threading.Thread(target=server.serve_forever, args=[0.2], daemon=True).start()

    def stop(self) -> None:
        for server in self.servers:
            server.shutdown()
            server.server_close()
        self.servers = []
        for connection in self.connections:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        self.end_watches()

    def end_watches(self) -> None:
        with self.changed:
            self.era += 1
            self.changed.notify_all()

    def compact(self) -> None:
        """A watch from any earlier version has expired."""
        self.oldest = len(self.changes)

    def note(self, kind: str, event: str, one: Object) -> bytes:
        with self.changed:
            one.setdefault("metadata", {})["resourceVersion"] = str(len(self.changes) + 1)
            text = json.dumps(one).encode()
            line = b'{"type":"%s","object":%s}\n' % (event.encode(), text)
            self.changes.append(Change(len(self.changes) + 1, kind, line))
            self.changed.notify_all()
        return text

    def get(self, kind: str, name: str, namespace: str = "") -> Object | None:
        return json.loads(self.objects.get(kind, {}).get((namespace, name), b"null"))

    def all(self, kind: str) -> list[Object]:
        return [json.loads(text) for text in list(self.objects.get(kind, {}).values())]

    def put(self, kind: str, name: str, namespace: str = "", metadata: Object | None = None, **parts: Any) -> Object:
        """Makes the object, or replaces those parts of it."""
        with self.changed:
            old = self.get(kind, name, namespace)
            one = old or {"metadata": {"name": name, "uid": str(uuid.uuid4()), "generation": 0,
                                       "creationTimestamp": f"2026-01-01T{len(self.changes):08}",
                                       **({"namespace": namespace} if namespace else {})}}
            one["metadata"]["generation"] += "spec" in parts
            one["metadata"].update(metadata or {})
            one.update(parts)
            self.objects.setdefault(kind, {})[namespace, name] = self.note(kind, "MODIFIED" if old else "ADDED", one)
        return one

    def delete(self, kind: str, name: str, namespace: str = "") -> None:
        with self.changed:
            self.note(kind, "DELETED", json.loads(self.objects[kind].pop((namespace, name))))

    def write(self, kind: str, namespace: str, name: str, body: Object) -> tuple[int, Object]:
        metadata = body.pop("metadata")
        with self.changed:
            if "status" in body and not self.get(kind, name, namespace):
                return 404, {}
            if "status" in body:
                body["status"] = {key: value for key, value in body["status"].items() if value is not None}
            body.pop("kind", None)
            return 200, self.put(kind, name or str(uuid.uuid4()), namespace, metadata, **body)

    def page(self, kind: str, limit: int, token: str | None) -> tuple[int, Object | bytes]:
        with self.changed:
            if token and token not in self.pages:
                return 410, {"message": "the list has expired"}
            whole = len(self.changes) or 1, [text for _, text in sorted(self.objects.get(kind, {}).items())]
            version, items = self.pages[token] if token else whole
            metadata = {"resourceVersion": str(version)}
            if items[limit:]:
                # A real token is base64 too, and so needs escaping.
                metadata["continue"] = f"{uuid.uuid4()}+/="
                self.pages[metadata["continue"]] = version, items[limit:]
        return 200, b'{"metadata":%s,"items":[%s]}' % (json.dumps(metadata).encode(), b",".join(items[:limit]))

    def wait_for_changes(self, kind: str, version: int, era: int) -> tuple[bytes, int]:
        with self.changed:
            if version < self.oldest:
                return b'{"type":"ERROR","object":{"code":410,"metadata":{}}}\n', version
            self.changed.wait_for(lambda: len(self.changes) > version or era != self.era)
            return b"".join(one.line for one in self.changes[version:] if one.kind == kind), len(self.changes)
