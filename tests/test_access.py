"""Every URL, with every method, as everyone who should be kept out."""

import re

import numpy as np
from django.core.files.base import ContentFile
from django.db import connection
from django.test import Client
from django.urls import reverse

from apps.alarms.alerts import raise_alert
from apps.alarms.calibration_mode import log_calibration
from apps.alarms.plans import set_plan
from apps.anomalies.searches import search_again
from apps.dashboard import plans
from apps.dashboard.displays import create_display
from apps.datasets import uploads
from apps.datasets.layouts.mapping import Mapping
from apps.feeds.batches import http_feed
from apps.feeds.replays import create_replay
from apps.forecasts.studies import start_backtest
from apps.heating.points import save_point
from apps.heating.samples import add_sample
from apps.pictures.negatives import add_hard_negative
from apps.reports import archive, hand_held
from apps.reports.choosing import chosen_report
from apps.sites.models import Role
from apps.sites.sites import create_site
from apps.sites.tokens import create_token
from apps.training.runs import start_run
from benchmarks.routes import routes
from minesafety.images import to_jpeg
from minesafety.tables import csv_text
from tests.equipment.plant import furnish_equipment
from tests.fire.scenes import furnish_fire
from tests.history import START

WRITING = ("POST", "PUT", "PATCH", "DELETE")
METHODS = ("GET", *WRITING)
SIGN_IN = "to the sign-in page"

# Outside the sites, each URL is listed here with its arguments. A stranger is kept out of all but the public ones.
PUBLIC = {"healthz": [], "sign-in": [], "sign-out": [], "invitation": ["MQ", "wrong"], "setup": ["wrong"]}
PUBLIC |= {"display": ["wrong"], "display-frame": ["wrong"]}
FOR_ANY_ACCOUNT = {"password", "own-tokens", "api-docs", "api-schema"}
ONLY_SUPERUSERS_WRITE = {"sites", "api-sites", "load-demo", "api-load-demo"}
ONLY_SUPERUSERS = {"server-status", "api-server-status", "metrics"}
# Within a site, a viewer reads everything but these, and writes nothing.
HIDDEN_FROM_VIEWERS = {
    *("api-edge-briefing", "api-edge-sightings", "api-edge-detector"),
    *("new-broker", "new-folder", "feed-settings", "api-feed"),
    *("displays", "api-displays", "api-display"),
    *("notifications", "destination", "api-destinations", "api-destination", "api-destination-test"),
    *("members", "api-members", "api-member", "site-tokens", "limits", "import-reread"),
    *("version-export", "api-version-file", "detector-onnx", "api-detector-onnx"),
    *("sensor-place", "apply-preset"),
    *("machine-new", "machine-edit"),
}
OPEN_TO_THE_SITES_TOKEN = {("api-readings", "POST"), ("api-alarms", "GET"), ("api-alarms-csv", "GET")}


def furnish(site, tag, run_jobs):
    """One of everything that has an id, made as users make it."""
    times = (START + 120_000 * np.arange(3000)).astype("datetime64[ms]")
    values = 0.3 + 0.05 * np.sin(np.arange(3000) / 9) + 2 * (np.arange(3000) == 1500)
    rows = ([time, tag, f"{value:.2f}"] for time, value in zip(times, values, strict=True))
    files = {
        "sensors.csv": "tag,name,kind,unit,warning,alarm\n" + csv_text([[tag, "", "methane", "%", 0.8, 1]]),
        "readings.csv": "time,sensor,value\n" + csv_text(rows),
    }
    upload = uploads.receive(site, None, [ContentFile(text.encode(), name) for name, text in files.items()], Mapping())
    uploads.confirm(upload, None)
    raise_alert(site, "fan", tag, kind="equipment", level="warning", time=START)
    set_plan(site, None, "methane", tag)
    site.destinations.create(name=tag)
    add_hard_negative(site, to_jpeg(np.zeros((8, 8, 3), np.uint8)), tag, None)
    add_sample(save_point(site, None, None, name=tag), None, START, {"o2": 20, "ch4": 1})
    start_run(site, "forecast", None, model="no-change")
    run_jobs()
    log_calibration([site.sensors.get(tag=tag)], None)
    search_again(site, START, START + 120_000 * 3000)
    start_backtest(site, None, {})
    http_feed(site, None)
    create_replay(site, None, START, START + 120_000, None, wait=True)
    hand_held.enter(site.sensors.get(tag=tag), tag, 0.3, START)
    archive.ask_for(chosen_report(site, {}), None)
    create_display(site, tag, tag)
    create_token(tag, site)
    plans.upload(site, None, ContentFile(to_jpeg(np.zeros((8, 8, 3), np.uint8)), f"{tag}.jpg"))
    run_jobs()
    furnish_equipment(site, tag)
    furnish_fire(site, tag)


