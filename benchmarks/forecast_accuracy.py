"""Train and backtest forecast models on the longwall data through the real commands, on one thread.

python -m benchmarks.forecast_accuracy LONGWALL_FOLDER SCORER [--model auto scba informer-bilstm]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.servers import Installation

TEST_START = "2017-12-06"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def measure(installation: Installation, model: str, scorer: Path) -> None:
    began = children_seconds()
    installation.run("train", "forecast", "--site", "longwall", "--until", TEST_START, "--model", model, "--activate")
    print(f"\n{model}\ntraining_cpu_seconds: {children_seconds() - began:.0f}", flush=True)
    rows = installation.run("backtest", "--site", "longwall", "--from", TEST_START, "--limit", 0.6).stdout
    (file := installation.home / "backtest.csv").write_text(rows, "utf-8")
    subprocess.run([sys.executable, scorer, file], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--model", nargs="+", default=["auto"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        installation = Installation(Path(home), ONE_THREAD)
        installation.run("migrate")
        installation.run("import_sensors", options.folder / "sensors.csv", "--site", "longwall")
        installation.run("import_readings", options.folder / "readings-2017.csv", "--site", "longwall")
        for model in options.model:
            measure(installation, model, options.scorer)


if __name__ == "__main__":
    main()
