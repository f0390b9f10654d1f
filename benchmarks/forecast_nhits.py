"""CPU time for neuralforecast's NHITS to train on the longwall days that our models do, on one thread.

python benchmarks/forecast_nhits.py LONGWALL_FOLDER    (in an environment of its own, with neuralforecast)
"""

import argparse
import time
from pathlib import Path

import pandas as pd
import torch
from neuralforecast import NeuralForecast
from neuralforecast.models import NHITS

INPUTS = ["009A13", "044A02", "044A03", "044A11", "044A15"]
TARGETS = INPUTS[1:4]


def long_table(folder: Path) -> pd.DataFrame:
    """A series for each return-side sensor, with every sensor's history as its inputs."""
    table = pd.read_csv(folder / "readings-2017.csv", index_col="Time", parse_dates=True)
    table = table.loc[:"2017-12-05", INPUTS].asfreq("2min").rename_axis("ds")
    table[INPUTS[:4]] = table[INPUTS[:4]].mask(table[INPUTS[:4]] >= 1)
    series = [table.ffill().assign(unique_id=tag, y=table[tag].ffill()) for tag in TARGETS]
    return pd.concat(series).reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    table = long_table(parser.parse_args().folder)
    torch.set_num_threads(1)
    quiet = dict.fromkeys(("logger", "enable_progress_bar", "enable_checkpointing", "enable_model_summary"), False)
    model = NHITS(h=10, input_size=60, hist_exog_list=INPUTS, max_steps=1000, accelerator="cpu", **quiet)
    began = time.process_time()
    NeuralForecast([model], freq="2min").fit(table)
    print(f"training_cpu_seconds: {time.process_time() - began:.0f}")


if __name__ == "__main__":
    main()
