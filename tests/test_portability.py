"""What would fail on Windows, so far as it can be seen from here."""

import ast
import re
from pathlib import Path, PureWindowsPath

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from hypothesis import example, given
from hypothesis import strategies as st

from benchmarks.servers import ROOT
from minesafety.file_names import expanded, portable
from worker.edge.spool import Spool

SOURCE = [ROOT / "run.py", *(path for name in ("apps", "minesafety", "worker") for path in (ROOT / name).rglob("*.py"))]
ENCODING_PLACE = {"read_text": 0, "write_text": 1}  # among the positional arguments
ONLY_ON_UNIX = re.compile(r"%[-_0^][a-zA-Z]|%[klsP]|[^\x00-\x7f]")  # Windows passes a format through its code page


def unportable(source):
    """Yields the line and the reason. Names that exist only on Unix are left to ruff."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FormattedValue) and node.format_spec:
            formats = [ast.unparse(node.format_spec)]
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "attr", getattr(node.func, "id", ""))
            formats = [ast.unparse(given) for given in node.args] if name == "strftime" else []
            if reason := unportable_call(name, node):
                yield node.lineno, reason
        else:
            continue
        if any(re.search(r"%\W?[a-zA-Z]", text) and ONLY_ON_UNIX.search(text) for text in formats):
            yield node.lineno, "Windows' strftime refuses this format"


def unportable_call(name, call):
    named = {keyword.arg for keyword in call.keywords}
    if "encoding" not in named and (len(call.args) <= ENCODING_PLACE.get(name, -1) or opens_text(name, call)):
        return "the default encoding is a code page on Windows"
    if name in ("fromtimestamp", "utcfromtimestamp"):
        return "it fails on Windows before 1970: use from_ms"
    if name == "TemporaryDirectory" and "ignore_cleanup_errors" not in named:
        return "Windows cannot delete a file that a virus scanner has open: pass ignore_cleanup_errors"
    if name == "NamedTemporaryFile" and "delete" not in named:
        return "Windows cannot open it a second time"
    return ""


def opens_text(name, call):
    if name != "open":
        return False
    is_builtin = isinstance(call.func, ast.Name)
    modes = [getattr(given, "value", "b") for given in call.args[is_builtin:][:1]] or ["r"] * is_builtin
    return any(isinstance(mode, str) and re.fullmatch(r"[rwxa]t?\+?", mode) for mode in modes)


def test_the_source_makes_no_call_that_windows_takes_differently():
    found = [f"{path}:{line}: {why}" for path in SOURCE for line, why in unportable(path.read_bytes())]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        ("path.read_text()", "path.read_text('utf-8')"),
        ("path.write_text(text)", "path.write_text(text, encoding='utf-8')"),
        ("path.open('w')", "path.open('wb')"),
        ("open(name)", "open(name, 'rb')"),
        ("f'{day:%-d %B}'", "f'{day:%d %B} {share:.0%}'"),
        ("day.strftime('%Y年')", "day.strftime('%Y')"),
        ("datetime.fromtimestamp(0, UTC)", "from_ms(0)"),
        ("TemporaryDirectory()", "TemporaryDirectory(ignore_cleanup_errors=True)"),
    ],
)
def test_that_check_tells_them_apart(bad, good):
    assert list(unportable(bad)) and not list(unportable(good))


def test_output_is_utf_8_whatever_the_code_page(installation):
    installation.variables["PYTHONIOENCODING"] = "cp1252"
    assert "北矿" in installation.run("export_alarms", "--site", "北矿", status=1).stderr


def test_a_command_expands_the_wildcards_that_its_shell_left(site, tmp_path):
    (folder := tmp_path / "exports [new]").mkdir()
    for tag in ("T1", "T2"):
        (folder / f"{tag}.csv").write_text(f"time,{tag}\n2026-03-01 08:00,0.3\n2026-03-01 08:01,0.4\n")
    call_command("import_readings", folder / "*.csv", site=site.slug)
    assert sorted(site.sensors.values_list("tag", flat=True)) == ["T1", "T2"]
    assert expanded([folder / "*.xls"]) == [folder / "*.xls"]


@given(st.text())
@example("AUX.csv")
@example("com1 .txt")
@example("a" * 90 + ".nul")
def test_any_name_becomes_one_that_windows_can_store(name):
    stored = portable(name)
    assert PureWindowsPath(stored).name == stored == stored.rstrip(". ") != ""
    assert not PureWindowsPath(stored).is_reserved() and not set(stored) & set('<>:"|?*\0')


def test_a_stored_file_that_is_in_use_fails_no_deletion(monkeypatch, caplog):
    def in_use(path):
        raise PermissionError(13, "The file is being used by another process", path)

    name = default_storage.save("reports/open.pdf", ContentFile(b"%PDF"))
    monkeypatch.setattr("os.remove", in_use)
    default_storage.delete(name)
    assert Path(default_storage.path(name)).exists() and name in caplog.text


def test_sightings_keep_their_order_under_a_coarse_clock(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 10**18)
    spool = Spool(tmp_path)
    for number in range(10):
        spool.add({"number": number})
    assert [sighting["number"] for _, sighting in spool.waiting()] == list(range(10))
