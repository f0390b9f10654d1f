import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from apps.heating.models import Sample
from apps.sites.models import Role

HEADER = "point,time,O2 (%),CO2 (%),CH4 (%),CO (ppm),H2 (%)\n"
CLEAN = HEADER + "Goaf,2026-03-14 08:00,19.5,0.5,1,80,\nSeal 2,2026-03-15 09:30,17,2,3,900,0.02\n"
SAVED = [
    "Bag samples\n\nLocation;Date;Time;Oxygen;CO₂;CH₄;CO;H₂;CO/CO2\n;;;%;%;%;ppm;ppm;\n"
    "Goaf;14.03.2026;08:00;19,5;0,5;1;80;-;0,016\n\nSeal 2;15.03.2026;09:30;17;2;3;900;200;0,045\n",
    "Tube\tLocation\tSample Time\tO2\tCO2_ppm\tMethane vol%\tCO %\tH2\n"
    "3\tGoaf\t03/14/2026 8:00 AM\t19.5%\t5000\t1\t0.008\tn/a\n"
    "4\tSeal 2\t03/15/2026 9:30 AM\t17%\t20000\t3\t0.09\t200 ppm\n",
    "取样地点,取样时间,氧气(%),二氧化碳(%),甲烷(%),一氧化碳(ppm),氢气(ppm)\n"
    "Goaf,2026/3/14 8:00,19.5,0.5,1,80,\nSeal 2,2026/3/15 9:30,17,2,3,900,200\n",
]


@pytest.fixture
def load(site, tmp_path):
    def run(text, *options):
        (tmp_path / "bags.csv").write_text(text, "utf-8")
        call_command(
            "import_gas_samples", tmp_path / "bags.csv", *options, site=site.slug, stderr=(said := io.StringIO())
        )
        return said.getvalue()

    return run


def exported(site):
    call_command("export_heating", site=site.slug, stdout=(out := io.StringIO()))
    return list(csv.DictReader(io.StringIO(out.getvalue())))


@pytest.mark.parametrize("text", SAVED)
def test_a_file_as_it_was_saved_holds_the_same_samples(load, text):
    assert "Samples added: 2. New sampling points: Goaf, Seal 2." in load(text)
    assert "Samples added: 0. There already: 2." in load(CLEAN)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("point,time,O2,CO\nGoaf,2026-03-14 08:00,19,0.5\n", "CO could be in ppm or %.*--trace-unit"),
        ("time,O2\n2026-03-14 08:00,19\n", "no column “point”"),
        ("point,time,CH4 (%LEL)\nGoaf,2026-03-14 08:00,19\n", "by volume"),
        ("point,time,value\nGoaf,2026-03-14 08:00,19\n", "No column is a gas"),
        (CLEAN + "Goaf,2026-03-16 08:00,19,high,1,80,\n", "Row 4, column “CO2 .*“high” is not a number"),
        (CLEAN + "Goaf,2026-03-16 08:00,19,90,1,80,\n", "Row 4: The gases add up"),
        (CLEAN + "Goaf,2096-03-16 08:00,19,1,1,80,\n", "Row 4: Its time is in the future"),
        (CLEAN + "Goaf,soon,19,1,1,80,\n", "Row 4: “soon” is not a date"),
    ],
)
def test_a_bad_file_is_refused_whole(load, text, words):
    with pytest.raises(CommandError, match=words):
        load(text)
    assert not Sample.objects.exists()


def test_the_commands_set_up_and_export(site, load):
    load(CLEAN + "Goaf,2026-03-16 08:00,19,<0.1,ND,>1000,\n")
    call_command("sampling_point", "goaf", "--airflow=5", "--limit=young=:9", site=site.slug, stderr=io.StringIO())
    first, pegged, seal = exported(site)
    assert (first["time"], float(first["co_make"]), first["not_valid"]) == ("2026-03-14T08:00:00+00:00", 24, "")
    assert (round(float(seal["graham"]), 3), seal["explosibility"], seal["co_make"]) == (2.472, "fuel-lean", "")
    assert (pegged["graham"], pegged["ch4_pct"]) == ("", "0.0")
    assert "graham: an instrument is over range" in pegged["not_valid"]
    assert not any(alert.notifies for alert in site.alerts.all())  # they are history
    with pytest.raises(CommandError, match="warning no higher than the alarm"):
        call_command("sampling_point", "Goaf", "--limit=graham=2:1", site=site.slug)


