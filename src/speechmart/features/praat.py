"""Praat's voice report: 26 measures of pitch, voicing, jitter, shimmer and harmonicity.

The report's text is rounded, so each value comes from a query or from Praat's own objects.
"""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from speechmart.features import voice
from speechmart.features.base import Feature, FeatureSet, Sample, Values
from speechmart.features.pitch.correlation import SILENCE_THRESHOLD, VOICING_THRESHOLD
from speechmart.features.smile_set import TOO_SHORT, UNVOICED
from speechmart.readers.base import Options
from speechmart.settings.plain import PRAAT_RANGE_HZ

RANGE_OPTIONS = ("pitch_floor_hz", "pitch_ceiling_hz")
PERIOD_FACTOR, AMPLITUDE_FACTOR = 1.3, 1.6
SHORTEST_PERIOD, LONGEST_PERIOD = 0.8, 1.25  # in periods of the ceiling, and of the floor

CATALOG = tuple(
    Feature(name, category, unit, description, "Praat's voice report")
    for category, rows in {
        "pitch": [
            ("pitch_median_hz", "Hz", "Median pitch."),
            ("pitch_mean_hz", "Hz", "Mean pitch."),
            ("pitch_sd_hz", "Hz", "Standard deviation of pitch."),
            ("pitch_min_hz", "Hz", "Lowest pitch."),
            ("pitch_max_hz", "Hz", "Highest pitch."),
        ],
        "temporal": [
            ("pulses", "count", "Number of glottal pulses."),
            ("periods", "count", "Number of glottal periods."),
            ("period_mean_s", "s", "Mean glottal period."),
            ("period_sd_s", "s", "Standard deviation of the glottal period."),
            ("unvoiced_frames_pct", "%", "Share of frames that are locally unvoiced."),
            ("voice_breaks", "count", "Number of gaps between pulses too long for a period."),
            ("voice_breaks_pct", "%", "Share of the recording spent in voice breaks."),
        ],
        "frequency": [
            ("jitter_local_pct", "%", "Jitter: mean change between periods, over their mean."),
            ("jitter_local_absolute_s", "s", "Jitter: mean change between periods."),
            ("jitter_rap_pct", "%", "Jitter: deviation from the mean of 3 periods."),
            ("jitter_ppq5_pct", "%", "Jitter: deviation from the mean of 5 periods."),
            ("jitter_ddp_pct", "%", "Jitter: mean change in the change between periods."),
        ],
        "energy": [
            ("shimmer_local_pct", "%", "Shimmer: mean change between amplitudes, over their mean."),
            ("shimmer_local_db", "dB", "Shimmer: mean change in level between periods."),
            ("shimmer_apq3_pct", "%", "Shimmer: deviation from the mean of 3 amplitudes."),
            ("shimmer_apq5_pct", "%", "Shimmer: deviation from the mean of 5 amplitudes."),
            ("shimmer_apq11_pct", "%", "Shimmer: deviation from the mean of 11 amplitudes."),
            ("shimmer_dda_pct", "%", "Shimmer: mean change in the change between amplitudes."),
            ("autocorrelation_mean", "ratio", "Mean correlation of one period with the next."),
            ("nhr_mean", "ratio", "Mean noise-to-harmonics ratio of the voiced parts."),
            ("hnr_mean_db", "dB", "Mean harmonics-to-noise ratio of the voiced parts."),
        ],
    }.items()
    for name, unit, description in rows
)


def _extract(sample: Sample, options: Options) -> Values:
    floor = options["pitch_floor_hz"] or PRAAT_RANGE_HZ[0]
    ceiling = options["pitch_ceiling_hz"] or PRAAT_RANGE_HZ[1]
    sound = voice.sound(sample)
    if sound.duration <= 2 / floor:  # the span of one pitch frame
        return Values.from_named(CATALOG, {feature.name: TOO_SHORT for feature in CATALOG})
    pitch, pulses = voice.pitch(sample, floor, ceiling), voice.pulses(sample, floor, ceiling)
    periods = (SHORTEST_PERIOD / ceiling, LONGEST_PERIOD / floor)
    found = _pitch(pitch) | _periods(pulses, periods)
    found |= _voicing(sound, pitch, pulses, floor, ceiling)
    if found["pulses"] >= 3:
        found |= _shimmer(sound, pulses, periods)
    reason = "too few voiced periods" if pitch.count_voiced_frames() else UNVOICED
    named: dict[str, float | str] = {feature.name: reason for feature in CATALOG}
    named |= {name: value for name, value in found.items() if math.isfinite(value)}
    pitch_range = {"pitch_floor_hz": floor, "pitch_ceiling_hz": ceiling}
    return replace(Values.from_named(CATALOG, named), facts=pitch_range)


