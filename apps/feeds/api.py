from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.feeds.batches import QUALITIES, receive
from apps.sites.rest import SiteAPI


class LiveReadingSerializer(serializers.Serializer):
    sensor = serializers.CharField()
    time = serializers.DateTimeField(help_text="In mine time unless it has an offset.")
    value = serializers.FloatField(allow_null=True, help_text="In the sensor's unit; null for a failed reading.")
    quality = serializers.ChoiceField(list(QUALITIES), default="good")


class ReceiptSerializer(serializers.Serializer):
    stored = serializers.IntegerField()
    refused = serializers.ListField(child=serializers.DictField(), help_text="Each has an `index` and a `reason`.")


class LiveReadings(SiteAPI):
    """Store live readings and raise their alarms. 201: all are stored durably. 400: all but those listed are."""

    site_token_methods = ("POST",)
    parser_classes = [parsers.JSONParser]

    # The serializers only describe the shapes: validating rows through them is many times slower.
    @extend_schema(request=LiveReadingSerializer(many=True), responses={201: ReceiptSerializer, 400: ReceiptSerializer})
    def post(self, request: Request, site: str) -> Response:
        receipt = receive(self.site, request.data)
        return Response(asdict(receipt), status=400 if receipt.refused else 201)
