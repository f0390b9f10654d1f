"""Watch a camera and its zone's sensors for fire, signal locally, and report to the server when it can be reached."""

import argparse
import hashlib
import logging
import os
import shlex
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import NoReturn

from filelock import FileLock, Timeout

from minesafety.fusion.rule import UNITS
from minesafety.home import data_folder
from minesafety.refusal import Refusal
from worker.edge.briefing import Briefing, Input
from worker.edge.camera import Camera
from worker.edge.link import TIMEOUT_SECONDS, Link, Server
from worker.edge.signals import Signal
from worker.edge.station import Station
from worker.ml.fire.detector import Detector, shipped_model

logger = logging.getLogger(__name__)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(f"{message}. See --help.")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = Parser(prog="minesafety edge", description=__doc__)
    add = parser.add_argument
    add(
        "source", nargs="?", help="a video file, an rtsp:// or http:// stream, or camera:DEVICE; none for sensors alone"
    )
    add("--server", help="such as http://control-room:8000; the camera's token goes in MINESAFETY_TOKEN")
    add("--site", help="the site's slug")
    add("--camera", help="the camera's name on the server")
    add("--readings", metavar="FILE", help="a growing file of time,sensor,value lines, or - for standard input")
    add("--sensor", metavar="TAG=KIND", action="append", default=[], help="with no server: temperature, smoke or co")
    add(
        "--signal",
        metavar="COMMAND",
        type=_words,
        default=[],
        help="a program to run, with fire, verify or clear added",
    )
    add("--model", type=Path, help="an exported .onnx detector, in place of the shipped one")
    add("--folder", type=Path, help="where sightings wait; by default within the data folder")
    add("--threads", type=int, choices=range(1, 65), metavar="N", default=1, help="for the detector")
    options = parser.parse_args(arguments)
    if len({bool(options.server), bool(options.site), bool(options.camera)}) > 1:
        parser.error("--server, --site and --camera go together")
    if options.server and options.sensor:
        parser.error("The server says which sensors the zone has, so leave out --sensor")
    if not options.server and bool(options.sensor) != bool(options.readings):
        parser.error("With no server, --readings and --sensor go together")
    if not (options.source or options.server or options.readings):
        parser.error("Name a video, a stream or a camera to watch")
    if options.signal:
        if not (program := shutil.which(options.signal[0])):
            parser.error(f"There is no program {options.signal[0]} to run for --signal")
        options.signal[0] = program  # Windows would not find lamp.bat by the name lamp
    return options


def main(arguments: list[str]) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        options = parse(arguments)
        folder = options.folder or _usual_folder(options)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "edge.lock", timeout=0):
            run(options, folder, stop)
    except Timeout:
        sys.exit("Another edge process is already watching this camera, or using this folder.")
    except (Refusal, OSError) as refusal:
        sys.exit(str(refusal))


def run(options: argparse.Namespace, folder: Path, stop: threading.Event) -> None:
    link = Link(_server(options), folder, Briefing(inputs=[*map(_input, options.sensor)]), options.threads)
    camera = Camera(options.source, stop) if options.source else None
    detector = Detector(options.model.read_bytes() if options.model else shipped_model(), options.threads)
    station = Station(camera, detector, link, Signal(options.signal))
    talking = threading.Thread(target=link.keep_up, args=(station.status, stop), daemon=True)
    talking.start()
    if options.readings:
        arguments = (options.readings, lambda: link.briefing, link.now, stop)
        threading.Thread(target=link.sensors.follow, args=arguments, daemon=True).start()
    if camera:
        camera.start()
    logger.info("Watching. Ctrl-C stops it.")
    try:
        station.run(stop)
    finally:
        stop.set()
        link.wake.set()
        station.signal.close()
        talking.join(TIMEOUT_SECONDS)
    frames = f"{camera.seen} frames came, and {camera.dropped} were dropped to keep up. " if camera else ""
    logger.info("%sSightings waiting for the server: %s.", frames, len(link.spool))
    if camera and camera.is_file and camera.error:
        raise Refusal(camera.error)


def _usual_folder(options: argparse.Namespace) -> Path:
    """The server's address is left out, so that sightings are still delivered after it has moved."""
    identity = [options.site, options.camera] if options.server else [options.source, options.readings]
    return data_folder() / "edge" / hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def _server(options: argparse.Namespace) -> Server | None:
    if not options.server:
        return None
    if not options.server.startswith(("http://", "https://")):
        raise Refusal("--server starts with http:// or https://.")
    if not (token := os.environ.get("MINESAFETY_TOKEN", "").strip()):
        raise Refusal("Put the camera's token in MINESAFETY_TOKEN. Make it on the zone's page, or with `camera_token`.")
    return Server(options.server, options.site, options.camera, token)


def _input(text: str) -> Input:
    tag, _, kind = text.rpartition("=")
    if not tag or kind.lower() not in UNITS:
        raise Refusal(f"Write --sensor like T1=temperature, S1=smoke or C1=co, not {text}.")
    return Input(tag, kind.lower())


def _words(command: str) -> list[str]:
    """No shell sees them. On Windows a backslash belongs to a path, and escapes nothing."""
    return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
