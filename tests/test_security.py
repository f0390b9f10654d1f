"""TLS behind a proxy, the content security policy, and files that would run if they could."""

import re
import sqlite3
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

import pytest
from django.core.files.base import ContentFile
from django.http import FileResponse
from django.test import Client

from apps.dashboard import plans
from apps.datasets import uploads
from apps.datasets.layouts.mapping import Mapping
from benchmarks.servers import free_port, is_listening, wait_for
from minesafety.middleware import ContentPolicy
from minesafety.proxy import origin_and_host
from minesafety.refusal import Refusal
from worker.edge.camera import Camera

ORIGIN, PASSWORD = "https://safety.example.com", "a long enough phrase"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><script>alert(1)</script></svg>'
ONE_ENDPOINT = {"openapi": "3.0.3", "paths": {"/api/v1/sites/": {"get": {"responses": {"200": {"description": ""}}}}}}


class Visitor:
    """Sends what a proxy would for a browser."""

    def __init__(self, port, address, proxy="127.0.0.1"):
        self.port, self.proxy, self.cookies = port, proxy, SimpleCookie()
        self.headers = {"Host": "safety.example.com", "X-Forwarded-Proto": "https", "X-Forwarded-For": address}

    def ask(self, path, form=None, origin=ORIGIN):
        headers = self.headers | {"Cookie": "; ".join(f"{name}={one.value}" for name, one in self.cookies.items())}
        if form:
            form = urlencode(form | {"csrfmiddlewaretoken": self.cookies["csrftoken"].value})
            headers |= {"Origin": origin, "Content-Type": "application/x-www-form-urlencoded"}
        link = HTTPConnection("127.0.0.1", self.port, source_address=(self.proxy, 0))
        link.request("POST" if form else "GET", path, form, headers)
        response = link.getresponse()
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        link.close()
        return response


def status_of_a_large_body(port, headers, size=21 * 2**20):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        with suppress(ConnectionError):  # the refusal may come before all is sent
            connection.request("POST", "/healthz", bytes(size), headers)
        return connection.getresponse().status


def test_one_setting_serves_behind_a_proxy(installation, tmp_path):
    installation.variables |= {"MINESAFETY_URL": ORIGIN, "DJANGO_ALLOW_ASYNC_UNSAFE": ""}
    installation.run("check", "--deploy", "--fail-level", "WARNING")
    port, log = free_port(), tmp_path / "log"
    with log.open("w") as output, installation.start("web", "--port", port, stdout=output) as server:
        try:
            wait_for(lambda: is_listening(port))
            setup = urlsplit(wait_for(lambda: re.findall(rf"{ORIGIN}/setup/\S+", log.read_text()))[0]).path
            chief, sign_up = Visitor(port, "192.0.2.1"), {"username": "chief", "password1": PASSWORD}
            assert "max-age=31536000" in chief.ask(setup).headers["Strict-Transport-Security"]
            assert chief.ask(setup, sign_up, origin="https://elsewhere.example.com").status == 403
            assert chief.ask(setup, sign_up | {"password2": PASSWORD}).status == 302
            assert chief.ask("/").status == 200
            assert {name for name, one in chief.cookies.items() if one["secure"]} == set(chief.cookies) >= {"browser"}
            token = installation.run("create_token", "--user", "chief").stdout.strip()
            session = f"sessionid={chief.cookies['sessionid'].value}"
            senders = [{"Cookie": "sessionid=" + "x" * 32}, {"Cookie": session}, {"Authorization": f"Token {token}"}]
            assert [status_of_a_large_body(port, headers) == 413 for headers in senders] == [True, False, False]
            usual = "select place from sites_usualplace"
            with closing(sqlite3.connect(installation.home / "minesafety.sqlite3")) as database:
                assert ("192.0.2.1",) in database.execute(usual).fetchall()

            assert Visitor(port, "192.0.2.1", proxy="127.0.0.2").ask("/").status == 301  # its headers are not believed
            local = Visitor(port, "")
            local.headers = {}
            assert local.ask("/sign-in/").headers["Location"] == f"{ORIGIN}/sign-in/"
            assert local.ask("/healthz").headers["Content-Type"] == "application/json"
        finally:
            server.terminate()


def test_the_public_address_is_read_as_browsers_send_it():
    assert origin_and_host("HTTPS://Safety.example.com:443/") == (ORIGIN, "safety.example.com")
    assert origin_and_host("https://[::1]:8443") == ("https://[::1]:8443", "[::1]")
    for wrong in ("http://safety.example.com", "safety.example.com", f"{ORIGIN}/mine"):
        with pytest.raises(SystemExit, match="MINESAFETY_URL"):
            origin_and_host(wrong)


def test_a_form_without_its_token_is_refused_in_plain_words(db):
    refused = Client(enforce_csrf_checks=True).post("/sign-in/")
    assert refused.status_code == 403 and "Nothing was saved" in refused.text


def test_a_misspelt_cameras_address_is_not_repeated():
    with pytest.raises(Refusal, match="starts with rtsp://") as refusal:
        Camera("rstp://user:s3cr3t@127.0.0.1/stream", None)
    assert "s3cr3t" not in str(refusal.value)


def test_a_script_that_got_into_a_page_would_not_run(browser, live_server, db):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{live_server.url}/sign-in/")
        with pytest.raises(Exception, match="Content Security Policy"):
            page.add_script_tag(content="document.title = 'ran'")
        assert page.title() != "ran"
        assert "unsafe" not in re.search("script-src[^;]*", page.reload().headers["content-security-policy"])[0]


def test_the_api_page_works_under_the_policy(engineer_page, live_server):
    engineer_page.route("**/api/schema/", lambda route: route.fulfill(json=ONE_ENDPOINT))  # the whole takes seconds
    engineer_page.goto(f"{live_server.url}/api/")
    engineer_page.locator(".opblock-summary-control").click()
    engineer_page.get_by_role("button", name="Try it out").click()
    engineer_page.get_by_role("button", name="Execute").click()
    engineer_page.get_by_text('"test-mine"').wait_for()


def test_an_uploaded_page_or_drawing_is_never_served_as_one(site, engineer, run_jobs):
    plan = plans.upload(site, None, ContentFile(SVG, "seam.svg"))
    upload = uploads.receive(site, None, [ContentFile(SVG, "log.html")], Mapping())
    run_jobs()
    drawn = engineer.get(f"/sites/test-mine/plans/{plan.pk}/picture.png")
    assert drawn["Content-Type"] == "image/png" and drawn.getvalue().startswith(b"\x89PNG")
    original = engineer.get(f"/sites/test-mine/imports/{upload.files.get().pk}/original")
    assert original.getvalue() == SVG and original["Content-Disposition"].startswith("attachment")
    assert original["Content-Type"] == "application/octet-stream"


@pytest.mark.parametrize("name", ["a.svg", "a.html", "a.js", "a.xml"])
def test_a_file_gets_no_type_that_runs_from_its_name(rf, name):
    response = ContentPolicy(lambda request: FileResponse(ContentFile(SVG, name)))(rf.get("/"))
    assert response["Content-Type"] == "application/octet-stream"
    assert "script-src 'none'" in response["Content-Security-Policy"]
