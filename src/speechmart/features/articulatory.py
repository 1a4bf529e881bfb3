"""Wang et al. (2018): ComParE's functionals on each axis of each sensor, 1,200 an axis.

The paper gives no sampling rate, frame size or bands for this; those here are ours.
"""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from speechmart.features import compare, smile
from speechmart.features.base import Feature, FeatureSet, Sample, Values
from speechmart.features.smile_config import KEEP_ALL, as_text, component, packaged
from speechmart.features.smile_names import COMPARE_FUNCTIONALS, Descriptor, feature_from_name
from speechmart.inventory.recording import ListedRecording
from speechmart.readers.base import Options
from speechmart.readers.movement.signal import RATE_HZ, STILL, STILL_MM, Movement
from speechmart.settings.movement import MovementOptions

if TYPE_CHECKING:
    from speechmart.settings.study import Study

FRAME_S, STEP_S = 0.32, 0.01
MIN_S = FRAME_S + 8 * STEP_S  # enough frames for fifth-order linear prediction
BANDS_HZ = ["2-7", "7-20"]
SPECTRAL = ("flux", "centroid", "entropy", "variance", "skewness", "kurtosis", "slope", "sharpness")
FUNCTIONALS_FILE = "compare/ComParE_2016_core.func.conf.inc"
PAPER_AXES = {"lateral": "x", "vertical": "y", "forward": "z"}
DESCRIPTORS = compare.DESCRIPTORS | {
    "pcm_RMSenergy": Descriptor("RMS distance from the mean position", "mm", "energy"),
    **{
        f"pcm_fftMag_fband{b}": Descriptor(f"energy at {b} Hz", "a.u.", "spectral")
        for b in BANDS_HZ
    },
}


def sensor_layout(study: "Study", recording: ListedRecording) -> Options | None:
    """What both movement sets need to know: each sensor's articulator, and the axes."""
    if "movement" not in recording.files:
        return None
    settings = MovementOptions(**recording.files["movement"].options)
    sensors = {name: settings.articulator(name) for name in sorted(settings.sensors)}
    return {"sensors": sensors, "axes": settings.axis_names}


@cache
def config() -> str:
    """ComParE's chain from frames to functionals, with the descriptors that suit movement."""
    switches = dict.fromkeys(SPECTRAL, 1) | {"maxPos": 0, "minPos": 0}
    chain = [
        component("frames", "cFramer", "wave", frameSize=FRAME_S, frameStep=STEP_S),
        component("windowed", "cWindower", "frames", winFunc="hamming"),
        component("fft", "cTransformFFT", "windowed", zeroPadSymmetric=1),
        component("magnitude", "cFFTmagphase", "fft"),
        component("energy", "cEnergy", "frames", rms=1, log=0),
        component("zcr", "cMZcr", "frames", zcr=1, mcr=0, amax=0, maxmin=0, dc=0),
        component("spectral", "cSpectral", "magnitude", bands=BANDS_HZ, **switches),
    ]
    for level, reads in {"is13_lldA_smo": "energy;zcr", "is13_lldB_smo": "spectral"}.items():
        chain.append(component(level, "cContourSmoother", reads, smaWin=3, **KEEP_ALL))
        chain.append(component(f"{level}_de", "cDeltaRegression", level, **KEEP_ALL))
    groups = [f"is13_functionals{group}" for group in ("A", "B", "LLD", "Delta")]
    return "".join(chain) + as_text(packaged([FUNCTIONALS_FILE], groups))


@cache
def _axis_features(sensor: str, articulator: str, axis: str) -> tuple[Feature, ...]:
    return tuple(
        replace(
            feature,
            name=f"{sensor}_{axis}_{feature.name}",
            category=f"movement {feature.category}",  # kept apart from the acoustic categories
            description=f"{sensor}, {axis} axis. {feature.description}",
            sensor=sensor,
            axis=axis,
            articulator=articulator,
            paper_name=f"{feature.name} ({sensor}{PAPER_AXES[axis]})",
        )
        for feature in _features()
    )


@cache
def _features() -> tuple[Feature, ...]:
    return tuple(
        feature_from_name(name, DESCRIPTORS, COMPARE_FUNCTIONALS, "Wang et al. 2018")
        for name in smile.names(config())
    )


def _catalog(options: Options) -> list[Feature]:
    return [
        feature
        for sensor, articulator in sorted(options["sensors"].items())
        for axis in options["axes"]
        for feature in _axis_features(sensor, articulator, axis)
    ]


def _extract(sample: Sample, options: Options) -> Values:
    movement: Movement = sample.signals["movement"]
    count = len(smile.names(config()))
    blocks: list[NDArray[np.float64]] = []
    reasons: dict[int, str] = {}
    for sensor in sorted(options["sensors"]):
        tracks = movement.usable(sensor, min_s=MIN_S)
        for axis in range(len(movement.axes)):
            if isinstance(tracks, str) or np.ptp(tracks[0][:, axis]) <= STILL_MM:
                places = range(len(blocks) * count, (len(blocks) + 1) * count)
                reasons |= dict.fromkeys(places, tracks if isinstance(tracks, str) else STILL)
                blocks.append(np.full(count, np.nan))
            else:
                centred = tracks[0][:, axis] - tracks[0][:, axis].mean()
                blocks.append(smile.run(config(), centred.astype(np.float32), RATE_HZ))
    return Values(np.concatenate(blocks), reasons)


ARTICULATORY = FeatureSet(
    name="articulatory",
    description="Wang et al. 2018: 1,200 ComParE features for each axis of each sensor.",
    version=1,
    libraries=("opensmile",),
    needs="movement",
    options=sensor_layout,
    catalog=_catalog,
    extract=_extract,
)
