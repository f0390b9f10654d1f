import math
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.forecasts.figures import trade_off_figure
from apps.forecasts.models import TASK, Study
from apps.forecasts.policy import change_policy, policy_of
from apps.forecasts.studies import latest_study, start_backtest, start_comparison
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site
from apps.training.versions import active_version

ERRORS = {"rmse": "RMSE", "mae": "MAE", "mape": "MAPE", "r2": "R²"}


@site_page()
def backtest(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        start_backtest(site, request.user, request.POST)
        return redirect("forecast-backtest", site.slug)
    study, policy = latest_study(site, Study.Kind.BACKTEST), policy_of(site)
    context: dict[str, Any] = {"study": study, "policy": policy, "version": active_version(site, TASK)}
    if study and study.result:
        rule = min(study.result["forecast"], key=lambda row: abs(row["threshold"] - policy.alert_chance))
        context |= {"result": study.result, "rule": rule, "rival": _rival(study.result["plain"], rule)}
    return render(request, "forecasts/backtest.html", context)


def _rival(plain: list[dict[str, Any]], rule: dict[str, Any]) -> dict[str, Any]:
    """The plain threshold that comes nearest to catching as many; of equals, that with the fewest false warnings."""
    return min(plain, key=lambda row: (abs(row["caught"] - rule["caught"]), row["false_per_shift"]))


@site_page()
def backtest_chart(request: SiteRequest, site: Site, pk: int) -> JsonResponse:
    study = get_object_or_404(site.studies.exclude(result={}), kind=Study.Kind.BACKTEST, pk=pk)
    return JsonResponse(trade_off_figure(study.result, "minutes" if "minutes" in request.GET else "caught"))


@site_page()
@require_POST
def set_chance(request: SiteRequest, site: Site) -> HttpResponse:
    policy = change_policy(site, request.user, alert_chance=request.POST.get("alert_chance"))
    messages.success(request, f"Predicted alerts are now raised from a chance of {policy.alert_chance:.0%}.")
    return redirect("forecast-backtest", site.slug)


@site_page()
def comparison(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        start_comparison(site, request.user)
        return redirect("forecast-comparison", site.slug)
    study = latest_study(site, Study.Kind.COMPARISON)
    error = request.GET["error"] if request.GET.get("error") in ERRORS else "rmse"
    rows = [_compared(model, error) for model in (study.result.get("models", []) if study else [])]
    rows.sort(key=lambda row: math.inf if row["ratio"] is None else row["ratio"])
    context = {"study": study, "rows": rows, "errors": ERRORS, "error": error}
    return render(request, "forecasts/comparison.html", context)


def _compared(model: dict[str, Any], error: str) -> dict[str, Any]:
    last = model["by_lead"][-1] if model["by_lead"] else None
    ratio = last["rmse"] / last["no_change"]["rmse"] if last and last["no_change"]["rmse"] else None
    return model | {"values": [lead[error] for lead in model["by_lead"]], "ratio": ratio}
