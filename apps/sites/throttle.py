"""Slowing down the guessing of passwords, without keeping anyone from signing in at their usual place.

Wrong guesses are counted by where they come from. A browser or an address from which a person has signed in has a
count of its own for that person, to which guesses from anywhere else add nothing.
"""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.sites.models import Guesses, UsualPlace
from apps.sites.tokens import digest, new_secret

logger = logging.getLogger(__name__)
COOKIE, COOKIE_LASTS = "browser", timedelta(days=400)  # as long as browsers allow
MOST_PLACES = 40  # remembered for one person
FIRST_WAIT = 15  # seconds; each further guess doubles it
FORGOTTEN_AFTER = timedelta(hours=1)
ANY = ""
CODE = "throttled"  # of the form's error


@dataclass(frozen=True)
class Allowance:
    guesses: int
    longest_wait: int  # seconds


USUAL_BROWSER = Allowance(10, 30)
ONE_ADDRESS = Allowance(5, 300)
NAME_FROM_NEW_PLACES = Allowance(20, 300)
ANY_NAME_FROM_ADDRESS = Allowance(100, 60)


@contextmanager
def attempt(request: HttpRequest, username: str) -> Iterator[None]:
    """Round a check of a password, which raises if it is wrong. An attempt during a wait does not lengthen it."""
    counts = _counts(request, username)
    for name, place in counts:  # by reading alone, so that a flood does not hold up the database's writer
        _refuse_if_waiting(Guesses.objects.filter(name=name, place=place).first())
    Guesses.objects.filter(latest_at__lt=timezone.now() - FORGOTTEN_AFTER).delete()
    # Counted beforehand, or many guesses sent at once would all be let through.
    own, *shared = _count(counts)
    try:
        yield
    except ValidationError:
        if own.wait_seconds:
            logger.warning("%s wrong passwords for one name from %s", own.count, request.META["REMOTE_ADDR"])
        raise
    own.delete()
    Guesses.objects.filter(pk__in=[row.pk for row in shared]).update(count=F("count") - 1)


def remember_place(request: Any, response: HttpResponse) -> HttpResponse:
    """For the response to a request that has signed someone in."""
    browser, places = request.COOKIES.get(COOKIE) or new_secret(), request.user.usual_places
    for place in (digest(browser), request.META["REMOTE_ADDR"][:64]):
        places.update_or_create(place=place)
    places.filter(pk__in=list(places.values_list("pk", flat=True)[MOST_PLACES:])).delete()
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(COOKIE, browser, COOKIE_LASTS, secure=secure, httponly=True, samesite="Lax")
    return response


def locked(usernames: list[str]) -> set[str]:
    """Those who must wait before signing in from somewhere."""
    named = {_hidden(username): username for username in usernames}
    return {named[row.name] for row in Guesses.objects.filter(name__in=named) if row.seconds_left}


def unlock(username: str) -> None:
    """An address that has tried many names would hold this one up too, so those counts go as well."""
    Guesses.objects.filter(name__in=[_hidden(username), ANY]).delete()


def _counts(request: HttpRequest, username: str) -> dict[tuple[str, str], Allowance]:
    """By name and place. The first is the one that a right password clears."""
    name, address = _hidden(username), request.META["REMOTE_ADDR"][:64]
    browser = digest(request.COOKIES.get(COOKIE, ""))
    usual = UsualPlace.objects.filter(user__username=username).values_list("place", flat=True)
    if browser in usual:
        return {(name, browser): USUAL_BROWSER}
    shared = {(name, ANY): NAME_FROM_NEW_PLACES, (ANY, address): ANY_NAME_FROM_ADDRESS}
    return {(name, address): ONE_ADDRESS} | ({} if address in usual else shared)


@transaction.atomic
def _count(counts: dict[tuple[str, str], Allowance]) -> list[Guesses]:
    now, rows = timezone.now(), []
    for (name, place), allowance in counts.items():
        row, _ = Guesses.objects.select_for_update().get_or_create(name=name, place=place)
        _refuse_if_waiting(row)
        row.count, row.latest_at = row.count + 1, now
        beyond = min(row.count - allowance.guesses, 10)
        row.wait_seconds = min(FIRST_WAIT * 2**beyond, allowance.longest_wait) if beyond >= 0 else 0
        row.save()
        rows.append(row)
    return rows


def _refuse_if_waiting(row: Guesses | None) -> None:
    if row and (seconds := math.ceil(row.seconds_left)):
        advice = "or sign in where you usually do, or ask an administrator to unlock your account"
        raise ValidationError(f"Too many wrong passwords. Try again in {seconds} seconds, {advice}.", CODE)


def _hidden(username: str) -> str:
    """People type their password in the wrong box."""
    return salted_hmac("guessed name", username, algorithm="sha256").hexdigest()
