"""A PDF or SVG as pixels. A small file can ask for any amount of work, so a process that can be stopped does it."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from minesafety.refusal import Refusal

MOST_MB, MOST_SECONDS = 1500, 300
# One page of the drawing's own proportions, with a longer side of 1,000 pt.
FITTED = """#set page(width: auto, height: auto, margin: 0pt, fill: white)
#context {
  let size = measure(image("NAME"))
  if size.width > size.height { image("NAME", width: 1000pt) } else { image("NAME", height: 1000pt) }
}"""
PROGRAM = """import pathlib, sys, typst
try:
    typst.compile("fitted.typ", "drawn.png", root=".", format="png", ppi=float(sys.argv[1]))
except typst.TypstError as error:
    pathlib.Path("fault.txt").write_text(error.message, "utf-8")
"""


def rasterised(data: bytes, suffix: str, longest_side: int) -> bytes:
    """As PNG; of a PDF, the first page. Typst can read nothing outside the folder that it is given."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, f"drawing{suffix}").write_bytes(data)
        Path(folder, "fitted.typ").write_text(FITTED.replace("NAME", f"drawing{suffix}"), "utf-8")
        with subprocess.Popen([sys.executable, "-c", PROGRAM, str(longest_side * 72 / 1000)], cwd=folder) as process:
            _wait_within_limits(process)
        if process.returncode == 0 and (drawn := Path(folder, "drawn.png")).exists():
            return drawn.read_bytes()
        cause = f" ({fault.read_text('utf-8')})" if (fault := Path(folder, "fault.txt")).exists() else ""
    raise Refusal(f"The drawing could not be read{cause}. Export it again, or as PNG.")


def _wait_within_limits(process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + MOST_SECONDS
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            # On Windows, a virtual environment's Python only launches the real one.
            family = [*psutil.Process(process.pid).children(), psutil.Process(process.pid)]
            if sum(one.memory_info().rss for one in family) > MOST_MB * 2**20 or time.monotonic() > deadline:
                for one in family:
                    one.kill()
                raise Refusal(f"Drawing it passes the limit of {MOST_MB:,} MB or {MOST_SECONDS} s. Export it as PNG.")
        time.sleep(0.05)
