from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from apps.sites.access import sites_of
from apps.sites.models import Member, Role, Site
from apps.sites.people import set_role
from apps.sites.rest import SiteAPI
from apps.sites.sites import create_site


class SiteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Site
        fields = ["slug", "name", "timezone", "is_simulated"]
        read_only_fields = ["slug", "is_simulated"]


class Sites(generics.ListCreateAPIView):
    """The sites that you may see. The installation's administrators create new ones."""

    serializer_class = SiteSerializer

    def get_queryset(self) -> QuerySet[Site]:
        return sites_of(self.request.user)

    def perform_create(self, serializer: Any) -> None:
        if not self.request.user.is_superuser:
            raise PermissionDenied("Only an administrator of the installation creates sites.")
        serializer.instance = create_site(**serializer.validated_data)


class RoleField(serializers.ChoiceField):
    def to_representation(self, value: Any) -> str:
        return Role(value).name.lower()


class MemberSerializer(serializers.Serializer):
    username = serializers.CharField(source="user.username", max_length=150)
    role = RoleField(choices=[role.name.lower() for role in Role])
    invitation = serializers.URLField(read_only=True, help_text="Where a new account's owner chooses a password.")


class Members(SiteAPI, generics.ListAPIView):
    """The site's members. Posting adds one, or changes a role."""

    read_role = Role.ADMINISTRATOR
    queryset = Member.objects.select_related("user")
    serializer_class = MemberSerializer

    def post(self, request: Request, site: str) -> Response:
        given = self.get_serializer(data=request.data)
        given.is_valid(raise_exception=True)
        username, role = given.validated_data["user"]["username"], given.validated_data["role"]
        path = set_role(self.site, username, Role[role.upper()])
        return Response({"username": username, "role": role, "invitation": path and request.build_absolute_uri(path)})


class MemberRemoval(SiteAPI, generics.DestroyAPIView):
    read_role = Role.ADMINISTRATOR
    queryset = Member.objects.all()
    serializer_class = MemberSerializer
    lookup_field = "user__username"
    lookup_url_kwarg = "username"
