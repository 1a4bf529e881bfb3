"""The clinical set on real voices: split-half ICCs, invariance, CPPS's time step, and mains hum.

python benchmarks/clinical.py [split-half] [invariance] [cpps] [hum]     # by default all
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from parselmouth import Sound
from parselmouth.praat import call

from speechmart.features.base import Sample
from speechmart.features.clinical.cepstrum import STEP_S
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
PVQD = MINSK.with_name("pvqd")
FEWEST_SPEAKERS = 10  # for a measure to count towards the median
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
        iccs, counts = {}, {}
        for name in ("clinical", "egemaps", "emo_large"):
            table = measure(name, vowel, halves)
            table = table.mask(table.isna().groupby(speakers).transform("any"))  # whole pairs only
            counts[name] = table.count() // 2
            iccs[name] = pd.Series(icc_of(table, speakers, occasions), table.columns)
        # A half has no phonation time, and F0 must count once.
        clinical = iccs.pop("clinical").drop(["f0_mean_hz", "phonation_time_s"])
        medians = {
            "median": clinical[counts["clinical"] >= FEWEST_SPEAKERS].median(),
            **{f"median of {name}": icc.median() for name, icc in iccs.items()},
        }
        columns[f"/{vowel}/"] = pd.concat([clinical, pd.Series(medians)])
        columns[f"speakers of /{vowel}/"] = counts["clinical"][clinical.index].astype("Int64")
    table = pd.DataFrame(columns, index=columns["/a/"].index)
    print("Split-half ICC", table.round(3).to_string(), sep="\n")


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
    # The clips are cut in mid-vowel, so only margins would give them a phonation time.
    before = measure("clinical", "a", clips).drop(columns="phonation_time_s")
    allowed = np.maximum(0.03 * before.abs(), [NEAR_ZERO.get(name, 0) for name in before])
    moved = {}
    for name, change in changes.items():
        after = measure("clinical", "a", map(change, clips))[before.columns]
        moved[name] = (((after - before).abs() > allowed) | (after.isna() != before.isna())).sum()
    print(
        f"Of {len(clips)} /a/, those that move by over 3%",
        pd.DataFrame(moved).to_string(),
        sep="\n",
    )


def by_step(clip, step_s):
    cepstrogram = call(Sound(clip, RATE), "To PowerCepstrogram", 60, step_s, 5000, 50)
    settings = False, 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
    return call(cepstrogram, "Get CPPS", *settings)


def cpps_steps():
    clips, values, seconds = [clip / 32768 for clip in voices("a")], {}, {}
    for step_s in (0.002, STEP_S):
        start = time.process_time()
        values[step_s] = pd.Series([by_step(clip, step_s) for clip in clips])
        seconds[step_s] = time.process_time() - start
    usual, ours = values.values()
    print(
        f"CPPS of {len(clips)} /a/, step {STEP_S} s against 0.002 s: "
        f"Spearman {ours.corr(usual, 'spearman'):.4f}, "
        f"difference {(ours - usual).mean():.2f} dB (SD {(ours - usual).std():.2f}), "
        f"{seconds[0.002] / seconds[STEP_S]:.1f} times as fast"
    )


def phrases(label):
    """That task of each PVQD speaker, cut from their file."""
    audio, options = reader("audio"), STUDY.audio.model_dump()
    times = pd.read_csv(PVQD / "times.csv").query("label == @label and end < 600")
    for speaker, _, start, end in times.itertuples(index=False):
        path = PVQD / f"audio/{speaker}.flac"
        track = audio.decode(path.name, path.read_bytes(), options)
        yield 32768 * track.samples[round(start * RATE) : round(end * RATE)]


def hum():
    """Hum 15 dB down, near 50 or 60 Hz, with four kinds of harmonics in turn."""
    random = np.random.default_rng(0)
    kinds = [(range(1, 6), 1), (range(2, 9, 2), 1), (range(1, 21), 0.5), (range(1, 10, 2), 1)]

    def with_hum(number, clip):
        mains_hz = (50, 60)[number % 2] + random.uniform(-0.1, 0.1)
        harmonics, slope = kinds[number // 2 % 4]
        turns = 2 * np.pi * mains_hz * np.arange(clip.size) / RATE
        wave = sum(np.sin(k * turns + random.uniform(0, 2 * np.pi)) / k**slope for k in harmonics)
        return (clip + wave * clip.std() / wave.std() / 10 ** (15 / 20)).clip(-32768, 32767)

    for label in "a", "blue", "away":
        clips = list(phrases(label))
        clean = measure("clinical", label, clips).f0_mean_hz
        found = measure("clinical", label, [with_hum(*pair) for pair in enumerate(clips)])
        holds = (found.f0_mean_hz / clean - 1).abs() < 0.03
        print(f"{label}: F0 moves by under 3% in {holds.sum()} of {clean.count()} that have one")


if __name__ == "__main__":
    parts = {"split-half": split_half, "invariance": invariance, "cpps": cpps_steps, "hum": hum}
    for part in sys.argv[1:] or parts:
        parts[part]()