def test_the_pages(site, engineer, member):
    engineer.post(reverse("heating", args=[site.slug]), {"file": SimpleUploadedFile("bags.csv", CLEAN.encode())})
    point, operator = site.sampling_points.get(name="Goaf"), member(Role.OPERATOR)
    typed = {"time": "2026-03-20T08:00", "o2": 18, "ch4": 9}
    refused = operator.post(point.get_absolute_url(), typed | {"co2": 95}).text
    assert "add up to more than 105%" in refused
    assert 'value="95"' in refused
    page = operator.post(point.get_absolute_url(), typed, follow=True).text
    assert "Explosive mixture at Goaf" in page
    assert "Not valid <small>no CO reading" in page
    chart = reverse("heating-chart", args=[site.slug, point.pk])
    assert operator.get(chart, {"of": "coward"}).json()["data"][-2]["x"] == pytest.approx([1.008, 9])
    assert min(operator.get(chart, {"of": "ellicott"}).json()["data"][-1][axis][0] for axis in "xy") > 0
    assert operator.get(chart).json()["data"][1]["text"] == ["no CO reading"]
    settings = {
        "name": "Goaf 1",
        "intake_co": 2,
        "intake_co2": 0,
        "graham_alarm": 3,
        "nitrogen": "2026-03-01 to 2026-03-02",
    }
    assert engineer.post(reverse("heating-settings", args=[site.slug, point.pk]), settings).status_code == 302
    point.refresh_from_db()
    assert (point.name, point.levels("graham"), len(point.nitrogen_periods)) == ("Goaf 1", {"alarm": 3}, 1)
    url = reverse("heating-withdraw", args=[site.slug, point.pk, point.samples.last().pk])
    assert "Samples withdrawn: 2." in engineer.post(url, {"why": "Wrong mine", "whole_file": ""}, follow=True).text
    assert [row["ch4_pct"] for row in exported(site)] == ["9.0"]


def test_the_api(site, engineer):
    site.sensors.create(tag="CO1", kind="co", unit="ppm")
    points = reverse("api-heating-points", args=[site.slug])

    def send(url, method="post", **body):
        return getattr(engineer, method)(url, body, "application/json")

    assert "of the kind “Oxygen”" in send(points, name="Goaf", o2="CO1").json()["detail"]
    url = f"{points}{send(points, name='Goaf', co='CO1').json()['id']}/"
    changed = send(url, "patch", limits={"young": [1, None]}, nitrogen_periods=["2026-01-01 to 2026-01-02"]).json()
    assert (changed["co"], changed["limits"]["graham"], changed["limits"]["young"]) == ("CO1", [0.4, 1], [1, None])
    file = SimpleUploadedFile("bags.csv", CLEAN.encode())
    assert engineer.post(reverse("api-heating-import", args=[site.slug]), {"file": file}).json()["added"] == 2
    assert send(url + "samples/", time="2026-03-20T08:00", o2=18, ch4=9).status_code == 201
    assert engineer.get(url).json()["latest"][0]["explosibility"] == "Explosive"
    newest = engineer.get(url + "samples/").json()["results"][0]
    assert send(f"{url}samples/{newest['id']}/withdraw/", why="A typing slip").status_code == 204
    graham = engineer.get(points).json()["results"][0]["latest"][0]["indices"]["graham"]
    assert (round(graham["value"], 3), graham["level"]) == (0.558, "warning")
    assert engineer.get(url + "trends.csv").getvalue().count(b"\n") == 2
