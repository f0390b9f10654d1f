from django.contrib.auth.views import LogoutView
from django.urls import path

from apps.sites import account_views, token_views, views
from apps.sites import api as endpoints

outside_sites = [
    path("", views.sites, name="sites"),
    path("setup/<key>/", account_views.setup, name="setup"),
    path("sign-in/", account_views.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/password/", account_views.ChangePassword.as_view(), name="password"),
    path("account/tokens/", token_views.own_tokens, name="own-tokens"),
    path("invitation/<uidb64>/<token>/", account_views.ChoosePassword.as_view(), name="invitation"),
    path("api/v1/sites/", endpoints.Sites.as_view(), name="api-sites"),
    path("api/v1/account/tokens/", token_views.OwnTokens.as_view(), name="api-own-tokens"),
    path("api/v1/account/tokens/<int:pk>/", token_views.RevokeOwnToken.as_view(), name="api-own-token"),
]
pages = [
    path("settings/", views.site_settings, name="site-settings"),
    path("members/", views.members, name="members"),
    path("members/<str:username>/", views.member, name="member"),
    path("tokens/", token_views.site_tokens, name="site-tokens"),
]
api = [
    path("", endpoints.OneSite.as_view(), name="api-site"),
    path("members/", endpoints.Members.as_view(), name="api-members"),
    path("members/<str:username>/", endpoints.MemberRemoval.as_view(), name="api-member"),
    path("members/<str:username>/unlock/", endpoints.Unlock.as_view(), name="api-member-unlock"),
    path("members/<str:username>/password-link/", endpoints.PasswordReset.as_view(), name="api-member-password"),
    path("tokens/", token_views.SiteTokens.as_view(), name="api-tokens"),
    path("tokens/<int:pk>/", token_views.RevokeSiteToken.as_view(), name="api-token"),
]
