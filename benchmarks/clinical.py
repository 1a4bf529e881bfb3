"""The clinical set on the Minsk voices: split-half ICCs, invariance, and CPPS at two time steps.

python benchmarks/clinical.py [split-half] [invariance] [cpps]     # by default all three
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from speechmart.features.base import Sample
from speechmart.features.clinical.cepstrum import STEP_S, cpps
from speechmart.features.registry import feature_set, reader
from speechmart.inventory.recording import ListedRecording
from speechmart.readers.audio import Audio
from speechmart.repeatability import icc_of
from speechmart.settings.study import Study

MINSK = Path(__file__).resolve().parents[2] / "shared/data/minsk-als"
STUDY = Study(
    folder=MINSK, name="minsk", tasks={v: {"kind": "phonation", "vowel": v} for v in "ai"}
)
RATE = STUDY.audio.sample_rate
NEAR_ZERO = {"intensity_decay_db_per_s": 0.1, "f1_fluctuation_pct": 0.2, "f2_fluctuation_pct": 0.2}


def voices(vowel):
    audio, options = reader("audio"), STUDY.audio.model_dump()
    for path in sorted(MINSK.glob(f"*/*_{vowel}.wav")):
        track = audio.decode(path.name, path.read_bytes(), options)
        yield audio.select(track, None, options).signal.samples


def measure(name, vowel, clips):
    chosen = feature_set(name)
    options = chosen.options(STUDY, ListedRecording("P", "1", vowel, "1", "1", {}, ""))
    samples = (Sample({"audio": Audio(np.round(clip).astype(np.int16), RATE)}) for clip in clips)
    rows = [chosen.extract(sample, options).values for sample in samples]
    return pd.DataFrame(rows, columns=[feature.name for feature in chosen.catalog(options)])


def split_half():
    """Halves of one breath agree better than two days do: this is no test-retest figure."""
    columns = {}
    for vowel in "ai":
        long = [clip for clip in voices(vowel) if clip.size >= 3 * RATE]
        halves = [half for clip in long for half in np.array_split(clip, 2)]
        speakers, occasions = np.divmod(np.arange(len(halves)), 2)
        iccs = {}
        for name in ("clinical", "egemaps", "emo_large"):
            table = measure(name, vowel, halves)
            table = table.mask(table.isna().groupby(speakers).transform("any"))  # whole pairs only
            iccs[name] = pd.Series(icc_of(table, speakers, occasions), table.columns)
        clinical = iccs.pop("clinical").drop("f0_mean_hz")  # it would count F0 twice
        medians = {
            "median": clinical.median(),
            "median without phonation time": clinical.drop("phonation_time_s").median(),
            **{f"median of {name}": icc.median() for name, icc in iccs.items()},
        }
        columns[f"/{vowel}/, n={len(long)}"] = pd.concat([clinical, pd.Series(medians)])
    print("Split-half ICC", pd.DataFrame(columns).round(3), sep="\n")


def invariance():
    clips, random = list(voices("a")), np.random.default_rng(0)

    def with_margins(clip, extra=0):
        before, after = (random.normal(0, clip.std() / 30, n) for n in (RATE + extra, RATE))
        return np.concatenate([before, clip, after])

    changes = {
        "half the gain": lambda clip: clip / 2,
        "margins of 1 s": with_margins,
        "margins off the frame grid": lambda clip: with_margins(clip, extra=37),
    }
    before = measure("clinical", "a", clips)
    allowed = np.maximum(0.03 * before.abs(), [NEAR_ZERO.get(name, 0) for name in before])
    moved = {}
    for name, change in changes.items():
        after = measure("clinical", "a", map(change, clips))
        moved[name] = (((after - before).abs() > allowed) | (after.isna() != before.isna())).sum()
    print(
        f"Of {len(clips)} /a/, those that move by over 3%",
        pd.DataFrame(moved).to_string(),
        sep="\n",
    )


def cpps_steps():
    clips, values, seconds = [clip / 32768 for clip in voices("a")], {}, {}
    for step_s in (0.002, STEP_S):
        start = time.process_time()
        values[step_s] = pd.Series([cpps(clip, RATE, step_s) for clip in clips])
        seconds[step_s] = time.process_time() - start
    usual, ours = values.values()
    print(
        f"CPPS of {len(clips)} /a/, step {STEP_S} s against 0.002 s: "
        f"Spearman {ours.corr(usual, 'spearman'):.4f}, "
        f"difference {(ours - usual).mean():.2f} dB (SD {(ours - usual).std():.2f}), "
        f"{seconds[0.002] / seconds[STEP_S]:.1f} times as fast"
    )


if __name__ == "__main__":
    parts = {"split-half": split_half, "invariance": invariance, "cpps": cpps_steps}
    for part in sys.argv[1:] or parts:
        parts[part]()
