"""A worker's CPU time for a recording against the yardstick's, with the values compared.

python benchmarks/extraction.py [CLIPS]     # at most CLIPS of each folder in ../shared/data

Both sides decode the file. The worker also checks its quality, and sends its results back.
"""

import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

import yardstick
from speechmart.features.extract import Parcel
from speechmart.features.plan import hash_bytes, make_plan
from speechmart.features.registry import feature_set
from speechmart.features.worker import Worker
from speechmart.inventory.scan import take_inventory
from speechmart.settings.load import load_study

DATA = Path(__file__).resolve().parents[2] / "shared/data"
SETS = ("egemaps", "emo_large", "praat", "compare")
CHOICES = {"Stegmann's three": SETS[:3], "all four": SETS}


def parcel_of(path, sets):
    with tempfile.TemporaryDirectory() as folder:
        files = {"clip.wav": path.read_bytes()}
        Path(folder, "clip.wav").write_bytes(files["clip.wav"])
        Path(folder, "study.toml").write_text('[[recordings]]\npath = "{participant}.wav"\n')
        study, hashes = load_study(Path(folder)), {"clip.wav": hash_bytes(files["clip.wav"])}
        plan = make_plan(study, take_inventory(study).recordings, hashes, sets)
    return Parcel(plan.jobs, files, plan.attachments)


def timed(clock, step, function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    clock[step] += time.process_time() - start
    return result


def in_worker(clock, worker, path, sets):
    """Each set's values. The worker is this process's only child."""
    parcel, children = parcel_of(path, sets), psutil.Process().children()
    start = sum(sum(child.cpu_times()[:2]) for child in children)
    (results,) = worker.extract(parcel)
    clock[sets] += sum(sum(child.cpu_times()[:2]) for child in children) - start
    return {name: results[wanted.key].values for name, wanted in parcel.jobs[0].sets.items()}


def measure(worker, paths):
    """Each side's time, and each set's largest relative difference."""
    ours, theirs, found, expected = Counter(), Counter(), defaultdict(list), defaultdict(list)
    for path in paths:  # in turn, so that both meet the same load on the machine
        *_, values = [in_worker(ours, worker, path, sets) for sets in CHOICES.values()]
        samples = timed(theirs, "decoding", yardstick.load, path)
        for name in SETS:
            found[name].append(values[name])
            expected[name].append(timed(theirs, name, yardstick.features, samples, name))
    return ours, theirs, {name: difference(name, found[name], expected[name]) for name in SETS}


def difference(name, found, expected):
    features = [feature.name for feature in feature_set(name).catalog({})]
    table = yardstick.wide_table(expected, range(len(expected)), [name])
    found, expected = np.array(found), table[[f"{name}:{each}" for each in features]].to_numpy()
    assert np.array_equal(np.isfinite(found), np.isfinite(expected)), f"{name}: NULLs differ"
    gap = np.abs(found - expected)
    gap[np.isin(features, list(yardstick.REPORT_ONLY)) & (gap < 5.1e-4)] = 0  # printed to 0.001
    return np.nanmax(gap / np.maximum(np.abs(expected), 1e-30))


def main(most=64):
    for folder in ("fsdd", "minsk-als"):
        paths = sorted((DATA / folder).rglob("*.wav"))
        paths = paths[:: -(-len(paths) // most)]
        with closing(Worker()) as worker:
            measure(worker, paths[:1])  # imports and first calls
            ours, theirs, worst = measure(worker, paths)
        print(f"\n{folder}, {len(paths)} clips")
        print(f"{'':17} script ms   ours ms  ratio")
        for label, sets in CHOICES.items():
            script = 1e3 * sum(theirs[step] for step in ("decoding", *sets)) / len(paths)
            own = 1e3 * ours[sets] / len(paths)
            print(f"{label:17}{script:10.1f}{own:10.1f}{script / own:7.2f}")
        print("Largest relative difference:", ", ".join(f"{n} {x:.0e}" for n, x in worst.items()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
