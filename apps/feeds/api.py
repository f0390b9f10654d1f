import logging
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.feeds.batches import http_feed, receive
from apps.feeds.rows import MOST_BYTES, QUALITIES, check_size, load
from apps.sites.models import Token
from apps.sites.rest import SiteAPI
from minesafety.unavailable import RETRY_SOON, why_unavailable

logger = logging.getLogger(__name__)


class LiveReadingSerializer(serializers.Serializer):
    sensor = serializers.CharField()
    time = serializers.DateTimeField(help_text="In mine time unless it has an offset; or a number since 1970.")
    value = serializers.FloatField(allow_null=True, help_text="In the sensor's unit; null for a failed reading.")
    quality = serializers.ChoiceField(list(QUALITIES), default="good")


class ReceiptSerializer(serializers.Serializer):
    stored = serializers.IntegerField()
    refused = serializers.ListField(child=serializers.DictField(), help_text="Each has an `index` and a `reason`.")
    retry = serializers.BooleanField(help_text="Whether sending the same batch again can help.")
    detail = serializers.CharField(required=False)


class BatchParser(parsers.BaseParser):
    """DRF's own would refuse a whole batch for one NaN, and would read a body of any size."""

    media_type = "application/json"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        return load(stream.read(MOST_BYTES + 1))


class LiveReadings(SiteAPI):
    """Store live readings and raise their alarms.

    201: all are stored durably. 400: all but those listed are, so do not send it again. 503: send it again.
    """

    site_token_methods = ("POST",)
    parser_classes = [BatchParser]

    # The serializers only describe the shapes: validating rows through them is many times slower.
    @extend_schema(
        request=LiveReadingSerializer(many=True), responses=dict.fromkeys((201, 400, 503), ReceiptSerializer)
    )
    def post(self, request: Request, site: str) -> Response:
        check_size(request.data)
        token = request.auth if isinstance(request.auth, Token) else None
        receipt = receive(http_feed(self.site, token), list(request.data))
        answer = {"stored": receipt.stored, "refused": receipt.refused, "retry": False}
        if not receipt.refused:
            return Response(answer, status=201)
        detail = f"Stored: {receipt.stored:,}. Refused: {len(receipt.refused):,}. {receipt.refused[0]['reason']}"
        return Response({"detail": detail, **answer}, status=400)

    def handle_exception(self, exc: Exception) -> Response:
        if not (reason := why_unavailable(exc)):
            return super().handle_exception(exc)
        logger.warning("A batch of readings was not stored: %s", exc)
        answer = {"detail": f"{reason} Send the batch again.", "stored": 0, "refused": []}
        return Response(answer | {"retry": True}, status=503, headers=RETRY_SOON)
