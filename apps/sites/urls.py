from django.contrib.auth import views as auth
from django.urls import path, reverse_lazy

from apps.sites import api as endpoints
from apps.sites import views
from apps.sites.people import setup_path

PASSWORD_PAGE = {"template_name": "sites/password.html", "success_url": reverse_lazy("sites")}
sign_in = auth.LoginView.as_view(
    template_name="sites/sign_in.html",
    # Django puts its own kind of `site` here, which the top bar would take for a mine.
    extra_context={"site": None, "awaits_setup": lambda: bool(setup_path())},
)

outside_sites = [
    path("", views.sites, name="sites"),
    path("setup/<key>/", views.setup, name="setup"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("account/password/", auth.PasswordChangeView.as_view(**PASSWORD_PAGE), name="password"),
    path("account/tokens/", views.own_tokens, name="own-tokens"),
    path(
        "invitation/<uidb64>/<token>/",
        auth.PasswordResetConfirmView.as_view(post_reset_login=True, **PASSWORD_PAGE),
        name="invitation",
    ),
    path("api/v1/sites/", endpoints.Sites.as_view(), name="api-sites"),
]
pages = [
    path("members/", views.members, name="members"),
    path("tokens/", views.site_tokens, name="site-tokens"),
]
api = [
    path("members/", endpoints.Members.as_view(), name="api-members"),
    path("members/<str:username>/", endpoints.MemberRemoval.as_view(), name="api-member"),
]
