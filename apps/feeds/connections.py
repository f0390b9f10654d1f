"""Adding, changing and removing feeds. The pages and the API keep these for administrators."""

import re
import ssl
import uuid
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from apps.datasets.layouts.mapping import Mapping
from apps.feeds.folder.places import choose_folder
from apps.feeds.models import Feed
from apps.feeds.mqtt import tls_context
from apps.sensors.models import Sensor
from apps.sensors.readings import now_ms
from apps.sites.locks import lock
from apps.sites.models import Site
from minesafety.encryption import encrypt
from minesafety.refusal import Refusal

MOST_FEEDS = 20  # brokers and folders, to a site: each has a thread
SHARED = ("name", "delay_seconds")
SETTINGS: dict[str, tuple[str, ...]] = {
    Feed.Kind.HTTP: SHARED,
    Feed.Kind.MQTT: (*SHARED, "host", "port", "topic", "username", "password", "use_tls", "authority"),
    Feed.Kind.FOLDER: (*SHARED, "folder", "mapping"),
}
BROKER = ("host", "port", "use_tls", "authority", "username")
TOPIC = re.compile(r"((\+|[^+#/]*)/)*(\+|#|[^+#/]*)")


def add_feed(site: Site, kind: str, user: User | None, **given: Any) -> Feed:
    """With no user it is a command, run by whoever owns the server."""
    if kind not in (Feed.Kind.MQTT, Feed.Kind.FOLDER):
        raise Refusal("Add a feed of the kind mqtt or folder. An HTTP feed appears with its token's first batch.")
    if site.is_replay:
        raise Refusal("A replay takes readings only from the site that it copies.")
    if site.feeds.exclude(kind=Feed.Kind.HTTP).count() >= MOST_FEEDS:
        raise Refusal(f"A site has at most {MOST_FEEDS} brokers and folders.")
    return change_feed(Feed(site=site, kind=kind, name=Feed.Kind(kind).label), user, **given)


@transaction.atomic
def change_feed(feed: Feed, user: User | None, **given: Any) -> Feed:
    """It reconnects, and reads again the files that it refused."""
    if foreign := given.keys() - set(SETTINGS[feed.kind]):
        raise Refusal(f"A feed of the kind {feed.kind} has no setting “{min(foreign)}”.")
    is_new, is_owner = feed.pk is None, user is None or user.is_superuser
    changed = {name for name, value in given.items() if value != getattr(feed, name)}
    for name in changed:
        setattr(feed, name, given[name])
    _check_fields(feed)
    if feed.kind == Feed.Kind.MQTT:
        _settle_broker(feed, changed, given, is_owner)
    if feed.kind == Feed.Kind.FOLDER:
        _settle_folder(feed, is_new or "folder" in changed, is_owner)
    if feed.kind != Feed.Kind.HTTP:
        feed.problem, feed.problem_since = "Not connected yet.", feed.problem_since or now_ms()
    feed.version += 1
    stored = [*SETTINGS[feed.kind], "version", "client_id", "problem", "problem_since"]
    feed.save(update_fields=None if is_new else stored)
    _log(feed, user, "added" if is_new else f"changed ({', '.join(sorted(changed)) or 'reconnected'})")
    return feed


@transaction.atomic
def remove_feed(feed: Feed, user: User | None) -> None:
    """Its readings stay. Its sensors raise no more alarms for silence, until a feed delivers for them again."""
    lock(feed.site)
    Sensor.with_staged.filter(site=feed.site, fed_by=feed.pk).update(fed_by=None)
    _log(feed, user, "removed")
    feed.delete()


def _check_fields(feed: Feed) -> None:
    if any("\0" in str(getattr(feed, name)) for name in SETTINGS[feed.kind]):
        raise Refusal("A setting has a null character in it.")
    try:
        feed.clean_fields(exclude={field.name for field in Feed._meta.fields} - set(SETTINGS[feed.kind]))
    except ValidationError as error:
        raise Refusal(" ".join(f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items())) from None


def _settle_broker(feed: Feed, changed: set[str], given: dict[str, Any], is_owner: bool) -> None:
    if not re.fullmatch(r"[\w.-]+|[0-9a-fA-F]*(:[0-9a-fA-F.]*){2,7}", feed.host):
        raise Refusal("Give the broker's host name or address alone, such as 10.0.0.5, and its port separately.")
    if not feed.topic or not TOPIC.fullmatch(feed.topic):
        raise Refusal("Give a topic such as mine/gas/#. A + stands for one whole level, and a # for the last ones.")
    try:
        tls_context(feed.authority)
    except (ssl.SSLError, TypeError, ValueError):
        raise Refusal("The certificate authority is not a certificate in PEM form.") from None
    if changed & set(BROKER) and "password" not in given:
        feed.password = ""  # it must never be sent to a broker other than the one that it was given for
    if feed.password and not feed.username:
        raise Refusal("A password needs a username.")
    if given.get("password"):
        feed.password = encrypt(given["password"])
    if changed & {*BROKER, "topic"}:
        feed.client_id = uuid.uuid4()  # or the broker would keep up the former subscription
        others = Feed.objects.filter(host__iexact=feed.host, port=feed.port).exclude(site=feed.site)
        if not is_owner and others.exists():
            raise Refusal("Another site uses that broker, so an administrator of the installation must set this.")


def _settle_folder(feed: Feed, is_moved: bool, is_owner: bool) -> None:
    try:
        feed.mapping = Mapping.from_json(feed.mapping).to_json()
    except (TypeError, AttributeError):
        raise Refusal("The mapping must have the form that an upload's has.") from None
    if is_moved:
        try:
            feed.folder = str(choose_folder(feed.site, feed.folder, anywhere=is_owner))
        except (OSError, RuntimeError) as error:
            raise Refusal(f"That folder cannot be used: {error}.") from None
    if feed.pk:
        (feed.files.all() if is_moved else feed.files.exclude(problem="")).delete()


def _log(feed: Feed, user: User | None, what: str) -> None:
    feed.site.log_change(user, f"The feed “{feed.name}” {what}.")
