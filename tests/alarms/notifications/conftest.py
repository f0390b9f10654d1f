"""A mail server, and one for webhooks and chat, on loopback."""

import json
import threading
from contextlib import ExitStack
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

LONGEST_CHAT = 4000  # characters, as apprise has it for Mattermost


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.ready.wait()
        status = 400 if len(message.get("text", "")) > LONGEST_CHAT else self.server.status
        if status == 200:
            self.server.received.append(message | {"path": self.path})
        self.send_response(status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Mail(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 Ready\r\n")
        for command in self.rfile:
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 Go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(message_from_bytes(text, policy=policy.default))
            self.wfile.write(b"250 OK\r\n")


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:

        def start(handler, address):
            server = stack.enter_context(ThreadingTCPServer(("127.0.0.1", 0), handler))
            server.received, server.status, server.ready = [], 200, threading.Event()
            server.url = address.format(f"127.0.0.1:{server.server_address[1]}")
            server.ready.set()
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            stack.callback(server.ready.set)
            return server

        yield start


@pytest.fixture
def webhooks(serve):
    return lambda: serve(Webhook, "json://{}/hook/s3cr3t-token?rto=60")


@pytest.fixture
def webhook(webhooks):
    return webhooks()


@pytest.fixture
def mail(serve):
    return serve(Mail, "mailto://{}?from=alarms@mine.example&to=deputy@mine.example")


@pytest.fixture
def chat(serve):
    return lambda address: serve(Webhook, address)
