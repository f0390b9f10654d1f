from django.urls import path

from apps.dashboard import api as endpoints
from apps.dashboard import plan_api, plan_views, views, wall_views

outside_sites = [
    path("demo/", views.load_demo, name="load-demo"),
    path("api/v1/demo/", endpoints.Demo.as_view(), name="api-load-demo"),
    path("display/<slug:secret>/", wall_views.linked_wall, name="display"),
    path("display/<slug:secret>/now/", wall_views.linked_wall, {"is_frame": True}, name="display-frame"),
]
pages = [
    path("", views.home, name="home"),
    path("wall/", wall_views.members_wall, name="wall"),
    path("wall/now/", wall_views.members_wall, {"is_frame": True}, name="wall-frame"),
    path("displays/", wall_views.displays, name="displays"),
    path("plans/", plan_views.first_plan, name="plans"),
    path("plans/<int:pk>/", plan_views.plan, name="plan"),
    path("plans/<int:pk>/picture.png", plan_views.picture, name="plan-picture"),
]
api = [
    path("status/", endpoints.SiteStatus.as_view(), name="api-status"),
    path("displays/", wall_views.Displays.as_view(), name="api-displays"),
    path("displays/<int:pk>/", wall_views.Revoke.as_view(), name="api-display"),
    path("plans/", plan_api.Plans.as_view(), name="api-plans"),
    path("plans/<int:pk>/", plan_api.OnePlan.as_view(), name="api-plan"),
    path("plans/<int:pk>/pins/", plan_api.Pins.as_view(), name="api-plan-pins"),
    path("airway-order/", plan_api.AirwayOrder.as_view(), name="api-airway-order"),
]
