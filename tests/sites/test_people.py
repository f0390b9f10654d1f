import re
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders
from django.core.management import CommandError, call_command
from django.test import Client

from apps.sites.models import Role, Site, Token
from apps.sites.people import setup_path
from apps.sites.sites import create_site

PASSWORD = "a long enough phrase"
SIGN_UP = {"username": "chief", "password1": PASSWORD, "password2": PASSWORD}


def test_the_setup_link_works_once(db, client):
    link = setup_path()
    assert Client().post("/setup/guess/", SIGN_UP).status_code == 404
    assert "Create a site" in client.post(link, SIGN_UP, follow=True).text
    assert Client().post(link, SIGN_UP | {"username": "other"}).status_code == 404
    assert setup_path() is None


def test_only_an_administrator_of_the_installation_creates_sites(admin_client, member):
    new = {"name": "王家岭 2", "timezone": "Asia/Shanghai"}
    assert member(Role.ADMINISTRATOR).post("/", new).status_code == 403
    assert member(Role.ADMINISTRATOR).post("/api/v1/sites/", new).status_code == 403
    assert admin_client.post("/api/v1/sites/", new).json()["slug"] == "王家岭-2"
    assert admin_client.get("/sites/王家岭-2/sensors/").status_code == 200
    assert "already a site" in admin_client.post("/api/v1/sites/", new).json()["detail"]


def test_an_invited_member_chooses_a_password_and_can_be_removed(member, client):
    chief = member(Role.ADMINISTRATOR)
    page = chief.post("/sites/test-mine/members/", {"username": "nights", "role": Role.OPERATOR}).text
    link = re.search(r"/invitation/[^<]+", page)[0]
    client.post(client.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert client.get("/sites/test-mine/alarms/").status_code == 200
    assert "has been used" in Client().get(link).text

    chief.delete("/api/v1/sites/test-mine/members/nights/")
    assert client.get("/sites/test-mine/alarms/").status_code == 404
    chief.post("/sites/test-mine/members/", {"username": "nights", "role": Role.OPERATOR})
    assert "no longer a member" in chief.post("/sites/test-mine/members/nights/", {"remove": ""}, follow=True).text
    assert client.get("/sites/test-mine/alarms/").status_code == 404
    logged = [
        (line["user"], line["text"]) for line in chief.get("/api/v1/sites/test-mine/alarm-log/").json()["results"]
    ]
    assert logged == [(chief.user.username, f"nights is {now}.") for now in ("no longer a member", "now operator")] * 2


def test_adding_a_name_that_has_an_account_says_so_once(member):
    chief, namesake = member(Role.ADMINISTRATOR), member(Role.VIEWER, at=create_site("Other")).user.username
    pages = [
        chief.post("/sites/test-mine/members/", {"username": name, "role": 1}) for name in ("new", *[namesake] * 2)
    ]
    assert ["had an account already" in page.text for page in pages] == [False, True, False]


def test_no_invitation_opens_an_account_of_another_site(member):
    invite = {"username": "nights", "role": "viewer"}
    theirs = member(Role.ADMINISTRATOR, at=create_site("Other"))
    assert theirs.post("/api/v1/sites/other/members/", invite).json()["invitation"]
    assert member(Role.ADMINISTRATOR).post("/api/v1/sites/test-mine/members/", invite).json()["invitation"] is None


def test_a_token_acts_as_its_owner_until_revoked(engineer):
    secret = re.search(r"Token (\w{48})", engineer.post("/account/tokens/", {"name": "script"}).text)[1]
    script = Client(headers={"Authorization": f"Token {secret}"})
    assert secret not in str(Token.objects.values().get())
    assert script.get("/api/v1/sites/test-mine/sensors/").status_code == 200
    assert script.get("/api/v1/sites/test-mine/members/").status_code == 403
    engineer.post("/account/tokens/", {"remove": Token.objects.get().pk})
    assert script.get("/api/v1/sites/test-mine/sensors/").status_code == 401


def test_commands_name_what_they_refuse(site):
    with pytest.raises(CommandError, match="The sites are: test-mine"):
        call_command("create_token", site="nowhere")
    with pytest.raises(CommandError, match="“Mars” is not a time zone"):
        call_command("create_site", "New", timezone="Mars")
    assert Site.objects.count() == 1


def test_the_api_is_described_without_a_warning(engineer, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/api/v1/sites/{site}/alarms/" in (tmp_path / "schema.yaml").read_text(encoding="utf-8")
    assert "https://" not in engineer.get("/api/").text


def test_the_api_reference_turns_on_the_dark_theme_that_swagger_ships(engineer):
    files = re.findall(r'"/static/([^"]+\.(?:css|js))"', engineer.get("/api/").text)
    texts = {Path(name).name: Path(finders.find(name)).read_text(encoding="utf-8") for name in files}
    assert "html.dark-mode" in texts["swagger-ui.css"] and '"dark-mode"' in texts["api.js"] and "site.js" in texts


def test_signing_in(site, client, django_user_model):
    assert "Nobody has an account yet" in client.get("/sign-in/").text
    django_user_model.objects.create_superuser("chief", password=PASSWORD)
    assert "correct username and password" in client.post("/sign-in/", {"username": "chief", "password": "no"}).text
    assert site.name in client.post("/sign-in/", {"username": "chief", "password": PASSWORD}, follow=True).text


@pytest.mark.parametrize(("first", "zone"), [([], "Asia/Shanghai"), (["--timezone=UTC"], "UTC")])
def test_only_an_assumed_zone_gives_way_to_that_of_the_first_readings(transactional_db, tmp_path, first, zone):
    (tmp_path / "register.csv").write_text("tag,name,kind,unit,warning,alarm\nT1,,methane,%,0.8,1\n")
    call_command("import_sensors", tmp_path / "register.csv", "--site=north", *first)
    for day, given in ((14, "Asia/Shanghai"), (15, "Europe/Warsaw")):
        (tmp_path / "day.csv").write_text(f"time,T1\n2026-03-{day} 08:00,0.4\n")
        call_command("import_readings", tmp_path / "day.csv", "--site=north", f"--timezone={given}")
    assert Site.objects.get().timezone == zone
