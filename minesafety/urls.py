from importlib import import_module

from django.conf import settings
from django.urls import include, path
from drf_spectacular.views import SpectacularSwaggerSplitView

from apps.dashboard import urls as dashboard
from apps.operations import urls as operations
from apps.sites import urls as sites
from minesafety.schema import Schema

apps = [import_module(f"{name}.urls") for name in settings.INSTALLED_APPS if name.startswith("apps.")]

handler500 = "minesafety.unavailable.server_error"
urlpatterns = [
    *sites.outside_sites,
    *dashboard.outside_sites,
    *operations.outside_sites,
    path("api/", SpectacularSwaggerSplitView.as_view(url_name="api-schema", template_name="api.html"), name="api-docs"),
    path("api/schema/", Schema.as_view(), name="api-schema"),
    path("api/v1/sites/<str:site>/", include([url for app in apps for url in app.api])),
    path("sites/<str:site>/", include([url for app in apps for url in app.pages])),
]
