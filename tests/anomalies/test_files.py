import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from apps.anomalies.causes import add_class
from apps.anomalies.labels import give_label
from apps.anomalies.marking import add_episode, adjust_episode
from apps.anomalies.models import Episode
from apps.anomalies.sets import episodes_of
from apps.datasets.models import Dataset
from apps.sensors import store
from apps.sites.sites import create_site
from apps.training.models import ModelVersion
from tests.anomalies.mine import command, load, rows
from tests.history import MINUTE, START
from worker.ml.curves.curve import GAS_CAUSES
from worker.ml.curves.simulator import simulate
from worker.tasks.curves_jobs import catch_up

SMALL = "curve,time,value,label\na,0,0.1,normal\na,10,0.2,normal\nb,0,0.1,=Blast\nb,10,2.5,=Blast\nc,0,0.3,\n"
NAMES = {"sensor_impact": "7", "local_wind_stoppage": "风机停", "normal": "Quiet day"}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return save


def simulated_file(each, seed):
    rng, lines = np.random.default_rng(seed), ["curve,time,value,label"]
    for number, label in enumerate(list(NAMES) * each):
        curve = simulate(label, rng)
        lines += [f"{number},{t:.3f},{v},{NAMES[label]}" for t, v in zip(curve.times, curve.values, strict=True)]
    return "\n".join(lines)


def held(name):
    episodes = Episode.objects.filter(dataset__name=name).order_by("name")
    return [(each.name, each.label, *map(list, each.points)) for each in episodes]


def test_import_train_classify_and_results(db, saved, admin_client):
    command("import_curves", saved(simulated_file(10, 0)), "--dataset", "lab")
    command("train", "curves", "--dataset", "lab")
    said = rows(command("classify_curves", saved(simulated_file(4, 1)), "--dataset", "lab"))
    assert list(said[0]) == ["curve", "label", "probability"]
    assert [(row["curve"], row["label"]) for row in said] == list(
        zip(map(str, range(12)), [*NAMES.values()] * 4, strict=True)
    )
    version = ModelVersion.objects.get()
    for url in (f"/sites/workspace/labelling/{version.dataset_id}/results/", version.get_absolute_url()):
        page = admin_client.get(url).content.decode()
        assert all(words in page for words in ("Confusion matrix", "Precision", "风机停"))


def test_the_starter_classifies_before_there_is_any_data_set(db, saved):
    assert [row["curve"] for row in rows(command("classify_curves", saved(SMALL), "--dataset", "lab"))] == list("abc")
    command("import_curves", saved(SMALL), "--dataset", "lab")
    with pytest.raises(CommandError, match="no data set “lba”"):
        command("classify_curves", saved(SMALL), "--dataset", "lba")


def test_one_high_reading_is_not_called_normal(db, saved):
    assert rows(command("classify_curves", saved("curve,time,value\na,0,2.5\n")))[0]["label"] == "unknown"


def test_a_curve_with_no_values_is_not_left_out_in_silence(db, saved):
    with pytest.raises(CommandError, match="has no values"):
        command("classify_curves", saved(SMALL + "d,0,NaN,\n"))


def test_too_few_examples_are_refused_in_words(db, saved):
    command("import_curves", saved(SMALL), "--dataset", "lab")
    with pytest.raises(CommandError, match="Too few labelled examples"):
        command("train", "curves", "--dataset", "lab")


def test_a_mines_own_model_still_knows_the_gas_that_it_has_not_seen(site, episodes):
    drawn = [
        add_episode(site.sensors.get(tag="T2"), START + at * MINUTE, START + (at + 9) * MINUTE) for at in (50, 150, 250)
    ]
    catch_up(site)
    give_label(episodes, {each.pk: 0 for each in drawn}, "normal", "ann")
    give_label(
        episodes,
        {each.pk: 0 for each in episodes_of(site).filter(sensor__tag="T1")[:3]},
        "irregular_calibration",
        "ann",
    )
    command("train", "curves", "--site", site.slug, "--dataset", "episodes")
    last = rows(command("export_anomalies", "--site", site.slug))[-1]
    assert last["label"] in GAS_CAUSES
    assert "partly on simulated" in last["source"]
    assert ModelVersion.objects.get().details["tested"] == 2


