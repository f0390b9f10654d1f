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
# It answers through a pipe, or a full disk would look like a fault of the drawing.
PROGRAM = """import sys, typst
try:
    sys.stdout.buffer.write(typst.compile("fitted.typ", root=".", format="png", ppi=float(sys.argv[1])))
except typst.TypstError as error:
    sys.stdout.buffer.write(error.message.encode())
    sys.exit(1)
"""


def rasterised(data: bytes, suffix: str, longest_side: int) -> bytes:
    """As PNG; of a PDF, the first page. Typst can read nothing outside the folder that it is given."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, f"drawing{suffix}").write_bytes(data)
        Path(folder, "fitted.typ").write_text(FITTED.replace("NAME", f"drawing{suffix}"), "utf-8")
        command = [sys.executable, "-c", PROGRAM, str(longest_side * 72 / 1000)]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
            answer = _answer_within_limits(process)
    if process.returncode == 0:
        return answer
    cause = f" ({answer.decode(errors='replace')})" if process.returncode == 1 and answer else ""
    raise Refusal(f"The drawing could not be read{cause}. Export it again, or as PNG.")


def _answer_within_limits(process: subprocess.Popen[bytes]) -> bytes:
    deadline = time.monotonic() + MOST_SECONDS
    while True:
        with suppress(psutil.NoSuchProcess):
            # On Windows, a virtual environment's Python only launches the real one.
            family = [*psutil.Process(process.pid).children(), psutil.Process(process.pid)]
            if sum(one.memory_info().rss for one in family) > MOST_MB * 2**20 or time.monotonic() > deadline:
                for one in family:
                    one.kill()
                raise Refusal(f"Drawing it passes the limit of {MOST_MB:,} MB or {MOST_SECONDS} s. Export it as PNG.")
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=0.05)[0]
