"""How every API endpoint reads JSON, pages and refuses."""

from typing import Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response

from minesafety.refusal import Refusal
from minesafety.screening import check_storable, load_json


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class JSONParser(parsers.JSONParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        parsed = load_json(stream.read())
        check_storable(parsed)
        return parsed


def handle_exception(exception: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # which imports this module through its settings

    return exception_handler(ParseError(str(exception)) if isinstance(exception, Refusal) else exception, context)
