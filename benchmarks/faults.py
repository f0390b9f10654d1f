"""The equipment models, untuned. It scores the test splits.

python -m benchmarks.faults cmapss|tep|tep-diagnosis|skab|engines|secom|propellers|belts DATA [--models auto lods ...]
python -m benchmarks.faults modalities|fleet [--models auto lods ...]
"""

import argparse
from pathlib import Path

from benchmarks import faults_health, faults_labels, faults_life
from benchmarks.faults_data import DEFAULTS

SIMULATED = ("modalities", "fleet")


def main() -> None:
    figures = {
        "cmapss": lambda: faults_life.cmapss(options.data, options.models, options.subsets),
        "modalities": lambda: faults_life.modalities(options.models, options.machines, options.seed),
        "fleet": lambda: faults_life.fleet(options.models),
        "tep": lambda: faults_health.tep_detection(options.data),
        "skab": lambda: faults_health.skab(options.data),
        "engines": lambda: faults_health.engines(options.data),
        "tep-diagnosis": lambda: faults_labels.tep_diagnosis(options.data, options.models),
        "secom": lambda: faults_labels.secom(options.data, options.models),
        "propellers": lambda: faults_labels.propellers(options.data, options.models),
        "belts": lambda: faults_labels.belts(options.data, options.models),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=figures)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--models", nargs="+", choices=DEFAULTS, default=["auto"])
    parser.add_argument("--subsets", nargs="+", default=["FD001", "FD002", "FD004"], help="of C-MAPSS")
    parser.add_argument("--machines", type=int, default=60, help="simulated, to train on, and as many to test")
    parser.add_argument("--seed", type=int, default=100, help="of the simulated machines")
    options: argparse.Namespace = parser.parse_args()
    if options.figure not in SIMULATED and not options.data:
        parser.error("name the data folder")
    figures[options.figure]()


if __name__ == "__main__":
    main()
