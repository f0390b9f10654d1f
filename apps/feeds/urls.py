from django.urls import path

from apps.feeds import feed_api, replay_api, views
from apps.feeds.api import LiveReadings

pages = [
    path("feeds/", views.feeds, name="feeds"),
    path("feeds/new-broker/", views.new_feed, {"of_kind": "mqtt"}, name="new-broker"),
    path("feeds/new-folder/", views.new_feed, {"of_kind": "folder"}, name="new-folder"),
    path("feeds/<int:pk>/", views.feed, name="feed"),
    path("feeds/<int:pk>/settings/", views.feed_settings, name="feed-settings"),
    path("feeds/replays/", views.replay_list, name="replays"),
    path("feeds/replays/<int:pk>/", views.replay, name="replay"),
]
api = [
    path("readings/", LiveReadings.as_view(), name="api-readings"),
    path("feeds/", feed_api.Feeds.as_view(), name="api-feeds"),
    path("feeds/<int:pk>/", feed_api.OneFeed.as_view(), name="api-feed"),
    path("server/", feed_api.Server.as_view(), name="api-server"),
    path("replays/", replay_api.Replays.as_view(), name="api-replays"),
    path("replays/<int:pk>/", replay_api.OneReplay.as_view(), name="api-replay"),
    path("replays/<int:pk>/start/", replay_api.ReplayAction.as_view(starts=True), name="api-replay-start"),
    path("replays/<int:pk>/stop/", replay_api.ReplayAction.as_view(), name="api-replay-stop"),
]
