#!/usr/bin/env python3
"""Set up minesafety and start it. Needs only Python 3.11.

python3 run.py [--port N] [--host ADDRESS] [--no-browser]
python3 run.py test [pytest arguments]
"""

import compileall
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def install(requirements: str) -> None:
    """Install a requirements file, unless the pins are those installed last time."""
    pins = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(ROOT.glob("requirements*.txt")))).hexdigest()
    stamp = VENV / f"{requirements}.installed"
    if stamp.exists() and stamp.read_text("ascii") == pins:
        return
    print("Installing the libraries. This takes a few minutes, once.", file=sys.stderr)
    try:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([PYTHON, "-m", "pip", "install", "-r", ROOT / requirements], stdout=sys.stderr, check=True)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed, for the reason above. Mend that and run this again.")
    stamp.write_text(pins, "ascii")


def compile_source() -> None:
    """Ahead, as pip does. Python 3.11 keeps bytecode that a full disk cut short, and then cannot import it."""
    for package in ("apps", "minesafety", "worker"):
        compileall.compile_dir(ROOT / package, quiet=2)


def become(command: list[str]) -> None:
    if os.name != "nt":
        os.execv(command[0], command)
    # Windows has no exec. Ctrl-C reaches the child too, which is left to stop in its own time.
    child = subprocess.Popen(command)
    try:
        sys.exit(child.wait())
    except KeyboardInterrupt:
        sys.exit(child.wait())


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is the one that older Pythons get to run)
        sys.exit("minesafety needs Python 3.11.")
    compile_source()
    if arguments[:1] == ["test"]:
        install("requirements-dev.txt")
        os.chdir(ROOT)
        become([PYTHON, "-m", "pytest", *arguments[1:]])
    else:
        install("requirements.txt")
        become([PYTHON, str(ROOT / "manage.py"), "serve", *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
