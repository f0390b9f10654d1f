from django.urls import URLPattern, path

from apps.feeds.api import LiveReadings

pages: list[URLPattern] = []
api = [path("readings/", LiveReadings.as_view(), name="api-readings")]
