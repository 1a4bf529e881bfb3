"""emo_large: 39 functionals of 56 descriptors, their deltas and their second deltas.

The opensmile package does not ship this set, so its configuration is built here.
"""

from functools import cache

from speechmart.features.smile_config import KEEP_ALL, KEEP_FEW, component
from speechmart.features.smile_names import (
    COMMON_DESCRIPTORS,
    FUNCTIONALS,
    Descriptor,
    feature_from_name,
)
from speechmart.features.smile_set import smile_set

DESCRIPTORS = COMMON_DESCRIPTORS | {
    "pcm_LOGenergy": Descriptor("log energy", "ln", "energy"),
    "pcm_fftMag_melspec": Descriptor("mel band {}", "a.u.", "spectral"),
    "voiceProb": Descriptor("probability of voicing", "probability", "pitch"),
    "F0": Descriptor("F0", "Hz", "pitch"),
    "F0env": Descriptor("F0 envelope", "Hz", "pitch"),
    "pcm_fftMag_spectralMaxPos": Descriptor("frequency of the spectral maximum", "Hz", "spectral"),
    "pcm_fftMag_spectralMinPos": Descriptor("frequency of the spectral minimum", "Hz", "spectral"),
}

VOICED_FRAMES = "F0_sma_nnz"

# For each group of functionals, the switches that are on, and those that are off.
_SWITCHES = {
    "Extremes": ("range maxpos minpos maxameandist minameandist", "max min amean"),
    "Regression": (
        "linregc1 linregc2 linregerrA linregerrQ qregc1 qregc2 qregc3 qregerrA qregerrQ "
        "centroid oldBuggyQerr",
        "normInputs normRegCoeff doRatioLimit centroidRatioLimit",
    ),
    "Moments": ("variance stddev skewness kurtosis", "amean doRatioLimit"),
    "Percentiles": ("quartiles iqr interp", ""),
    "Crossings": ("zcr", "mcr amean"),
    "Peaks": ("numPeaks meanPeakDist peakMean peakMeanMeanDist overlapFlag", ""),
    "Means": ("amean absmean qmean nzabsmean nzqmean nzgmean nnz", "nzamean"),
}


def _switches(on: str, off: str = "", prefix: str = "") -> dict[str, int]:
    return {prefix + key: int(key in on.split()) for key in f"{on} {off}".split()}


def _descriptors() -> list[str]:
    return [
        component(
            "frames",
            "cFramer",
            "wave",
            frameSize=0.025,
            frameStep=0.01,
            frameCenterSpecial="center",
            noPostEOIprocessing=1,
            **KEEP_FEW,
        ),
        component("emphasised", "cVectorPreemphasis", "frames", k=0.97),
        component("windowed", "cWindower", "emphasised", winFunc="ham"),
        component("fft", "cTransformFFT", "windowed", zeroPadSymmetric=0),
        component("magnitudes", "cFFTmagphase", "fft", magnitude=1, phase=0),
        component("energy", "cEnergy", "windowed", log=1, rms=0, htkcompatible=0),
        component(
            "mel",
            "cMelspec",
            "magnitudes",
            nBands=26,
            lofreq=0,
            hifreq=8000,
            htkcompatible=1,
            usePower=0,
            nameAppend="melspec",
        ),
        component(
            "mfcc",
            "cMfcc",
            "mel",
            firstMfcc=0,
            lastMfcc=12,
            cepLifter=22,
            htkcompatible=1,
            copyInputName=0,
        ),
        component("zcr", "cMZcr", "frames", **_switches("zcr", "mcr amax maxmin dc")),
        component("acf", "cAcf", "magnitudes", usePower=1, acfCepsNormOutput=0),
        component(
            "cepstrum",
            "cAcf",
            "magnitudes",
            **_switches("usePower cepstrum oldCompatCepstrum absCepstrum", "acfCepsNormOutput"),
        ),
        component(
            "pitch",
            "cPitchACF",
            "acf;cepstrum",
            maxPitch=500,
            voicingCutoff=0.55,
            **_switches("voiceProb F0 F0env", "processArrayFields"),
        ),
        component(
            "spectral",
            "cSpectral",
            "magnitudes",
            bands=["0-250", "0-650", "250-650", "1000-4000"],
            rollOff=[0.25, 0.5, 0.75, 0.9],
            **_switches("squareInput flux centroid maxPos minPos", "entropy"),
        ),
    ]


@cache
def config() -> str:
    functionals: dict[str, object] = {
        "functionalsEnabled": list(_SWITCHES),
        "Extremes.norm": "frames",
        "Percentiles.percentile": [0.95, 0.98],
    }
    for group, (on, off) in _SWITCHES.items():
        functionals |= _switches(on, off, f"{group}.")
    descriptors = "energy;mfcc;mel;zcr;pitch;spectral"
    return "".join(
        [
            *_descriptors(),
            component("smooth", "cContourSmoother", descriptors, smaWin=3, **KEEP_ALL),
            component("delta", "cDeltaRegression", "smooth", deltawin=2, blocksize=1, **KEEP_ALL),
            component("delta2", "cDeltaRegression", "delta", deltawin=2, blocksize=1, **KEEP_ALL),
            component(
                "func",
                "cFunctionals",
                "smooth;delta;delta2",
                frameMode="full",
                frameCenterSpecial="left",
                **functionals,
            ),
        ]
    )


EMO_LARGE = smile_set(
    "emo_large",
    "openSMILE's emo_large: 6,552 functionals of 56 descriptors and two orders of deltas.",
    version=1,
    config=config,
    feature=lambda name: feature_from_name(name, DESCRIPTORS, FUNCTIONALS, "Eyben et al. 2010"),
    voicing=(1676, VOICED_FRAMES),
    needs_voice=lambda name: name.startswith("F0") and name != VOICED_FRAMES,
)
