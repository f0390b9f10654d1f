"""A script's view of a throwaway installation's API."""

import json
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from django.core.files.base import ContentFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from benchmarks.servers import Installation, Server, wait_for

ADMINISTRATOR = """
from django.contrib.auth.models import User
from apps.sites.tokens import create_token
print(create_token(user=User.objects.create_superuser("script")))
"""


class Api:
    """Acts as a new administrator. Paths are relative to `root`."""

    def __init__(self, installation: Installation, server: Server) -> None:
        self.root = f"{server.url}/api/v1/"
        self.token = installation.run("shell", "--no-imports", "-c", ADMINISTRATOR).stdout.strip()

    def call(self, path: str, body: bytes | None = None, content_type: str = "application/json") -> bytes:
        headers = {"Authorization": f"Token {self.token}", "Content-Type": content_type}
        with build_opener(ProxyHandler({})).open(Request(self.root + path, body, headers)) as response:
            return response.read()

    def json(self, path: str, body: Any = None) -> Any:
        return json.loads(self.call(path, None if body is None else json.dumps(body).encode()))

    def upload(self, paths: list[Path]) -> Any:
        files = [ContentFile(path.read_bytes(), path.name) for path in paths]
        return json.loads(self.call("uploads/", encode_multipart(BOUNDARY, {"files": files}), MULTIPART_CONTENT))

    def finish(self, job: dict[str, Any], seconds: float = 600) -> None:
        path = f"jobs/{job['id']}/"
        wait_for(lambda: self.json(path)["state"] not in ("queued", "running"), seconds)
        if (ended := self.json(path))["state"] != "done":
            raise RuntimeError(f"{ended['title']} did not finish: {ended['error']}")
