"""A model card: what a trained model is for, what it learnt from, and how it did beside its baseline."""

from typing import Any

from apps.reports.document import Cell, Table, column, number_column, table
from apps.reports.wording import words
from apps.sites.templatetags.mine import when
from apps.training import comparison
from apps.training.models import ModelVersion
from apps.training.templatetags.scores import against_baseline, figure

USE = (
    "Advice for a mine's safety engineers. It may add an alert, and never hides, delays or closes a measured alarm. "
    "It controls no plant. Its scores hold for data like that which it was tested on."
)
BLIND_SPOTS = {
    "forecast": "Sudden outbursts and roof falls cannot be forecast from the methane trace. Train it again after the "
    "face or a sensor has moved.",
    "curves": "It knows only the causes that were labelled, and its label is an opinion for an engineer to confirm.",
    "fire": "It looks for flame, and not for smoke or heat. Lamps, sparks and dust may mislead it.",
    "faults": "It knows only the kinds of failure in its training data, and cannot foresee a sudden one.",
}
PAIR = [column("Item", 130), column("Record", 0, {"Record": 110})]


def facts(version: ModelVersion) -> list[Cell]:
    return [
        {"note": "Task", "text": version.task_entry.title},
        {"note": "Beats its baseline", "text": "Yes"}
        if version.beats_baseline
        else {"note": "Beats its baseline", "text": "No", "tone": "attention"},
        {"note": "In use", "text": "Yes" if version.is_active else "No"},
    ]


def tables(version: ModelVersion) -> list[Table]:
    settings = {name: figure(value) for name, [value] in comparison.setting_rows([version]).items()}
    steps = {f"Step {number}": step for number, step in enumerate(version.preprocessing, 1)}
    uses = [
        [words(when(one.at)), words(one.by), words(f"{when(one.undone_at)}, {one.undone_by}" if one.undone_at else "")]
        for one in version.activations.reverse()
    ]
    return [
        _pairs("The model", _about(version)),
        _scores(version),
        _pairs("Training data", _data(version) | steps),
        _pairs("Settings", settings),
        table("Put to use", [column("At"), column("By"), column("Undone")], uses, empty="It has never been activated."),
    ]


def bars(version: ModelVersion) -> list[dict[str, Any]]:
    found = []
    for score in version.scores:
        pair = {"This model": score["value"], score["baseline_name"]: score["baseline"]}
        if all(value is not None and value >= 0 for value in pair.values()) and (longest := max(pair.values())):
            lines = [[label, value / longest, figure(value, score["unit"])] for label, value in pair.items()]
            sense = "lower is better" if score["lower_is_better"] else "higher is better"
            found.append({"name": score["name"], "sense": sense, "bars": lines})
    return found


def _about(version: ModelVersion) -> dict[str, Any]:
    return {
        "Model": f"{version.model_entry.title}. {version.model_entry.summary}",
        "Meant for": USE,
        "What it cannot do": BLIND_SPOTS.get(version.task),
        "Raises no alerts": not version.beats_baseline and "It did not beat its baseline on held-back data.",
        "Warnings": " ".join(map(str, version.details.get("warnings", ()))),
        "Trained": f"{when(version.created_at)}, by {version.trained_by}, with the seed {version.seed}",
        "Tuned with": version.tuner or "Nothing: its defaults were fitted once",
        "Imported": version.imported_by
        and f"By {version.imported_by}. Its scores come from its file, and were not measured here.",
    }


def _data(version: ModelVersion) -> dict[str, Any]:
    split = version.details.get("split")
    return {
        "From": f"The data set “{version.dataset}”" if version.dataset else "The site's own records",
        "Simulated": version.is_simulated and "Yes, so its scores say nothing about a real mine.",
        "Period": version.data_start and f"{when(version.data_start)} to {when(version.data_end)}",
        "Sensors": ", ".join(version.details.get("sensors", ())),
        "Split": isinstance(split, str) and split,
        "Fingerprint": version.fingerprint,
    }


def _scores(version: ModelVersion) -> Table:
    rows: list[list[Cell]] = [
        [
            {"text": score["name"], "values": [score["name"], score["unit"]]},
            *(Cell(text=figure(score[name], score["unit"]), values=[score[name]]) for name in ("value", "baseline")),
            words(against_baseline(score)),
        ]
        for score in version.scores
    ]
    columns = [column("Score", 0, {"Score": 50, "Unit": 10}), number_column("This model", 70)]
    columns += [number_column("Baseline", 70), column("Verdict")]
    return table("Scores on data that it had not seen", columns, rows, sheet="Scores", empty="It has none.")


def _pairs(title: str, lines: dict[str, Any]) -> Table:
    return table(title, PAIR, [[words(label), words(str(text))] for label, text in lines.items() if text])
