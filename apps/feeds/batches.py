"""What every feed does with a batch: the valid rows are stored, and the others are listed."""

import json
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from apps.alarms.ingest import NO_ROOM, ingest_batch
from apps.feeds.models import Feed
from apps.feeds.rows import printable, read_rows
from apps.sensors.readings import now_ms
from apps.sensors.store import Batch
from apps.sites.models import Site, Token
from minesafety.statements import Statement

REFUSALS_KEPT = 50
HEARD_EVERY = 2000  # ms: noting each batch would double the commits


@dataclass
class Receipt:
    stored: int
    refused: list[dict[str, Any]]


def http_feed(site: Site, token: Token | None) -> Feed:
    sender = token.pk if token else 0
    if found := _feeds_of.instances(site.pk, sender):
        found[0].site = site
        return found[0]
    name = (token.name or f"Token {token.pk}") if token else "Signed-in people"
    return site.feeds.get_or_create(sender=sender, defaults={"kind": Feed.Kind.HTTP, "name": name})[0]


@Statement
def _feeds_of(site_id: int, sender: int) -> QuerySet[Feed]:
    return Feed.objects.filter(site=site_id, sender=sender)


def receive(feed: Feed, given: list[Any]) -> Receipt:
    rows = read_rows(feed.site, given, now_ms())
    if left_out := deliver(feed, rows.tags, rows.batch):
        valid = (index for index in range(len(given)) if index not in rows.refused)
        rows.refused |= {index: NO_ROOM for index in valid if given[index]["sensor"].strip() in left_out}
    refused = sorted(rows.refused.items())
    note_refusals(
        feed, [f"{reason} {_quoted(given[index])}" for index, reason in refused[:REFUSALS_KEPT]], len(refused)
    )
    return Receipt(len(given) - len(refused), [{"index": index, "reason": reason} for index, reason in refused])


def deliver(feed: Feed, tags: list[str], batch: Batch, unit: str = "") -> set[str]:
    """Returns the unknown tags for which the site has no room."""
    left_out, now = ingest_batch(feed.site, tags, batch, feed.pk, unit), now_ms()
    if abs(now - (feed.heard_at or 0)) > HEARD_EVERY:
        feed.heard_at = now
        Feed.objects.filter(pk=feed.pk).update(heard_at=now)
    return left_out


def note_refusals(feed: Feed, texts: list[str], count: int | None = None) -> None:
    """For people, since a sender may ignore the answer, and a broker or a folder gets none."""
    if not texts:
        return
    now, row = now_ms(), Feed.objects.filter(pk=feed.pk)
    latest = [{"time": now, "text": printable(text)} for text in texts[:REFUSALS_KEPT]]
    with transaction.atomic():
        for earlier, total in row.select_for_update(no_key=True).values_list("refusals", "refused_count"):
            kept = (latest + earlier)[:REFUSALS_KEPT]
            row.update(refusals=kept, refused_count=total + (count or len(texts)), refused_at=now)


def note_problem(feed: Feed, problem: str) -> None:
    """Blank once the feed works again."""
    if (problem := printable(problem)) != feed.problem:
        feed.problem, feed.problem_since = problem, (feed.problem_since or now_ms()) if problem else None
        row = Feed.objects.filter(pk=feed.pk, version=feed.version)
        row.update(problem=feed.problem, problem_since=feed.problem_since)


def _quoted(row: Any) -> str:
    try:
        return json.dumps(row, ensure_ascii=False)[:200]
    except RecursionError:
        return ""
