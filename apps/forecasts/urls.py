from django.urls import path

from apps.forecasts import api as endpoints
from apps.forecasts import study_views, views

pages = [
    path("forecasts/", views.now, name="forecasts"),
    path("forecasts/chart/", views.chart, name="forecast-chart"),
    path("forecasts/train/", views.train, name="forecast-train"),
    path("forecasts/accuracy/", views.accuracy, name="forecast-accuracy"),
    path("forecasts/models/<int:pk>/heat-map/", views.heat_map, name="forecast-heat-map"),
    path("forecasts/alerts/", views.alerts, name="predicted-alerts"),
    path("forecasts/alerts/chance/", study_views.set_chance, name="forecast-chance"),
    path("forecasts/backtest/", study_views.backtest, name="forecast-backtest"),
    path("forecasts/backtest/<int:pk>/chart/", study_views.backtest_chart, name="forecast-backtest-chart"),
    path("forecasts/comparison/", study_views.comparison, name="forecast-comparison"),
]
api = [
    path("forecasts/", endpoints.Current.as_view(), name="api-forecasts"),
    path("forecasts/history/", endpoints.History.as_view(), name="api-forecast-history"),
    path("forecasts/alerts/", endpoints.PredictedAlerts.as_view(), name="api-predicted-alerts"),
    path("forecasts/policy/", endpoints.SitePolicy.as_view(), name="api-forecast-policy"),
    path("forecasts/backtests/", endpoints.Backtests.as_view(), name="api-forecast-backtests"),
    path("forecasts/comparisons/", endpoints.Comparisons.as_view(), name="api-forecast-comparisons"),
    path("forecasts/studies/<int:pk>/", endpoints.OneStudy.as_view(), name="api-forecast-study"),
]
