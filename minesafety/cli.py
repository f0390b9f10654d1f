import atexit
import gc
import io
import os
import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it would have a code page and add CRs
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if sys.argv[1:2] == ["edge"]:  # it must run where Django is not installed
        from worker.edge.command import main as edge

        return edge(sys.argv[2:])
    collect_garbage_rarely()
    os.environ["DJANGO_SETTINGS_MODULE"] = "minesafety.settings"
    from django.core.management import execute_from_command_line

    execute_from_command_line(sys.argv)


def collect_garbage_rarely() -> None:
    """Modules stay to the end, so walking their objects while they load, and again at exit, only slows a command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