def forbid_writing(execute, sql, *arguments):
    assert not re.match("INSERT|UPDATE|DELETE", sql), sql
    return execute(sql, *arguments)


def answer(client, method, url):
    body = '{"name": "New mine"}' if method == "POST" and url == "/api/v1/sites/" else ""
    response = client.generic(method, url, body, "application/json")
    assert b"SECRET" not in response.getvalue(), f"{method} {url} shows the site's data"
    return SIGN_IN if response.get("Location", "").startswith("/sign-in/") else response.status_code


def test_every_url_keeps_out_those_who_do_not_belong(transactional_db, site, member, run_jobs):
    other = create_site("Other mine")
    administrator, viewer = member(Role.ADMINISTRATOR), member(Role.VIEWER)
    outsider, stranger = member(Role.ADMINISTRATOR, at=other), Client()
    own_token, other_token = (
        Client(headers={"Authorization": f"Token {create_token(site=at)}"}) for at in (site, other)
    )
    furnish(site, "SECRET", run_jobs)
    furnish(other, "T1", run_jobs)
    everything, faults = list(routes()), []

    def refused(who, client, url, allowed, methods=METHODS):
        for method in methods:
            with connection.execute_wrapper(forbid_writing):
                if (got := answer(client, method, url)) not in allowed:
                    faults.append(f"{who}: {method} {url} gave {got}")

    outside = [route for route in everything if not route.is_within_site]
    assert {route.name for route in outside} == {*PUBLIC, *FOR_ANY_ACCOUNT, *ONLY_SUPERUSERS_WRITE, *ONLY_SUPERUSERS}
    assert len({route.name for route in everything}) == len(everything)
    for route in outside:
        url = reverse(route.name, args=PUBLIC.get(route.name, []))
        refused("stranger", stranger, url, {200, 302, 404, 405, SIGN_IN} if route.name in PUBLIC else {SIGN_IN, 401})
        if route.name not in PUBLIC:
            refused("a site's token", other_token, url, {SIGN_IN, 401, 403})
            refused("outsider", outsider, url, {403} if route.name in ONLY_SUPERUSERS else {200, 302, 405}, ["GET"])
        if route.name in ONLY_SUPERUSERS_WRITE:
            refused("a site's administrator", outsider, url, {403}, ["POST"])

    for route in (route for route in everything if route.is_within_site):
        ids = route.ids(site)
        url = route.url(site, ids)
        # Were the ids not real, every refusal below would prove nothing.
        reader = administrator if route.name in HIDDEN_FROM_VIEWERS else viewer
        if (status := reader.get(url).status_code) not in (200, 302, 400, 405):
            faults.append(f"{url} cannot be read by those who may: {status}")
        refused("stranger", stranger, url, {401 if route.is_api else SIGN_IN})
        refused("outsider", outsider, url, {404})
        refused("another site's token", other_token, url, {404 if route.is_api else SIGN_IN})
        beyond = [method for method in METHODS if (route.name, method) not in OPEN_TO_THE_SITES_TOKEN]
        refused("the site's token", own_token, url, {403 if route.is_api else SIGN_IN}, beyond)
        refused("viewer", viewer, url, {403}, METHODS if route.name in HIDDEN_FROM_VIEWERS else WRITING)
        for name in ids:
            mixed = route.url(other, route.ids(other) | {name: ids[name]})
            refused("outsider, through their own site", outsider, mixed, {404, 405})
    assert not faults, "\n".join(faults)
