"""Waitress takes in a whole body before Django sees who sent it, so its size and place are settled here."""

from copy import copy
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import DatabaseError, connection
from django.http.cookie import parse_cookie
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from apps.sites.models import Token
from apps.sites.tokens import digest


class Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        small = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if self.body_rcv is None or not (self.chunked or self.content_length >= self.adj.inbuf_overflow):
            return
        if _is_known(self.headers):
            # Any batch of readings stays in memory, or a full disk would keep a sender's backlog out.
            self.body_rcv.getbuf().overflow = small + 1
        else:
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = small


class Channel(HTTPChannel):
    parser_class = Parser


def _is_known(headers: Any) -> bool:
    secret = headers.get("AUTHORIZATION", "").rpartition(" ")[2]
    session = SessionStore(parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME))
    try:
        return Token.objects.filter(digest=digest(secret)).exists() or SESSION_KEY in session
    except (DatabaseError, ValueError):  # the second is PostgreSQL's answer to a null character
        return False
    finally:
        connection.close()  # no request cycle tends this thread's