@pytest.mark.parametrize(
    "text",
    [
        "Curves\n\nLABEL;Curve;Time;Value\n=Blast;b;10;2,5\nNormal;a;0;0,1\n;a;10;0,2\n\n;b;0;0,1\n;c;0;0,3\n",
        SMALL + "b,10,0.4,=Blast\nc,5,,\nc,6,NaN,\n",
    ],
    ids=["as a spreadsheet saves it", "with a repeated time and a gap"],
)
def test_untidy_files_read_like_clean_ones(db, saved, text):
    command("import_curves", saved(SMALL), "--dataset", "clean")
    command("import_curves", saved(text), "--dataset", "untidy")
    assert held("untidy") == held("clean")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (SMALL + "a,20,0.2,roof_collapse\n", "Row 7.*differs from “normal”"),
        (SMALL + "d,0,high,normal\n", "Row 7.*not a number"),
        (SMALL + ",0,1,normal\n", "Row 7.*must name its curve"),
        (SMALL + "d,0,1e300,normal\n", "too large"),
        (SMALL + f"d,0,1,{'x' * 200}\n", "1 to 100"),
        ("curve,value\na,1\n", "no column “time”"),
    ],
)
def test_a_bad_file_names_the_cause_and_stores_nothing(db, saved, text, complaint):
    with pytest.raises(CommandError, match=complaint):
        command("import_curves", saved(text), "--dataset", "lab")
    assert not Dataset.objects.exists()


def test_importing_again_adds_only_what_is_new_and_overwrites_only_when_told(db, saved):
    for text in (SMALL, SMALL, SMALL.replace("2.5", "3.5"), SMALL.replace("2.5", "3.5")):
        command("import_curves", saved(text), "--dataset", "lab")
    assert [curve[0] for curve in held("lab")] == ["a", "b", "b (2)", "c"]
    changed = saved(SMALL.replace("normal", "unknown"))
    with pytest.raises(CommandError, match="overwrite"):
        command("import_curves", changed, "--dataset", "lab")
    command("import_curves", changed, "--dataset", "lab", "--overwrite")
    assert held("lab")[0][1] == "unknown"


def test_labels_and_curves_round_trip(site, episodes, saved):
    first, second, _, gas = episodes_of(site)
    add_class(episodes, "=1+1")
    adjust_episode(gas, 0, gas.start_time - 5 * MINUTE, gas.end_time + 20 * MINUTE)
    for episode, stamp, label in ((first, 0, "sensor_impact"), (second, 0, "=1+1"), (gas, 1, "roof_collapse")):
        give_label(episodes, {episode.pk: stamp}, label, "ann")
    catch_up(site)
    labels, curves = (command(f"export_{kind}", "--site", site.slug) for kind in ("labels", "curves"))
    assert ",'=1+1," in labels

    twin = create_site("Twin")
    load(twin, **{sensor.tag: store.read(sensor).values for sensor in site.sensors.all()})
    catch_up(twin)
    for _ in range(2):
        command("import_labels", saved(labels), "--site", "twin")
    catch_up(twin)
    assert command("export_labels", "--site", "twin") == labels
    assert episodes_of(twin).count() == 4

    command("import_curves", saved(curves), "--dataset", "copy")
    assert command("export_curves", "--dataset", "copy") == curves
    command("import_curves", saved(curves), "--dataset", "episodes", "--site", site.slug)
    assert episodes.episodes.count() == 4


def test_files_over_http(site, engineer):
    root = f"/api/v1/sites/{site.slug}/curve-sets/"
    answer = engineer.post(root, {"dataset": "lab", "file": SimpleUploadedFile("a.csv", SMALL.encode())}).json()
    assert (answer["added"], answer["labelled"]) == (3, 2)
    pages = f"/sites/{site.slug}/labelling/{answer['dataset']}/"
    engineer.post(pages + "files/", {"file": SimpleUploadedFile("l.csv", b"curve,label\nc,normal\n")})
    for base in (pages, f"{root}{answer['dataset']}/"):
        labels = rows(b"".join(engineer.get(base + "labels.csv").streaming_content).decode())
        assert [(row["curve"], row["label"]) for row in labels] == [("a", "normal"), ("b", "'=Blast"), ("c", "normal")]
