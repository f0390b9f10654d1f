from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, parsers, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from apps.datasets import downloads, previews, uploads
from apps.datasets.amendments import Action, request_amendment
from apps.datasets.layouts.mapping import CHOICES, Mapping
from apps.datasets.models import Change, Import, Upload
from apps.jobs.api import JobSerializer
from apps.sites.rest import SiteAPI


def _choice(name: str) -> serializers.ChoiceField:
    return serializers.ChoiceField(list(CHOICES[name].items()), required=False, allow_blank=True)


class SettingsSerializer(serializers.Serializer):
    timezone = serializers.CharField(required=False, allow_blank=True, help_text="of times that state no offset")
    date_order = _choice("date_order")
    decimal = _choice("decimal")
    encoding = _choice("encoding")
    quality_codes = _choice("quality_codes")
    hold_seconds = serializers.IntegerField(required=False, allow_null=True, help_text="for a change-only log")


class MappingSerializer(SettingsSerializer):
    columns = serializers.DictField(child=serializers.CharField(), required=False, help_text="heading: role")
    sensors = serializers.DictField(
        child=serializers.DictField(child=serializers.CharField(allow_blank=True, max_length=200)),
        required=False,
        help_text='the file\'s tag: any of {"tag", "kind", "unit"}',
    )


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(default="", allow_blank=True)


class RereadSerializer(MappingSerializer, ReasonSerializer):
    pass


class NewUploadSerializer(SettingsSerializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True))
    confirm = serializers.BooleanField(default=False, help_text="import at once, unless something must be asked")


class ChangeSerializer(serializers.ModelSerializer):
    user = serializers.CharField(allow_null=True)

    class Meta:
        model = Change
        fields = ["action", "user", "reason", "made_at"]


class ImportSerializer(serializers.ModelSerializer):
    state = serializers.CharField(help_text="waiting, imported, withdrawn or duplicate")

    class Meta:
        model = Import
        fields = ["id", "upload", "name", "size", "sha256", "state", "same_as"]


class ImportDetailSerializer(ImportSerializer):
    preview = serializers.JSONField(help_text="how it reads with `mapping`; `problem` is a fault or a question")
    report = serializers.JSONField(source="latest.report", allow_null=True, help_text="what was stored")
    changes = ChangeSerializer(many=True)

    class Meta(ImportSerializer.Meta):
        fields = [*ImportSerializer.Meta.fields, "mapping", "preview", "report", "changes"]


class UploadSerializer(serializers.ModelSerializer):
    files = ImportDetailSerializer(many=True)
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Upload
        fields = ["id", "created_at", "imported_at", "job", "files"]


class UploadAPI(SiteAPI):
    queryset = Upload.objects.all()
    serializer_class = UploadSerializer


class Uploads(UploadAPI):
    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=NewUploadSerializer, responses={201: UploadSerializer})
    def post(self, request: Request, site: str) -> Response:
        """Upload sensor registers and readings, and get a preview of each. Nothing is stored until it is confirmed."""
        given = self.given(NewUploadSerializer)
        upload = uploads.receive(self.site, self.user, given["files"], Mapping.from_json(given))
        previews.preview_upload(upload)
        if given["confirm"]:
            uploads.confirm_or_discard(upload, self.user)
        return Response(self.get_serializer(upload).data, status.HTTP_201_CREATED)


class OneUpload(UploadAPI, generics.RetrieveDestroyAPIView):
    """An upload with its previews and its job. One that has not been imported can be deleted."""

    def perform_destroy(self, instance: Upload) -> None:
        uploads.discard(instance)


class Confirm(UploadAPI):
    @extend_schema(request=None, responses={202: UploadSerializer})
    def post(self, request: Request, site: str, pk: int) -> Response:
        """Import all of the upload's files, or none, in the background."""
        uploads.confirm(upload := self.get_object(), self.user)
        return Response(self.get_serializer(upload).data, status.HTTP_202_ACCEPTED)


class ImportAPI(SiteAPI):
    queryset = Import.objects.select_related("upload").order_by("-pk")
    serializer_class: type[ImportSerializer] = ImportDetailSerializer


class Imports(ImportAPI, generics.ListAPIView):
    """The site's files, newest first."""

    serializer_class = ImportSerializer


class OneImport(ImportAPI, generics.RetrieveDestroyAPIView):
    """A file's preview, what was stored of it, and its audit trail. Deleting leaves it out of a waiting upload."""

    def perform_destroy(self, instance: Import) -> None:
        uploads.leave_out(instance)

    @extend_schema(request=MappingSerializer)
    def patch(self, request: Request, site: str, pk: int) -> Response:
        """Answer a question or correct how the file is read, and get the new preview."""
        previews.correct(file := self.get_object(), Mapping.from_json(self.given(MappingSerializer)))
        return Response(self.get_serializer(file).data)


class Amend(ImportAPI):
    amendment = Action.WITHDRAWN

    @extend_schema(request=ReasonSerializer, responses={202: JobSerializer})
    def post(self, request: Request, site: str, pk: int) -> Response:
        """`withdraw` hides the readings and supersedes their alarms. `undo` reverses the import's last change."""
        job = request_amendment(self.get_object(), self.amendment, self.user, self.given(ReasonSerializer)["reason"])
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class Reread(Amend):
    amendment = Action.REREAD

    @extend_schema(request=RereadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, site: str, pk: int) -> Response:
        """Read the kept original again, with these corrections, in place of what it gave before."""
        previews.correct(self.get_object(), Mapping.from_json(self.given(RereadSerializer)))
        return super().post(request, site, pk)


class Download(ImportAPI):
    @extend_schema(responses=OpenApiTypes.BINARY)
    def get(self, request: Request, site: str, pk: int, what: str) -> HttpResponseBase:
        """The file as it arrived, the cells that could not be read, or the first 1,000 conflicts."""
        return downloads.respond(self.get_object(), what)
