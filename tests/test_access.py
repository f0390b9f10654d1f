"""Every URL, as everyone who should be kept out."""

import re
from contextlib import contextmanager

import numpy as np
from django.core.files.base import ContentFile
from django.db import connection, transaction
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
from apps.jobs.models import Job
from apps.operations.retention import pruning
from apps.pictures.negatives import add_hard_negative
from apps.reports import archive, hand_held
from apps.reports.choosing import chosen_report
from apps.sites.models import Role
from apps.sites.sites import create_site
from apps.sites.tokens import create_token
from apps.training.runs import start_run
from benchmarks.routes import OBJECTS, routes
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
FOR_ANY_ACCOUNT = {"password", "own-tokens", "api-own-tokens", "api-own-token", "api-docs", "api-schema"}
ONLY_SUPERUSERS_WRITE = {"sites", "api-sites", "load-demo", "api-load-demo"}
ONLY_SUPERUSERS = {"server-status", "api-server-status", "metrics"}
ONLY_SUPERUSERS |= {"backups", "backup-file", "api-backups", "api-backup"}
# Within a site, reading takes a viewer and writing an engineer, but for these.
FOR_ADMINISTRATORS = {
    *("new-broker", "new-folder", "feed-settings", "api-feed", "displays", "api-displays", "api-display"),
    *("notifications", "destination", "api-destinations", "api-destination", "api-destination-test"),
    *("members", "member", "api-members", "api-member", "api-member-unlock", "api-member-password"),
    *("site-settings", "site-tokens", "api-tokens", "api-token", "retention", "api-retention", "api-retention-job"),
}
FOR_ENGINEERS = {
    *("api-edge-briefing", "api-edge-sightings", "api-edge-detector"),
    *("version-export", "api-version-file", "detector-onnx", "api-detector-onnx"),
    *("limits", "import-reread", "sensor-place", "apply-preset", "machine-new", "machine-edit"),
}
ADMINISTRATORS_WRITE = {"api-site", "api-feeds"}
OPERATORS_WRITE = {
    *("alarm", "alert", "answer-alarms", "handover", "api-handover", "api-alarm", "api-alert"),
    *("api-acknowledge", "api-acknowledge-alert", "api-alarm-shelf", "api-alert-shelf"),
    *("calibrations", "calibration", "api-calibrations", "api-calibrations-done", "api-calibration-end"),
    *("fire-event", "fire-uploads", "api-fire-event", "api-fire-confirm", "api-fire-close"),
    *("api-fire-clips", "api-fire-clip", "heating-point", "api-heating-samples"),
    *("stored-reports", "stored-report-sign", "stored-report-revise", "stored-report-again"),
    *("api-stored-reports", "api-stored-report-sign", "api-stored-report-revise"),
    *("api-stored-report-pdf", "api-stored-report-xlsx"),
    *("hand-readings", "hand-reading-strike", "api-hand-readings", "api-hand-reading-strike"),
    *("machine-attach", "api-machine-attachments"),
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
    Job.objects.create(function=pruning.JOB, arguments={"site": site.pk}, title=tag, state="cancelled")
    plans.upload(site, None, ContentFile(to_jpeg(np.zeros((8, 8, 3), np.uint8)), f"{tag}.jpg"))
    run_jobs()
    furnish_equipment(site, tag)
    furnish_fire(site, tag)


def naming_objects(site):
    """Each request that names an object in its body or query, with those of this site: route, method, fields."""
    kinds = ("sensors", "alarms", "alerts", "models", "zones", "fault-sets", "episodes")
    sensor, alarm, alert, model, zone, runs, episode = (OBJECTS[kind](site)[0] for kind in kinds)
    seen, machine = [{"id": episode.pk, "stamp": episode.stamp}], {"name": "Pump", "kind": "fan", "cycle_minutes": 60}
    return [
        ("answer-alarms", "POST", {"ref": f"alarm-{alarm.pk}", "cause": "Shot-firing"}),
        ("answer-alarms", "POST", {"ref": f"alert-{alert.pk}"}),
        ("label-alarm", "POST", {"alarm": alarm.pk}),
        ("action-plans", "POST", {"subject": "methane", "sensor": sensor.pk, "text": "Withdraw"}),
        ("thresholds", "POST", {"sensor": sensor.pk, "own": 0.7}),
        ("machine-new", "POST", machine | {"dataset": runs.pk}),
        ("api-machines", "POST", machine | {"dataset": runs.pk}),
        ("api-machine", "PATCH", {"dataset": runs.pk}),
        ("api-machine", "PATCH", {"sensors": [{"sensor": sensor.tag, "role": "current"}]}),
        ("api-fire-cameras", "POST", {"name": "New", "zone": zone.pk}),
        ("api-fire-camera", "PATCH", {"zone": zone.pk}),
        ("api-labels", "POST", {"episodes": seen, "label": "normal"}),
        ("api-plan-pins", "POST", {"sensor": sensor.tag, "x": 0.5, "y": 0.5}),
        ("api-calibrations", "POST", {"sensors": [sensor.tag], "minutes": 5}),
        ("version-compare", "GET", {"version": model.pk}),
        ("api-readings-csv", "GET", {"sensor": sensor.tag}),
        ("displays", "POST", {"remove": site.displays.first().pk}),
        ("site-tokens", "POST", {"remove": site.tokens.first().pk}),
        *(
            (route, method, {subject: one.pk})
            for route, method in (("reports", "GET"), ("api-report", "GET"), ("api-stored-reports", "POST"))
            for subject, one in (("alarm", alarm), ("alert", alert), ("model_version", model))
        ),
    ]


def roles_needed(route):
    """To read it, and to write to it."""
    if route.name in FOR_ADMINISTRATORS:
        return Role.ADMINISTRATOR, Role.ADMINISTRATOR
    write = Role.ADMINISTRATOR if route.name in ADMINISTRATORS_WRITE else Role.ENGINEER
    read = Role.ENGINEER if route.name in FOR_ENGINEERS else Role.VIEWER
    return read, Role.OPERATOR if route.name in OPERATORS_WRITE else write


@contextmanager
def undone():
    """Yields the statements that change rows, and rolls them back. A token's use is noted even when it is refused."""
    changes = []

    def note(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        is_write = re.match('INSERT|DELETE|UPDATE(?! "sites_token" SET "used_at")', sql)
        changes.extend([sql] * bool(is_write and (context["cursor"].rowcount or sql.startswith("INSERT"))))
        return result

    with transaction.atomic(), connection.execute_wrapper(note):
        yield changes
        transaction.set_rollback(True)


class Doors:
    """Tries requests, and gathers what went wrong."""

    def __init__(self):
        self.faults = []

    def expect(self, is_so, fault):
        self.faults += [fault] * (not is_so)

    def refused(self, who, client, url, allowed, methods=METHODS):
        # A page's guard takes every other way of writing as it does POST.
        for method in (one for one in methods if url.startswith("/api/") or one in ("GET", "POST")):
            body = '{"name": "New mine"}' if method == "POST" and url == "/api/v1/sites/" else ""
            with undone() as changes:
                response = client.generic(method, url, body, "application/json")
            got = SIGN_IN if response.get("Location", "").startswith("/sign-in/") else response.status_code
            self.expect(got in allowed and not changes, f"{who}: {method} {url} gave {got} {changes}")
            self.expect(b"SECRET" not in response.getvalue(), f"{who}: {method} {url} shows the site's data")

    def readable(self, client, url):
        """Were its ids not real, every refusal would prove nothing."""
        response = client.get(url)
        self.expect(response.status_code in (200, 302, 400, 405), f"{url} cannot be read: {response.status_code}")
        is_guarded = "script-src" in response["Content-Security-Policy"] and "private" in response["Cache-Control"]
        self.expect(is_guarded and response["X-Content-Type-Options"] == "nosniff", f"{url} lacks a header")

    def is_taken(self, client, route, url, method, fields):
        with undone() as changes:
            as_json = {"content_type": "application/json"} if route.is_api and method != "GET" else {}
            response = getattr(client, method.lower())(url, fields, **as_json)
            self.expect(b"SECRET" not in response.getvalue() or "SECRET" in str(fields), f"{url} shows {fields}")
        only_looks_up = method == "GET" or route.name == "label-alarm"
        return response.status_code < 400 if only_looks_up else bool(changes)


def test_every_url_keeps_out_those_who_do_not_belong(transactional_db, site, member, run_jobs):
    other, doors = create_site("Other mine"), Doors()
    members = {role: member(role) for role in Role}
    outsider, stranger, refused = member(Role.ADMINISTRATOR, at=other), Client(), doors.refused
    own_token, other_token = (
        Client(headers={"Authorization": f"Token {create_token(site=at)}"}) for at in (site, other)
    )
    furnish(site, "SECRET", run_jobs)
    furnish(other, "T1", run_jobs)
    named = {route.name: route for route in routes()}
    assert len(named) == len(list(routes()))

    outside = [route for route in named.values() if not route.is_within_site]
    assert {route.name for route in outside} == {*PUBLIC, *FOR_ANY_ACCOUNT, *ONLY_SUPERUSERS_WRITE, *ONLY_SUPERUSERS}
    for route in outside:
        url = reverse(route.name, args=PUBLIC.get(route.name, ["1"] * route.pattern.count("<")))
        answers = {200, 302, 404, 405, 503, SIGN_IN} if route.name in PUBLIC else {SIGN_IN, 401}
        refused("stranger", stranger, url, answers)
        if route.name not in PUBLIC:
            refused("a site's token", other_token, url, {SIGN_IN, 401, 403})
        if route.name in ONLY_SUPERUSERS:
            refused("a site's administrator", outsider, url, {403})
        elif route.name not in {*PUBLIC, "api-schema"}:
            refused("outsider", outsider, url, {200, 302, 405}, ["GET"])
        if route.name in ONLY_SUPERUSERS_WRITE:
            refused("a site's administrator", outsider, url, {403}, ["POST"])

    for route in (route for route in named.values() if route.is_within_site):
        ids, (read, write) = route.ids(site), roles_needed(route)
        url = route.url(site, ids)
        doors.readable(members[read], url)
        refused("stranger", stranger, url, {401 if route.is_api else SIGN_IN})
        refused("outsider", outsider, url, {404})
        refused("another site's token", other_token, url, {404 if route.is_api else SIGN_IN})
        beyond = [method for method in METHODS if (route.name, method) not in OPEN_TO_THE_SITES_TOKEN]
        refused("the site's token", own_token, url, {403 if route.is_api else SIGN_IN}, beyond)
        refused("one role too low", members[write - 1], url, {403}, METHODS if read == write else WRITING)
        with undone():  # a method that counts as writing, and asks for no change
            doors.expect(members[write].trace(url).status_code != 403, f"{url} refuses the {write.label}")
        for name in ids:
            mixed = route.url(other, route.ids(other) | {name: ids[name]})
            refused("outsider, through their own site", outsider, mixed, {404, 405})

    for (name, method, foreign), (*_, own) in zip(naming_objects(site), naming_objects(other), strict=True):
        route = named[name]
        url = route.url(other, route.ids(other))
        doors.expect(doors.is_taken(outsider, route, url, method, own), f"{method} {url} refuses its own {own}")
        doors.expect(not doors.is_taken(outsider, route, url, method, foreign), f"{method} {url} takes {foreign}")
    assert not doors.faults, "\n".join(doors.faults)
