"""The script that a capable researcher would write instead of using speechmart.

opensmile and Parselmouth run in a process pool, with their extractors made once a process; then
lme4 fits every feature with `refit`, and lmerTest its slopes, on all cores. All it takes from
speechmart is the emo_large configuration, which the opensmile package lacks.
"""

import re
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
import opensmile
import pandas as pd
import parselmouth
import soundfile
import soxr
from parselmouth.praat import call

from speechmart.features import emo_large

RATE, FLOOR_HZ, CEILING_HZ = 16000, 75, 600
KEYS = ["cohort", "task", "participant", "occasion"]
SLOPE_KEYS = ["cohort", "task", "participant", "month"]
EMO_LARGE_FRAME = r"""
[componentInstances:cComponentManager]
instance[dataMemory].type = cDataMemory
printLevelStats = 0
\{\cm[source{?}:source]}
\{\cm[sink{?}:sink]}
"""
REPORT_ONLY = {  # the lines that no query command gives
    "unvoiced_frames_pct": "unvoiced frames",
    "voice_breaks": "Number of voice breaks",
    "voice_breaks_pct": "Degree of voice breaks",
    "autocorrelation_mean": "Mean autocorrelation",
    "nhr_mean": "noise-to-harmonics ratio",
    "hnr_mean_db": "harmonics-to-noise ratio",
}
# A feature that is 0 only with nothing voiced, and the features that then mean nothing.
NEEDS_VOICE = {
    "egemaps:F0semitoneFrom27.5Hz_sma3nz_amean": (
        r"egemaps:(F\d|jitter|shimmer|HNR|logRel|\w+[^U]V[_\d]|\w+VoicedSegmentLength)"
    ),
    "emo_large:F0_sma_nnz": r"emo_large:F0(?!_sma_nnz)",
    "compare:F0final_sma_ff0_nnz": r"compare:(F0final(?!_sma_ff0_nnz)|jitter|shimmer|logHNR)",
    "praat:pulses": r"praat:voice_breaks",
}


def load(path):
    """The first channel at 16 kHz, rounded to 16 bits as openSMILE will take it."""
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    samples = samples[:, 0] if rate == RATE else soxr.resample(samples[:, 0], rate, RATE)
    return np.clip(np.rint(samples * 32768), -32768, 32767) / np.float32(32768)


@cache
def extractor(name):
    """An openSMILE extractor, and the folder that its configuration needs."""
    if name != "emo_large":
        packaged = {"egemaps": "eGeMAPSv02", "compare": "ComParE_2016"}[name]
        return opensmile.Smile(opensmile.FeatureSet[packaged]), None
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "emo_large.conf")
    path.write_text(EMO_LARGE_FRAME + emo_large.config())
    return opensmile.Smile(str(path), "func"), folder


def voice_report(samples):
    sound = parselmouth.Sound(samples.astype(float), RATE)
    pitch = sound.to_pitch_cc(pitch_floor=FLOOR_HZ, pitch_ceiling=CEILING_HZ)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    periods = (0, 0, 0.8 / CEILING_HZ, 1.25 / FLOOR_HZ, 1.3)
    values = {
        "pitch_median_hz": call(pitch, "Get quantile", 0, 0, 0.5, "Hertz"),
        "pitch_mean_hz": call(pitch, "Get mean", 0, 0, "Hertz"),
        "pitch_sd_hz": call(pitch, "Get standard deviation", 0, 0, "Hertz"),
        "pitch_min_hz": call(pitch, "Get minimum", 0, 0, "Hertz", "Parabolic"),
        "pitch_max_hz": call(pitch, "Get maximum", 0, 0, "Hertz", "Parabolic"),
        "pulses": call(pulses, "Get number of points"),
        "periods": call(pulses, "Get number of periods", *periods),
        "period_mean_s": call(pulses, "Get mean period", *periods),
        "period_sd_s": call(pulses, "Get stdev period", *periods),
        "jitter_local_absolute_s": call(pulses, "Get jitter (local, absolute)", *periods),
        "shimmer_local_db": call([sound, pulses], "Get shimmer (local_dB)", *periods, 1.6),
    }
    for kind in ("local", "rap", "ppq5", "ddp"):
        values[f"jitter_{kind}_pct"] = 100 * call(pulses, f"Get jitter ({kind})", *periods)
    for kind in ("local", "apq3", "apq5", "apq11", "dda"):
        shimmer = call([sound, pulses], f"Get shimmer ({kind})", *periods, 1.6)
        values[f"shimmer_{kind}_pct"] = 100 * shimmer
    settings = (0, 0, FLOOR_HZ, CEILING_HZ, 1.3, 1.6, 0.03, 0.45)
    report = call([sound, pitch, pulses], "Voice report", *settings)
    for name, label in REPORT_ONLY.items():
        printed = re.search(rf"{label}: (-?\d[\d.e-]*)", report)
        values[name] = float(printed[1]) if printed else np.nan
    return values


