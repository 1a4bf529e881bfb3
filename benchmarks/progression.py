"""The endpoint analysis beside a loop of lmerTest, in CPU time on one core each. Synthetic data.

The loop is timed on a random 60 of the features and scaled. It needs Rscript and lmerTest.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
import pyarrow as pa
import pyarrow.csv

import simulated_trials as trials

FEATURES, SAMPLED = 10_000, 60
rng = np.random.default_rng(0)


def write(frame, path):
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path)
    return path


def lmertest_seconds(frame, ours, folder):
    """The scaled time, and the largest gap between the slopes in standard errors."""
    chosen = ours.sample(SAMPLED, random_state=0)
    sample = write(frame[["who", "day", *chosen.feature]], folder / "sample.csv")
    printed = subprocess.check_output(["Rscript", Path(__file__).with_suffix(".R"), sample])
    each, *found = map(float, printed.split())
    return each * FEATURES, (np.abs(chosen.slope_per_month - found[::2]) / found[1::2]).max()


def command_seconds(frame, folder):
    command = [Path(sys.executable).with_name("speechmart"), "progression"]
    options = ["--participant=who", "--day=day", f"--output={folder}/out.csv"]
    table = write(frame, folder / "table.csv")
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*command, table, *options], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


def main():
    visits = trials.irregular(rng, 80, 23, 14)
    visits = visits.iloc[np.sort(rng.choice(len(visits), 1300, replace=False))]
    visits = visits.assign(day=visits.day - visits.groupby("who").day.transform("min"))
    spreads = rng.uniform(0.1, 2, FEATURES), rng.uniform(0, 0.1, FEATURES)
    truth = trials.Truth(0, rng.normal(0, 0.03, FEATURES), *spreads, -0.5)
    for missing in (0, 0.1):
        values = trials.simulate(rng, visits, truth, FEATURES).round(6)
        values[rng.random(values.shape) < missing] = np.nan
        frame = trials.table(visits.reset_index(drop=True), f=values)
        start = time.process_time()
        ours = trials.tables(frame)["progression"]
        timings = {"every endpoint table": time.process_time() - start}
        with tempfile.TemporaryDirectory() as name:
            timings["the whole command"] = command_seconds(frame, Path(name))
            loop, gap = lmertest_seconds(frame, ours, Path(name))
        print(
            f"Each feature misses its own {missing:.0%}: lmerTest takes {loop:.0f} s, scaled from "
            f"{SAMPLED} features. Slopes differ by at most {gap:.0e} standard errors."
        )
        for work, seconds in timings.items():
            print(f"  {work}: {seconds:.2f} s, {loop / seconds:.0f} times faster")


if __name__ == "__main__":
    main()
