"""eGeMAPS v02: 88 features chosen for voice research, from openSMILE's own configuration."""

import re
from functools import cache

from speechmart.features.base import Feature
from speechmart.features.smile_config import AS_ONE_ARRAY, component, packaged
from speechmart.features.smile_names import FUNCTIONALS, Descriptor, feature_from_name
from speechmart.features.smile_set import smile_set

REFERENCE = "Eyben et al. 2016"

_SPECTRAL = {  # {} marks where the name says which frames count
    "alphaRatio{}": ("alpha ratio (energy above against below 1 kHz)", "dB"),
    "hammarbergIndex{}": ("Hammarberg index (peak below against above 2 kHz)", "dB"),
    "slope{}0-500": ("spectral slope at 0-500 Hz", "dB/Hz"),
    "slope{}500-1500": ("spectral slope at 500-1500 Hz", "dB/Hz"),
    "spectralFlux{}": ("spectral flux", "a.u."),
    **{f"mfcc{n}{{}}": (f"MFCC {n}", "a.u.") for n in range(1, 5)},
}
_FRAMES = {"": "", "V": " in voiced frames", "UV": " in unvoiced frames (0 if there are none)"}

DESCRIPTORS = {
    "F0semitoneFrom27.5Hz": Descriptor("F0 above 27.5 Hz", "semitones", "frequency"),
    "jitterLocal": Descriptor("local jitter", "ratio", "frequency"),
    "loudness": Descriptor("loudness", "a.u.", "energy"),
    "shimmerLocaldB": Descriptor("local shimmer", "dB", "energy"),
    "HNRdBACF": Descriptor("harmonics-to-noise ratio", "dB", "energy"),
    "logRelF0-H1-H2": Descriptor("first harmonic's level over the second's", "dB", "spectral"),
    "logRelF0-H1-A3": Descriptor("first harmonic's level over formant 3's", "dB", "spectral"),
    **{
        f"F{n}{name}": Descriptor(f"formant {n} {words}", unit, category)
        for n in (1, 2, 3)
        for name, words, unit, category in [
            ("frequency", "frequency", "Hz", "frequency"),
            ("bandwidth", "bandwidth", "Hz", "frequency"),
            ("amplitudeLogRelF0", "level relative to F0's", "dB", "spectral"),
        ]
    },
    **{
        name.format(mark): Descriptor(words + frames, unit, "spectral")
        for name, (words, unit) in _SPECTRAL.items()
        for mark, frames in _FRAMES.items()
    },
}

WHOLE_RECORDING = {
    "loudnessPeaksPerSec": ("temporal", "1/s", "Rate of loudness peaks."),
    "VoicedSegmentsPerSec": ("temporal", "1/s", "Rate of voiced segments."),
    "MeanVoicedSegmentLengthSec": ("temporal", "s", "Mean length of the voiced segments."),
    "StddevVoicedSegmentLengthSec": ("temporal", "s", "Standard deviation of voiced lengths."),
    "MeanUnvoicedSegmentLength": ("temporal", "s", "Mean length of the unvoiced segments."),
    "StddevUnvoicedSegmentLength": ("temporal", "s", "Standard deviation of unvoiced lengths."),
    "equivalentSoundLevel_dBp": ("energy", "dB", "Equivalent sound level, from full scale."),
}

# Harmonics count up to a fifth above the highest formant, which is sought below 5,500 Hz.
HIGHEST_HARMONIC_HZ, HIGH_PITCH_HZ = 6600, 132
_HNR = "HarmonicsToNoiseRatioACFLogdB"
_HARMONIC_LEVELS = [
    *(f"HarmonicDifferenceLogRelH1-{other}" for other in ("H2", "A3")),
    *(f"FormantAmplitudeByMaxHarmonicLogRelF0[{n}]" for n in (1, 2, 3)),
]

_NEEDS_VOICE = re.compile(r"^(F\d|jitter|shimmer|HNR|logRelF0)|[^U]V(_|\d)|VoicedSegmentLength")


