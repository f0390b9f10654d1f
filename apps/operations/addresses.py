"""Where the web server listens."""

import socket
from argparse import ArgumentParser

from django.conf import settings

from minesafety.refusal import Refusal

LOOPBACK = "127.0.0.1"


def add_address_options(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--host", default=LOOPBACK, help="the address to listen on; 0.0.0.0 opens it to others")


def bind(host: str, port: int) -> socket.socket:
    """Waitress would bind with SO_REUSEADDR, which on Windows lets a second server take a port that is in use."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None


def from_here(host: str) -> str:
    """The name by which this machine reaches a server that listens on `host`."""
    return {"0.0.0.0": LOOPBACK, "::": "localhost"}.get(host, host)


def as_in_urls(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def address_of(host: str, port: int) -> str:
    return settings.PUBLIC_URL or f"http://{as_in_urls(from_here(host))}:{port}"
