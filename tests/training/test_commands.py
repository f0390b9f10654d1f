import csv
import io
import sys

import pytest
from django.core.management import CommandError, call_command

from apps.jobs.models import Job
from apps.training.models import Activation, Run


def command(line):
    output = io.StringIO()
    call_command(*line.split(), stdout=output, stderr=io.StringIO())
    return list(csv.DictReader(io.StringIO(output.getvalue())))


def test_train_prints_scores_beside_the_baseline(toy, site):
    rows = command("train toy --site test-mine --until 2026-03-01 --budget 60 --option lags=3 --option name=x")
    assert (rows[0]["score"], rows[0]["baseline"], rows[0]["active"]) == ("Error", "2.0", "yes")
    assert len(toy.fits) == 1
    assert toy.loads[0].isoformat() == "2026-03-01T00:00:00+00:00"
    assert Run.objects.get().options == {"lags": 3, "name": "x"}


def test_ctrl_c_keeps_the_best_and_resume_finishes(toy, site):
    def interrupt(params):
        if len(toy.fits) == 5:
            raise KeyboardInterrupt

    toy.during_fit = interrupt
    with pytest.raises(CommandError, match=r"keeping version \d+ \(bowl\). To carry on: train toy --resume"):
        command("train toy --site test-mine --tuner IBKA --trials 12 --range width=8:20")
    assert command(f"train toy --resume {Run.objects.get().pk}")[0]["tuner"] == "ibka"
    assert len(toy.fits) == 13
    assert max(params["width"] for params, _ in toy.fits) <= 20


def test_list_export_import_activate_and_undo(train, tmp_path):
    first, file = train().best_version.pk, tmp_path / "model.safetensors"
    command(f"export_model {first} --out {file}")
    with pytest.raises(CommandError, match="exists"):
        command(f"export_model {first} --out {file}")
    second = command(f"import_model {file} --site test-mine")[0]["version"]
    command(f"activate_model {second} --by Bo")
    assert [row["active"] for row in command("list_models --site test-mine")] == ["yes", "no"]
    command(f"activate_model {second} --undo --by Cy")
    assert [row["active"] for row in command("list_models --site test-mine")] == ["no", "yes"]
    assert Activation.objects.values_list("by", "undone_by").first() == ("Bo", "Cy")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("train soup --site test-mine", "no task “soup”"),
        ("train toy", "--site"),
        ("train curves", "--dataset"),
        ("train curves --dataset absent", "no data set “absent”"),
        ("train toy --site test-mine --until soon", "not a time"),
        ("train toy --site test-mine --tuner ssa --range rate", "with = between"),
        ("train toy --resume 99", "no toy run 99"),
        (
            "train forecast --site test-mine --model informer --range heads=3",
            r"width \(16\) must be a multiple of heads",
        ),
        ("activate_model 99999999999999999999", "no model version"),
        ("import_model absent.safetensors --site test-mine", "No such file"),
    ],
)
def test_refusals_name_the_cause(toy, site, line, reason):
    with pytest.raises(CommandError, match=reason):
        command(line)


def test_a_killed_command_resumes_with_no_server_running(toy, site):
    toy.during_fit = lambda params: sys.exit() if len(toy.fits) == 5 else None
    with pytest.raises(SystemExit):
        command("train toy --site test-mine --tuner ssa --trials 8")
    Job.objects.update(pid=2**30)  # no such process
    assert command(f"train toy --resume {Run.objects.get().pk}")[0]["active"] == "yes"
    assert len(toy.fits) == 9


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--trials 1", "Only the defaults were fitted"),
        ("--trials 9 --range rate=0.5:1", "The defaults won, of 9 trials"),
        ("--trials 9 --range rate=0.01:0.03", "% below that of the defaults"),
    ],
)
def test_train_says_what_tuning_gained(toy, site, capsys, options, words):
    call_command(*f"train toy --site test-mine --tuner ssa {options}".split())
    assert words in capsys.readouterr().err


def test_a_refusal_comes_alone(toy, site, capsys):
    with pytest.raises(CommandError, match="no toy model"):
        call_command("train", "toy", site="test-mine", model="soup", budget=5)
    assert not capsys.readouterr().err