@cache
def config() -> str:
    outputs = [
        "gemapsv01b_functionalsF0",
        "gemapsv01b_functionalsLoudness",
        "egemapsv02_functionalsMeanStddevZ",
        "egemapsv02_functionalsMeanStddevVoiced",
        "egemapsv02_functionalsMeanUnvoiced",
        "gemapsv01b_temporalSet",
        "egemapsv02_leq",
    ]
    files = [
        "gemaps/v01b/GeMAPSv01b_core.lld.conf.inc",
        "egemaps/v02/eGeMAPSv02_core.lld.conf.inc",
        "gemaps/v01b/GeMAPSv01b_core.func.conf.inc",
        "egemaps/v02/eGeMAPSv02_core.func.conf.inc",
    ]
    return "".join(
        _harmonics_by_pitch(level, settings)
        if kind == "cHarmonics"
        else component(level, kind, **settings)
        for level, (kind, settings) in packaged(files, outputs).items()
    )


def _harmonics_by_pitch(level: str, settings: dict[str, str]) -> str:
    """Components that write what the packaged cHarmonics does, in much less time.

    It looks for 100 harmonics, and scans the whole spectrum three times for each that lies beyond
    its end. So frames with a high pitch go to a copy that looks for fewer. Each copy gives zeros
    for the other's frames, and their sum gets the names that later components expect.
    """
    pitch, others = settings["reader.dmLevel"].split(";", 1)
    low = settings | {"reader.dmLevel": f"low_f0;{others}", "computeAcfHnrLogdB": 0}
    high = low | {
        "reader.dmLevel": f"high_f0;{others}",
        "nHarmonics": HIGHEST_HARMONIC_HZ // HIGH_PITCH_HZ,
        "logRelValueFloorUnvoiced": 0,
    }
    hnr_alone = settings | {"formantAmplitudes": 0, "harmonicDifferencesLog": 0}
    by_f0 = {"threshold": HIGH_PITCH_HZ, "zeroVec": 1}  # which is the first value that they read
    renamed = AS_ONE_ARRAY | {"copyInputName": 0}
    sums = [f"low[{n}]" for n in range(len(_HARMONIC_LEVELS))]
    names = {"selected": [_HNR, *sums], "newNames": [_HNR, *_HARMONIC_LEVELS]}
    parts = [
        component("f0", "cDataSelector", pitch, selected="F0final"),
        component("low_f0", "cValbasedSelector", "f0", invert=1, **by_f0),
        component("low_all", "cHarmonics", **low),  # it takes a high frame for an unvoiced one
        component("low_own", "cValbasedSelector", "f0;low_all", invert=1, removeIdx=1, **by_f0),
        component("low", "cVectorConcat", "low_own", nameAppend="low", **renamed),
        component("high_f0", "cValbasedSelector", "f0", allowEqual=1, **by_f0),
        component("high_own", "cHarmonics", **high),
        component("high", "cVectorConcat", "high_own", nameAppend="high", **renamed),
        component("sum", "cVectorBinaryOperation", "low;high", fieldNames=["low", "high"]),
        component("hnr", "cHarmonics", **hnr_alone),
        component(level, "cDataSelector", "hnr;sum", **names),
    ]
    return "".join(parts)


def _feature(name: str) -> Feature:
    if name in WHOLE_RECORDING:
        return Feature(name, *WHOLE_RECORDING[name], REFERENCE)
    return feature_from_name(name, DESCRIPTORS, FUNCTIONALS, REFERENCE)


EGEMAPS = smile_set(
    "egemaps",
    "openSMILE's eGeMAPS v02: 88 features of pitch, loudness, voice quality and spectrum.",
    version=1,
    config=config,
    feature=_feature,
    voicing=(0, "F0semitoneFrom27.5Hz_sma3nz_amean"),
    needs_voice=lambda name: bool(_NEEDS_VOICE.search(name)),
)
