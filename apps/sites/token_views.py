"""The pages and endpoints that list, make and revoke a site's tokens and a person's."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from rest_framework import generics, serializers

from apps.sites.access import SiteRequest, site_page, sites_of
from apps.sites.forms import RemovalForm, TokenForm
from apps.sites.models import Role, Site, Token
from apps.sites.rest import SiteAPI
from apps.sites.tokens import create_token, digest, tokens_of


@site_page(read=Role.ADMINISTRATOR)
def site_tokens(request: SiteRequest, site: Site) -> HttpResponse:
    return _page(request, site=site)


@login_required
def own_tokens(request: SiteRequest) -> HttpResponse:
    return _page(request, user=request.user)


@never_cache
def _page(request: SiteRequest, **owner: Any) -> HttpResponse:
    removal, secret = RemovalForm(request.POST), None
    if removal.is_valid():
        if tokens_of(**owner).filter(pk=removal.cleaned_data["remove"]).delete()[0]:
            messages.success(request, "The token is revoked.")
        return redirect(request.path)
    form = TokenForm(request.POST if request.method == "POST" else None, owner.get("user"))
    if form.is_valid():
        secret = create_token(**form.cleaned_data, **owner, by=request.user)
        form = TokenForm(None, owner.get("user"))
    return render(request, "sites/tokens.html", {"tokens": tokens_of(**owner), "form": form, "secret": secret})


class TokenSerializer(serializers.ModelSerializer):
    token = serializers.CharField(source="secret", read_only=True, allow_null=True, help_text="Given once, when made.")

    class Meta:
        model = Token
        fields = ["id", "name", "read_only", "created_by", "created_at", "used_at", "token"]
        read_only_fields = ["created_by", "used_at"]

    def create(self, validated_data: dict[str, Any]) -> Token:
        secret = create_token(**validated_data, by=self.context["request"].user)
        token: Any = Token.objects.get(digest=digest(secret))
        token.secret = secret
        return token


class OwnSite(serializers.SlugRelatedField):
    def get_queryset(self) -> Any:
        return sites_of(self.context["request"].user)


class OwnTokenSerializer(TokenSerializer):
    site = OwnSite(slug_field="slug", required=False, allow_null=True, help_text="The one site at which it works.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "site"]


class SiteTokenAPI(SiteAPI):
    read_role = Role.ADMINISTRATOR
    queryset = Token.objects.filter(user=None)
    serializer_class = TokenSerializer


class SiteTokens(SiteTokenAPI, generics.ListCreateAPIView):
    """Tokens that post the site's readings and read its alarms."""

    def perform_create(self, serializer: Any) -> None:
        serializer.save(site=self.site)


class RevokeSiteToken(SiteTokenAPI, generics.DestroyAPIView):
    """Revoke one of the site's tokens."""


class OwnTokenAPI(generics.GenericAPIView):
    queryset = Token.objects.none()
    serializer_class = OwnTokenSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return Token.objects.filter(user=self.request.user.pk or 0).select_related("site")


class OwnTokens(OwnTokenAPI, generics.ListCreateAPIView):
    """Tokens that act as you."""

    def perform_create(self, serializer: Any) -> None:
        serializer.save(user=self.request.user)


class RevokeOwnToken(OwnTokenAPI, generics.DestroyAPIView):
    """Revoke one of your tokens."""