def _query(queried: Any, commands: dict[str, str]) -> dict[str, float]:
    """The answer to each command, by name. One script of them takes about as long as one call."""
    from parselmouth.praat import run

    script = "\n".join(f"{name} = {command}" for name, command in commands.items())
    *_, answers = run(queried, script, return_variables=True)
    return {name: answers[name] for name in commands}


def _pitch(pitch: Any) -> dict[str, float]:
    frames = pitch.selected_array
    correlation = frames["strength"][
        (frames["frequency"] > 0) & (frames["frequency"] < pitch.ceiling)
    ]
    if not len(correlation):
        return {}
    bounded = np.clip(correlation, 1e-15, 1 - 1e-15)  # as in Praat: within 150 dB either way
    noise_ratio = (1 - bounded) / bounded
    commands = {
        "pitch_median_hz": 'Get quantile: 0, 0, 0.5, "Hertz"',
        "pitch_mean_hz": 'Get mean: 0, 0, "Hertz"',
        "pitch_sd_hz": 'Get standard deviation: 0, 0, "Hertz"',
        "pitch_min_hz": 'Get minimum: 0, 0, "Hertz", "Parabolic"',
        "pitch_max_hz": 'Get maximum: 0, 0, "Hertz", "Parabolic"',
    }
    return _query(pitch, commands) | {
        "autocorrelation_mean": correlation.mean(),
        "nhr_mean": noise_ratio.mean(),
        "hnr_mean_db": -10 * np.log10(noise_ratio).mean(),
    }


def _periods(pulses: Any, periods: tuple[float, float]) -> dict[str, float]:
    settings = f"0, 0, {periods[0]}, {periods[1]}, {PERIOD_FACTOR}"
    commands = {
        "pulses": "Get number of points",
        "periods": f"Get number of periods: {settings}",
        "period_mean_s": f"Get mean period: {settings}",
        "period_sd_s": f"Get stdev period: {settings}",
        "jitter_local_absolute_s": f"Get jitter (local, absolute): {settings}",
    }
    jitters = {f"jitter_{k}_pct": f"Get jitter ({k}): {settings}" for k in ("local", "ppq5", "ddp")}
    found = _query(pulses, commands | jitters)
    found |= {name: 100 * found[name] for name in jitters}
    return found | {"jitter_rap_pct": found["jitter_ddp_pct"] / 3}  # Praat defines one by the other


def _voicing(sound: Any, pitch: Any, pulses: Any, floor: float, ceiling: float) -> dict[str, float]:
    """No query gives these, but the report prints the counts behind them."""
    from parselmouth.praat import call

    settings = PERIOD_FACTOR, AMPLITUDE_FACTOR, SILENCE_THRESHOLD, VOICING_THRESHOLD
    report = call([sound, pitch, pulses], "Voice report", 0, 0, floor, ceiling, *settings)
    ((unvoiced, frames, breaks),) = re.findall(r"\((\d+) / (\d+)\)\s.* breaks: (\d+)", report)
    found = {"unvoiced_frames_pct": 100 * int(unvoiced) / int(frames)}
    if call(pulses, "Get number of points") >= 2:  # or "0 breaks" would pass for a steady voice
        gaps = np.diff(call(pulses, "To Matrix").values[0])[:-1]  # the report ignores the last
        found["voice_breaks"] = int(breaks)
        found["voice_breaks_pct"] = 100 * gaps[gaps > LONGEST_PERIOD / floor].sum() / sound.duration
    return found


def _shimmer(sound: Any, pulses: Any, periods: tuple[float, float]) -> dict[str, float]:
    from parselmouth.praat import call

    amplitudes = call([sound, pulses], "To AmplitudeTier (period)", 0, 0, *periods, PERIOD_FACTOR)
    settings = f"{periods[0]}, {periods[1]}, {AMPLITUDE_FACTOR}"
    kinds = ("local", "apq3", "apq5", "apq11", "dda")
    shares = {f"shimmer_{kind}_pct": f"Get shimmer ({kind}): {settings}" for kind in kinds}
    found = _query(amplitudes, shares | {"shimmer_local_db": f"Get shimmer (local_dB): {settings}"})
    return found | {name: 100 * found[name] for name in shares}


PRAAT = FeatureSet(
    name="praat",
    description="Praat's voice report: 26 measures of pitch, jitter, shimmer and harmonicity.",
    version=1,
    libraries=("praat-parselmouth",),
    needs="audio",
    options=lambda study, recording: dict(
        zip(RANGE_OPTIONS, voice.pitch_range(study, recording, PRAAT_RANGE_HZ), strict=True)
    ),
    catalog=lambda options: CATALOG,
    extract=_extract,
)
