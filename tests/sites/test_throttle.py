from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db.models import F
from django.test import Client

from apps.dashboard.displays import create_display
from apps.sites.models import Guesses, Role
from apps.sites.sites import create_site
from apps.sites.tokens import create_token

PASSWORD, ROOM, OUTSIDE = "a long enough phrase", "192.0.2.1", "198.51.100.1"
IN, WRONG, WAIT = 302, 200, 429
MEMBERS = "/sites/test-mine/members/"


@pytest.fixture
def nights(site, django_user_model):
    user = django_user_model.objects.create_user("nights", password=PASSWORD)
    site.members.create(user=user, role=Role.OPERATOR)
    return user


def sign_in(password=PASSWORD, address=ROOM, browser=None, name="nights"):
    said = {"username": name, "password": password}
    return (browser or Client()).post("/sign-in/", said, REMOTE_ADDR=address).status_code


def guess(times, **where):
    return [sign_in("a guess", **where) for _ in range(times)]


def let_pass(seconds):
    Guesses.objects.update(latest_at=F("latest_at") - timedelta(seconds=seconds))


def test_waits_double_up_to_five_minutes_and_always_end(nights):
    assert guess(5) == [WRONG] * 5
    for wait in (15, 30, 60, 120, 240, 300, 300):
        let_pass(wait - 10)
        assert [sign_in(), *guess(1)] == [WAIT, WAIT]  # which lengthen nothing
        let_pass(10)
        assert guess(1) == [WRONG]
    let_pass(-86400)  # the clock is set back
    assert sign_in() == IN
    assert guess(5) == [WRONG] * 5


def test_an_unknown_name_is_answered_alike_and_forgotten(nights):
    assert guess(6, name="a password typed here") == [WRONG] * 5 + [WAIT]
    assert "typed" not in str(Guesses.objects.values())
    let_pass(3601)
    assert sign_in() == IN
    assert not Guesses.objects.filter(count__gt=0)


def test_no_guessing_keeps_an_operator_from_their_usual_place(nights, site):
    desk, screen = Client(), Client()
    assert sign_in(browser=desk) == sign_in(browser=screen) == IN
    desk.post("/sign-out/")
    for number in range(4):
        guess(5, address=f"198.51.100.{number}")
    assert sign_in(address="203.0.113.1") == WAIT
    assert sign_in() == IN  # at the usual address, in a browser that keeps no cookies

    assert guess(6)[-1] == WAIT  # now from the control room's own address
    assert sign_in(browser=desk) == IN
    assert screen.get("/sites/test-mine/alarms/").status_code == 200
    assert Client().get(create_display(site, "", "")[1], REMOTE_ADDR=ROOM).status_code == 200
    feed = Client(headers={"Authorization": f"Token {create_token(site=site)}"})
    assert feed.get("/api/v1/sites/test-mine/alarms/", REMOTE_ADDR=ROOM).status_code == 200


def test_guesses_at_the_desk_itself_cost_half_a_minute_at_most(nights):
    desk = Client()
    sign_in(browser=desk)
    assert guess(11, browser=desk) == [WRONG] * 10 + [WAIT]
    for _ in range(3):
        let_pass(30)
        assert guess(2, browser=desk) == [WRONG, WAIT]


def test_a_browser_is_usual_only_for_those_who_signed_in_at_it(nights, django_user_model):
    django_user_model.objects.create_user("days", password=PASSWORD)
    theirs = Client()
    assert sign_in(browser=theirs, name="days") == IN
    assert guess(6, browser=theirs)[-1] == WAIT
    assert sign_in(name="days") == IN


def test_trying_many_names_holds_up_only_newcomers_at_that_address(nights):
    assert sign_in() == IN
    Guesses.objects.filter(name="").update(count=98)
    assert [sign_in("a guess", name=f"name{number}") for number in range(3)] == [WRONG, WRONG, WAIT]
    assert sign_in() == IN


def test_the_old_password_cannot_be_guessed_at_a_signed_in_screen(nights, client):
    client.force_login(nights)
    said = {"old_password": "a guess", "new_password1": "another long one", "new_password2": "another long one"}
    assert ["Too many" in client.post("/account/password/", said).text for _ in range(6)] == [False] * 5 + [True]
    let_pass(15)
    assert client.post("/account/password/", said | {"old_password": PASSWORD}).status_code == 302


def test_an_administrator_unlocks_by_page_api_and_command(nights, member):
    chief = member(Role.ADMINISTRATOR)
    for unlock in (
        lambda: chief.post(f"{MEMBERS}nights/", {"unlock": ""}),
        lambda: chief.post(f"/api/v1{MEMBERS}nights/unlock/"),
        lambda: call_command("unlock", "nights"),
    ):
        assert guess(6)[-1] == WAIT
        assert "Locked" in chief.get(MEMBERS).text
        assert [one["is_locked"] for one in chief.get(f"/api/v1{MEMBERS}").json()["results"]] == [False, True]
        unlock()
        assert "Locked" not in chief.get(MEMBERS).text
        assert sign_in() == IN


def test_a_reset_link_works_once_even_during_a_wait_and_ends_old_sessions(nights, member):
    chief = member(Role.ADMINISTRATOR)
    for number, link in enumerate(
        (
            lambda: chief.post(f"{MEMBERS}nights/", {"reset": ""}).context["invitation"],
            lambda: chief.post(f"/api/v1{MEMBERS}nights/password-link/").json()["link"],
            lambda: call_command("reset_password", "nights"),
        )
    ):
        left_open, browser, new = Client(), Client(), f"a new phrase {number}"
        nights.refresh_from_db()
        left_open.force_login(nights)
        guess(5, address=OUTSIDE)
        path = link()
        assert left_open.get("/sites/test-mine/alarms/").status_code == 200
        browser.post(browser.get(path).url, {"new_password1": new, "new_password2": new}, REMOTE_ADDR=OUTSIDE)
        assert [one.get("/sites/test-mine/alarms/").status_code for one in (browser, left_open)] == [200, 302]
        assert "has been used" in Client().get(path).text
        assert sign_in(new, OUTSIDE) == IN


def test_a_reset_opens_no_site_to_one_who_does_not_administer_it(nights, site, member, admin_user, admin_client):
    chief, other = member(Role.ADMINISTRATOR), create_site("Other")
    other.members.create(user=nights, role=Role.VIEWER)
    site.members.create(user=admin_user, role=Role.VIEWER)

    def status(client, name):
        return client.post(f"/api/v1{MEMBERS}{name}/password-link/").status_code

    assert [status(chief, name) for name in ("nights", admin_user, chief.user)] == [400] * 3
    assert status(admin_client, "nights") == 201
    other.members.create(user=chief.user, role=Role.ADMINISTRATOR)
    assert status(chief, "nights") == 201
    assert status(Client(headers={"Authorization": f"Token {create_token('', site, chief.user)}"}), "nights") == 403
