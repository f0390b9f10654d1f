import numpy as np
import pytest
from django.core.files.base import ContentFile
from playwright.sync_api import expect

from apps.equipment.models import Machine
from apps.equipment.sound import to_wav
from apps.jobs import queue, runner
from apps.sites.models import Role
from apps.sites.sites import create_site
from minesafety.epoch import DAY, HOUR
from tests.equipment.plant import jpeg
from tests.history import START, add_sensor
from worker.tasks import faults_demo
from worker.tasks.faults_upkeep import refresh_site


def test_the_api_keeps_the_register_and_the_log(site, engineer):
    add_sensor(site, "A", "current", None, None)
    url = f"/api/v1/sites/{site.slug}/machines/"

    def send(method, address, **body):
        return getattr(engineer, method)(address, body, content_type="application/json")

    fan = send("post", url, name="<b>Fan</b>", kind="fan", sensors=[{"sensor": "A"}]).json()
    assert fan["sensors"] == [{"sensor": "A", "role": "current"}]
    assert "already a machine" in send("post", url, name="<B>fan</b>", kind="pump").text
    one = f"{url}{fan['id']}/"
    assert "no sensor with the tag" in send("patch", one, sensors=[{"sensor": "B"}]).text
    assert send("patch", one, place="Shaft").json() == fan | {"place": "Shaft"}
    assert "future" in send("post", one + "maintenance/", event="repair", time="2190-01-01").text
    entry = send("post", one + "maintenance/", event="failure", time="2026-03-14T08:00", fault="Bearing").json()
    assert (entry["time"], entry["fault"]) == ("2026-03-14T08:00:00+00:00", "bearing")
    assert engineer.get(f"/api/v1/sites/{site.slug}/fleet/").json()["results"][0]["state"] == "failed"
    assert engineer.delete(f"{one}maintenance/{entry['id']}/").status_code == 204
    assert engineer.get(one + "scores/").json()["health"] is None
    assert engineer.get(one + "trend/").json() == {"health": [], "life": []}
    assert "&lt;b&gt;Fan" in engineer.get(f"/sites/{site.slug}/equipment/").text


def test_attachments_are_checked_kept_and_previewed(site, plant, member):
    operator, url = member(Role.OPERATOR), plant().machine.get_absolute_url() + "attachments/"
    for name, content in {"a.jpg": jpeg(), "a.wav": to_wav(np.zeros(8000), 8000)}.items():
        refused = operator.post(url, {"file": ContentFile(b"<script>", name)})
        assert refused.status_code == 400 and name in refused.text
        operator.post(url, {"file": ContentFile(content, name)})
        address = f"{url}{Machine.objects.get().attachments.get(name=name).pk}/"
        assert operator.get(address).getvalue() == content
        assert operator.get(address + "?preview")["Content-Type"] in ("image/jpeg", "audio/wav")


def test_tables_fill_the_register_and_the_log_whole_or_not_at_all(site, engineer):
    add_sensor(site, "A", "current", None, None)

    def upload(holds, text):
        file = ContentFile(text.encode(), "table.csv")
        return engineer.post(f"/api/v1/sites/{site.slug}/machines/import/", {"holds": holds, "file": file}).text

    assert "Row 3" in upload("machines", "machine,kind\nF1,fan\nF2,kettle\n") and not site.machines.exists()
    upload("machines", "Machine;Kind;Sensor;Role\nF1;Fan;A;Motor current\n")
    assert site.machines.get().channels.get().role == "motor current"
    log = "machine,time,event,fault\nf1,14/03/2026,Repaired,\nF1,14/03/2026,failure,belt\n"
    assert "added: 2" in upload("log", log) and "already: 2" in upload("log", log)
    assert site.machines.values_list("repaired_time", "failed_time").get() == (START - 8 * HOUR, None)


def test_the_demos_machines_carry_on_and_never_enter_a_real_site(transactional_db, site, clock, monkeypatch):
    monkeypatch.setattr(faults_demo, "LOGGED_LIVES", 0)
    monkeypatch.setattr(faults_demo, "HISTORY", 5 * DAY)
    demo = create_site("Demo", is_simulated=True)
    for each in (site, demo):
        runner.run((job := queue.enqueue(each, faults_demo.LOAD_JOB, "Load")).pk)
    assert not site.machines.exists() and {*demo.machines.values_list("kind", flat=True)} == {*Machine.Kind.values}
    job.refresh_from_db()
    clock(now := job.result["loaded_at"] + 30 * HOUR)
    batches = []
    monkeypatch.setattr(faults_demo, "ingest", lambda site, batch: batches.extend(batch.values()))
    faults_demo.feed(None)
    assert {readings.times[-1] for readings in batches} == {now}, "the watchdog would find a sensor silent"
    assert [entry.event for entry in demo.machines.get(name="Main fan").entries.all()[:2]] == ["repair", "failure"]


@pytest.mark.django_db(transaction=True)
def test_an_engineer_registers_a_machine_sees_its_fault_and_logs_the_repair(engineer_page, live_server, site, plant):
    pump, page = plant(), engineer_page
    pump.run(300)
    pump.run(15, vibration=2)
    pump.machine.delete()
    page.goto(f"{live_server.url}/sites/{site.slug}/equipment/")
    page.get_by_role("link", name="Add a machine").click()
    page.get_by_label("Name").fill("Sump pump")
    page.get_by_label("Kind", exact=True).select_option("pump")
    for number, tag in enumerate(pump.tags.values(), 1):
        page.get_by_label(f"Sensor {number}").fill(tag)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".big")).to_have_text("Waiting to be scored")
    refresh_site(site)
    page.reload()
    expect(page.locator(".big")).to_have_text("Unlike its normal")
    expect(page.get_by_text("Vibration high.")).to_be_visible()
    expect(page.locator(".chart .scatterlayer").first).to_be_attached()
    page.get_by_label("Event").select_option("repair")
    page.get_by_role("button", name="Add to the log").click()
    expect(page.locator(".big")).to_have_text("Waiting to be scored")
