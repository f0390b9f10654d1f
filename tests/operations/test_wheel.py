"""The product as pip installs it, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from urllib.request import urlopen

import pytest
from PIL import Image

from benchmarks.servers import ROOT, free_port, is_listening, wait_for
from tests.conftest import require

PACKAGES = ("apps/", "minesafety/", "worker/")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), "-q", "--no-deps", "--no-index"], check=True)


@pytest.fixture
def source(tmp_path):
    """What a clone holds. Building in the checkout would take in whatever an earlier build left there."""
    require(shutil.which("git") and (ROOT / ".git").exists(), "a git checkout")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, encoding="utf-8").split("\0"):
        if (ROOT / name).is_file() and (name.startswith(PACKAGES) or "/" not in name):
            (copy := tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, copy)
    return tmp_path / "source"


def test_the_wheel_holds_every_file_and_runs_from_anywhere(source, installation, tmp_path):
    names = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    pip("wheel", source, "--no-build-isolation", "--wheel-dir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {name for name in names if name.startswith(PACKAGES)}

    pip("install", wheel, "--no-compile", "--target", tmp_path / "installed")
    shutil.rmtree(source)
    program, port = tmp_path / "installed/bin/minesafety", free_port()
    variables = {"PYTHONPATH": str(tmp_path / "installed"), "MINESAFETY_HOME": str(installation.home)}
    elsewhere = {"env": os.environ | variables, "cwd": installation.home}
    with subprocess.Popen([program, "web", "--port", str(port)], **elsewhere) as web:
        try:
            Image.new("RGB", (64, 64), "grey").save(tmp_path / "wall.png")
            found = subprocess.check_output([program, "detect_fire", tmp_path / "wall.png"], **elsewhere)
            assert found.startswith(b"file,frame,score,")
            wait_for(lambda: is_listening(port))
            page = urlopen(f"http://127.0.0.1:{port}/sign-in/").read().decode()
            files = re.findall(r'"(/static/[^"]+)"', page)
            assert len(files) >= 3 and all(urlopen(f"http://127.0.0.1:{port}{file}").read() for file in files)
        finally:
            web.terminate()
