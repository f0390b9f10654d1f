from django.urls import path

from apps.fire import api as endpoints
from apps.fire import edge_api, views, zone_views

pages = [
    path("fire/", views.overview, name="fire"),
    path("fire/events/<int:pk>/", views.event, name="fire-event"),
    path("fire/clips/", views.uploads, name="fire-uploads"),
    path("fire/clips/<int:pk>/", views.clip, name="fire-clip"),
    path("fire/zones/new/", zone_views.edit_zone, name="fire-zone-new"),
    path("fire/zones/<int:pk>/", zone_views.zone, name="fire-zone"),
    path("fire/zones/<int:pk>/edit/", zone_views.edit_zone, name="fire-zone-edit"),
    path("fire/zones/<int:pk>/score/", zone_views.score, name="fire-score"),
    path("fire/cameras/<int:pk>/", zone_views.camera, name="fire-camera"),
]
api = [
    path("fire/zones/", endpoints.Zones.as_view(), name="api-fire-zones"),
    path("fire/zones/<int:pk>/", endpoints.OneZone.as_view(), name="api-fire-zone"),
    path("fire/zones/<int:pk>/judge/", endpoints.JudgeZone.as_view(), name="api-fire-judge"),
    path("fire/cameras/", endpoints.Cameras.as_view(), name="api-fire-cameras"),
    path("fire/cameras/<int:pk>/", endpoints.OneCamera.as_view(), name="api-fire-camera"),
    path("fire/cameras/<int:pk>/token/", endpoints.CameraToken.as_view(), name="api-fire-camera-token"),
    path("fire/events/", endpoints.Events.as_view(), name="api-fire-events"),
    path("fire/events.csv", endpoints.EventsFile.as_view(), name="api-fire-events-csv"),
    path("fire/events/<int:pk>/", endpoints.OneEvent.as_view(), name="api-fire-event"),
    path("fire/events/<int:pk>/confirm/", endpoints.Confirm.as_view(), name="api-fire-confirm"),
    path("fire/events/<int:pk>/close/", endpoints.Close.as_view(), name="api-fire-close"),
    path("fire/stills/<int:pk>/", endpoints.Still.as_view(), name="api-fire-still"),
    path("fire/clips/", endpoints.Clips.as_view(), name="api-fire-clips"),
    path("fire/clips/<int:pk>/", endpoints.OneClip.as_view(), name="api-fire-clip"),
    path("fire/edge/briefing/", edge_api.Briefing.as_view(), name="api-edge-briefing"),
    path("fire/edge/sightings/", edge_api.Sightings.as_view(), name="api-edge-sightings"),
    path("fire/edge/detector/", edge_api.DetectorFile.as_view(), name="api-edge-detector"),
]
