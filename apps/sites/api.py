from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from apps.sites import members, throttle
from apps.sites.access import sites_of
from apps.sites.models import Member, Role, Site, Token
from apps.sites.people import get_user
from apps.sites.rest import SiteAPI
from apps.sites.sites import ZONE_EFFECTS, change_site, create_site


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


class SiteChangeSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    timezone = serializers.CharField(max_length=64)
    confirm = serializers.BooleanField(help_text=f"Needed to change the zone of a site in use. {ZONE_EFFECTS}")


class OneSite(SiteAPI):
    """A site's name and time zone. Its slug never changes."""

    write_role = Role.ADMINISTRATOR
    serializer_class = SiteSerializer

    @extend_schema(operation_id="site_retrieve")
    def get(self, request: Request, site: str) -> Response:
        return Response(self.get_serializer(self.site).data)

    @extend_schema(operation_id="site_change", request=SiteChangeSerializer)
    def patch(self, request: Request, site: str) -> Response:
        changed = change_site(self.site, self.user, **self.given(SiteChangeSerializer, partial=True))
        return Response(self.get_serializer(changed).data)


class RoleField(serializers.ChoiceField):
    def to_representation(self, value: Any) -> str:
        return Role(value).name.lower()


class MemberSerializer(serializers.Serializer):
    username = serializers.CharField(source="user.username", max_length=150)
    role = RoleField(choices=[role.name.lower() for role in Role])
    invitation = serializers.URLField(read_only=True, help_text="Where a new account's owner chooses a password.")
    is_locked = serializers.SerializerMethodField(help_text="Whether wrong passwords make them wait somewhere.")

    def get_is_locked(self, member: Member) -> bool:
        return member.user.username in self.context.get("locked", ())


class MemberAPI(SiteAPI):
    read_role = Role.ADMINISTRATOR
    queryset = Member.objects.select_related("user")
    serializer_class = MemberSerializer
    lookup_field = "user__username"
    lookup_url_kwarg = "username"


class Members(MemberAPI, generics.ListAPIView):
    """The site's members. Posting adds one, or changes a role."""

    def get_serializer_context(self) -> dict[str, Any]:
        names = list(self.get_queryset().values_list("user__username", flat=True))
        return super().get_serializer_context() | {"locked": throttle.locked(names)}

    def post(self, request: Request, site: str) -> Response:
        given = self.given(MemberSerializer)
        username = given["user"]["username"]
        path = members.set_role(self.site, username, Role[given["role"].upper()], self.user)
        member = self.get_serializer(self.get_queryset().get(user=get_user(username))).data
        return Response({**member, "invitation": path and request.build_absolute_uri(path)})


class MemberRemoval(MemberAPI, generics.DestroyAPIView):
    def perform_destroy(self, instance: Member) -> None:
        members.remove_member(instance, self.user)


class Unlock(MemberAPI):
    """End the wait that wrong passwords have put on a member's account."""

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, site: str, username: str) -> Response:
        members.unlock(self.get_object(), self.user)
        return Response(status=204)


class PasswordLinkSerializer(serializers.Serializer):
    link = serializers.URLField()


class PasswordReset(MemberAPI):
    """A one-time link at which a member chooses a new password."""

    @extend_schema(request=None, responses={201: PasswordLinkSerializer})
    def post(self, request: Any, site: str, username: str) -> Response:
        if isinstance(request.auth, Token) and request.auth.site:
            raise PermissionDenied("This token is for one site alone, and an account may open others.")
        path = members.reset_password(self.get_object(), request.user)
        return Response({"link": request.build_absolute_uri(path)}, status=201)
