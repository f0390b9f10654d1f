"""The data folder, which holds the database, the uploaded files and this installation's secret."""

import os
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock

SECRET_FILE = "secret-key"
MOVED_FILE = "moved-to-postgresql"  # the SQLite file beside it is out of date


def data_folder() -> Path:
    folder = Path(os.environ.get("MINESAFETY_HOME") or platformdirs.user_data_dir("minesafety", appauthor=False))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


def secret_key(folder: Path) -> str:
    """Made on first use. The lock keeps processes that start together from each making their own."""
    path = folder / SECRET_FILE
    with FileLock(folder / f"{SECRET_FILE}.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50), "ascii")
        return path.read_text("ascii")
