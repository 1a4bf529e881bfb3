"""CPU time a recording against the yardstick's, decoding included, with the values compared.

python benchmarks/extraction.py [CLIPS]     # at most CLIPS of each folder in ../shared/data
"""

import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import yardstick
from speechmart.features.base import Sample
from speechmart.features.registry import feature_set, reader
from speechmart.settings.audio import AudioSettings

DATA = Path(__file__).resolve().parents[2] / "shared/data"
SETS = ("egemaps", "emo_large", "praat", "compare")
# The openSMILE sets of a study share one pass, so they are timed together.
PASSES = {
    "praat": ("praat",),
    "egemaps, emo_large": SETS[:2],
    "those and compare": (*SETS[:2], "compare"),
}
TOTALS = {
    "Stegmann's three": ("decoding", "praat", "egemaps, emo_large"),
    "all four": ("decoding", "praat", "those and compare"),
}
OPTIONS = AudioSettings().model_dump()


def timed(clock, step, function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    clock[step] += time.process_time() - start
    return result


def read(path):
    audio = reader("audio")
    track = audio.decode(path.name, path.read_bytes(), OPTIONS)
    return audio.select(track, None, OPTIONS).signal


def extract(audio, names):
    sample = Sample({"audio": audio}, set_names=names)
    return {name: feature_set(name).extract(sample, OPTIONS).values for name in names}


def measure(paths):
    """Each side's time by step, and each set's largest relative difference."""
    ours, theirs, found, expected = Counter(), Counter(), defaultdict(list), defaultdict(list)
    for path in paths:  # in turn, so that both meet the same load on the machine
        audio, values = timed(ours, "decoding", read, path), {}
        for step, names in PASSES.items():
            values |= timed(ours, step, extract, audio, names)
        samples = timed(theirs, "decoding", yardstick.load, path)
        for name in SETS:
            found[name].append(values[name])
            expected[name].append(timed(theirs, name, yardstick.features, samples, name))
    by_pass = {step: sum(theirs[name] for name in names) for step, names in PASSES.items()}
    worst = {name: difference(name, found[name], expected[name]) for name in SETS}
    return ours, dict(theirs) | by_pass, worst


def difference(name, found, expected):
    features = [feature.name for feature in feature_set(name).catalog(OPTIONS)]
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
        measure(paths[:1])  # imports and first calls
        ours, theirs, worst = measure(paths)
        print(f"\n{folder}, {len(paths)} clips")
        print(f"{'':19} script ms   ours ms  ratio")
        for label, steps in ({step: (step,) for step in ours} | TOTALS).items():
            script, own = (sum(map(side.get, steps)) * 1e3 / len(paths) for side in (theirs, ours))
            print(f"{label:19}{script:10.1f}{own:10.1f}{script / own:7.2f}")
        print("Largest relative difference:", ", ".join(f"{n} {x:.0e}" for n, x in worst.items()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