def features(samples, name):
    """One set's values, in the order of `names`."""
    if name == "praat":
        return np.array(list(voice_report(samples).values()), float)
    return extractor(name)[0](samples, RATE).ravel()  # calling it skips the DataFrame


@cache
def names(name):
    if name == "praat":
        return list(voice_report(np.sin(np.arange(RATE // 10) / 10)))
    return extractor(name)[0].feature_names


def _row(path, sets):
    samples = load(path)
    return np.concatenate([features(samples, name) for name in sets], dtype=float)


def wide_table(rows, paths, sets):
    columns = pd.Index([f"{name}:{feature}" for name in sets for feature in names(name)])
    values = np.array(rows)
    for witness, pattern in NEEDS_VOICE.items():
        if witness in columns:
            is_unvoiced = values[:, columns.get_loc(witness)] == 0
            values[np.ix_(is_unvoiced, [bool(re.match(pattern, c)) for c in columns])] = np.nan
    return pd.DataFrame(values, index=[str(path) for path in paths], columns=columns)


def extract(paths, sets, cores):
    """One row a path, with columns named `set:feature`."""
    for name in sets:
        names(name)  # forked workers inherit the extractors
    with ProcessPoolExecutor(cores) as pool:
        rows = list(pool.map(partial(_row, sets=sets), paths, chunksize=4))
    return wide_table(rows, paths, sets)


def _in_r(script, table, keys, cores):
    """The script's fits of the session means, with its loop's seconds in `attrs`."""
    sessions = table.drop(columns=keys).copy().groupby([table[key] for key in keys]).mean()
    with tempfile.TemporaryDirectory() as folder:
        sessions.index.to_frame().to_csv(Path(folder, "sessions.csv"), index=False)
        sessions.to_numpy(float).T.tofile(Path(folder, "values.bin"))  # far faster than CSV
        command = ["Rscript", Path(__file__).with_name(script), folder, str(cores)]
        seconds = float(subprocess.check_output(command))
        fits = pd.read_csv(Path(folder, "fits.csv"), dtype={"cohort": str, "task": str})
    fits["feature"] = sessions.columns[fits["feature"] - 1]
    fits.attrs["loop_s"] = seconds
    return fits


def slopes(table, cores):
    """Each cohort's slope, and the difference between two cohorts. `table` has SLOPE_KEYS."""
    return _in_r("yardstick_slopes.R", table, SLOPE_KEYS, cores)


def repeatability(table, cores):
    """One row a cohort, task and feature. `table` has KEYS, and any other column is a feature."""
    fits = _in_r("yardstick.R", table, KEYS, cores)
    total = fits["var_participant"] + fits["var_occasion"] + fits["var_residual"]
    sem, log_sd = np.sqrt(fits["var_residual"]), np.sqrt(fits.pop("log_var_residual"))
    return fits.assign(
        icc=fits["var_participant"] / total,
        sem=sem,
        mdc=1.96 * np.sqrt(2) * sem,
        wscv=100 * np.expm1(log_sd),
    )
