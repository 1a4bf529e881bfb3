"""Whether time and disk creep up, in a small synthetic study that gains one recording a run.

python benchmarks/many_runs.py [RUNS]
"""

import os
import shutil
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import stegmann_study as synthetic
from timing import SPEECHMART, run

PARTS = ("batches", "build", "dagster", "releases")
RUNS_A_LINE = 20


def timed_run(folder):
    """Wall and CPU time."""
    before = sum(os.times()[2:4])
    return run(SPEECHMART, "run", folder)[0], sum(os.times()[2:4]) - before


def show(label, times, folder):
    wall, cpu = map(median, zip(*times, strict=True))
    files = {part: (folder / "warehouse" / part).rglob("*") for part in PARTS}
    sizes = [f"{part} {sum(f.stat().st_size for f in files[part]) / 1e6:.0f}" for part in PARTS]
    print(f"{label:>24}: {wall:.1f} s, {cpu:.1f} s of CPU. MB: {', '.join(sizes)}", flush=True)


def add_recording(folder, number):
    session = "als", f"als{number % 3:04}", date(2024, 3, 1) + timedelta(number)
    synthetic.write_audio(folder, [session])
    synthetic.path_of(folder, *session, "sentence").unlink()


def main(count=200):
    with tempfile.TemporaryDirectory() as name:
        folder, times = Path(name).resolve(), []
        synthetic.write_settings(folder)
        synthetic.write_audio(folder, synthetic.sessions(0.04))
        run(SPEECHMART, "run", folder)
        for number in range(1, count + 1):
            add_recording(folder, number)
            times.append(timed_run(folder))
            if number % RUNS_A_LINE == 0:
                show(f"Up to run {number}", times[-RUNS_A_LINE:], folder)
        # The study has grown too, so the last runs are compared with ones that have no past.
        shutil.rmtree(folder / "warehouse")
        run(SPEECHMART, "run", folder)
        for number in range(count + 1, count + 6):
            add_recording(folder, number)
            times.append(timed_run(folder))
        show("In a new warehouse", times[-5:], folder)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
