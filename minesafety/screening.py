"""Refusing, before any view, what a database cannot hold: null characters, lone surrogates and ids past 64 bits."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

from django.http import Http404, HttpRequest

from minesafety.refusal import Refusal

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
LARGEST_ID = 2**63 - 1
MOST_JSON_VALUES = 2_000_000  # parsed, each takes about 100 bytes however briefly it is written
DEEPEST_JSON = 32


def screen(request: HttpRequest, view: Any, arguments: dict[str, Any]) -> None:
    if UNSTORABLE.search(request.path) or any(isinstance(one, int) and one > LARGEST_ID for one in arguments.values()):
        raise Http404
    # The API reads a body only once it knows the sender, and its serializers refuse the same characters in a form.
    forms = [request.GET] if getattr(view, "csrf_exempt", False) else [request.GET, request.POST]
    _check_texts(text for form in forms for name, values in form.lists() for text in (name, *values))


def load_json(content: bytes | bytearray) -> Any:
    if len(content) > MOST_JSON_VALUES and sum(map(content.count, b",[{")) > MOST_JSON_VALUES:
        raise Refusal(f"This JSON has more than the limit of {MOST_JSON_VALUES:,} values.")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"This is not JSON: {error}") from None


def check_storable(parsed: Any) -> None:
    """A level at a time, so that deep nesting cannot exhaust the stack."""
    level = [parsed]
    for _ in range(DEEPEST_JSON):
        _check_texts(one for one in level if isinstance(one, str))
        if not all(math.isfinite(one) for one in level if isinstance(one, float)):
            raise Refusal("A number is infinite, or is not a number.")
        parts = ([*one, *one.values()] if isinstance(one, dict) else one for one in level)
        if not (level := [inner for part in parts if isinstance(part, list) for inner in part]):
            return
    raise Refusal(f"This JSON is nested deeper than the limit of {DEEPEST_JSON}.")


def _check_texts(texts: Iterable[str]) -> None:
    if any(map(UNSTORABLE.search, texts)):
        raise Refusal("Text cannot hold a null character or half of a surrogate pair.")
