import pytest

from apps.anomalies.models import Episode
from apps.anomalies.sets import episodes_of, own_set
from apps.sites.models import Role
from apps.sites.sites import create_site
from tests.anomalies.mine import seen


def post(client, url, **body):
    return client.post(url, body, content_type="application/json")


def test_a_label_has_an_author_and_is_kept_apart_from_the_suggestion(site, api, engineer, run_jobs):
    first = episodes_of(site).first()
    assert post(engineer, api + "labels/", label="Sensor Impact", episodes=seen(first)).status_code == 200
    (labelled,) = engineer.get(api + "episodes/?state=labelled").json()["results"]
    assert (labelled["label"], labelled["labelled_by"]) == ("sensor_impact", engineer.user.username)
    assert labelled["labelled_at"]
    assert labelled["suggestion"]["label"] == "irregular_calibration"
    assert engineer.get(api + "episodes/?state=waiting").json()["count"] == 3


def test_a_label_counts_at_once_even_in_a_new_class(site, api, engineer, run_jobs, django_capture_on_commit_callbacks):
    first, second, _, gas = episodes_of(site)
    assert post(engineer, api + "classes/", name="Wash down", blames_sensor=True).status_code == 201
    with django_capture_on_commit_callbacks(execute=True):
        post(engineer, api + "labels/", label="wash_down", episodes=seen(first))
    run_jobs()
    suggestion = engineer.get(f"{api}episodes/{second.pk}/").json()["suggestion"]
    assert (suggestion["label"], suggestion["nearest"]) == ("Wash down", [first.pk])
    assert "Wash down" not in engineer.get(f"{api}episodes/{gas.pk}/").json()["suggestion"]["probabilities"]


def test_two_people_cannot_overwrite_each_other_unawares(site, api, engineer, member):
    first, second = episodes_of(site)[:2]
    post(engineer, api + "labels/", label="normal", episodes=seen(first))
    answer = post(member(), api + "labels/", label="roof_collapse", episodes=seen(second, first))
    assert answer.status_code == 409
    assert f"{engineer.user.username} has labelled it “Normal”" in answer.json()["detail"]
    assert [episode.label for episode in episodes_of(site)[:2]] == ["normal", ""]


def test_undo_restores_the_earlier_label_with_its_author(site, api, engineer, member):
    stamps = post(engineer, api + "labels/", label="normal", episodes=seen(episodes_of(site).first())).json()
    other = member()
    stamps = post(other, api + "labels/", label="unknown", episodes=stamps).json()
    post(other, api + "labels/undo/", episodes=stamps)
    episode = episodes_of(site).first()
    assert (episode.label, episode.labelled_by, episode.labels.count()) == ("normal", engineer.user.username, 2)
    assert post(other, api + "labels/undo/", episodes=stamps).status_code == 409


def test_marking_adjusting_and_removing(api, engineer):
    period = {"start": "2026-03-14T09:00:30", "end": "2026-03-14T09:10"}
    added = post(engineer, api + "episodes/", sensor="T2", **period).json()
    assert (added["start"], added["origin"]) == ("2026-03-14T09:01:00+00:00", "drawn")
    assert "overlaps" in post(engineer, api + "episodes/", sensor="T2", **period).json()["detail"]
    url, longer = f"{api}episodes/{added['id']}/", period | {"end": "2026-03-14T09:30", "stamp": 0}
    assert engineer.put(url, longer, "application/json").json()["end"] == "2026-03-14T09:30:00+00:00"
    assert engineer.delete(url + "?stamp=0").status_code == 409
    assert engineer.delete(url + "?stamp=1").status_code == 204
    assert engineer.delete(f"{api}episodes/{Episode.objects.first().pk}/?stamp=0").status_code == 400


@pytest.mark.parametrize(
    ("path", "body", "complaint"),
    [
        ("labels/", {"label": "gremlins", "episodes": [{"id": 1, "stamp": 0}]}, "no class"),
        ("labels/", {"label": "normal", "episodes": []}, "at least 1"),
        ("classes/", {"name": "Roof Collapse"}, "already"),
        ("episodes/", {"sensor": "T1", "start": "2020-01-01", "end": "2020-01-02"}, "no readings"),
        ("episodes/", {"sensor": "T1", "start": "soon", "end": "later"}, "not a time"),
        ("episodes/", {"sensor": "T9", "start": "2020-01-01", "end": "2020-01-02"}, "no sensor"),
    ],
)
def test_bad_requests_name_their_cause(api, engineer, path, body, complaint):
    answer = post(engineer, api + path, **body)
    assert answer.status_code == 400
    assert complaint in answer.content.decode()


def test_viewers_and_other_sites_cannot_label(site, episodes, api, member):
    body = {"label": "normal", "episodes": seen(episodes_of(site).first())}
    assert post(member(Role.VIEWER), api + "labels/", **body).status_code == 403
    elsewhere = create_site("Other")
    outsider, theirs = member(at=elsewhere), f"/api/v1/sites/{elsewhere.slug}/curve-sets/"
    assert outsider.get(f"{theirs}{episodes.pk}/episodes/").status_code == 404
    assert post(outsider, f"{theirs}{own_set(elsewhere).pk}/labels/", **body).status_code == 409
    assert not episodes_of(site).labelled()


def test_thresholds_and_sets(site, episodes, engineer):
    root = f"/api/v1/sites/{site.slug}/"
    assert post(engineer, root + "thresholds/", sensor="T2", own=0.5).json()["threshold"] == 0.5
    listed = engineer.get(root + "thresholds/").json()["results"]
    assert [(each["own"], each["threshold"]) for each in listed] == [(None, 0.8), (0.5, 0.5)]
    (own,) = engineer.get(root + "curve-sets/").json()["results"]
    assert own == {"id": episodes.pk, "name": "episodes", "waiting": 4, "labelled": 0, "is_fresh": True}
