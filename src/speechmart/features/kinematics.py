"""Movement in terms that clinicians use: how far, how fast, how smoothly and how well timed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from speechmart.features.articulatory import sensor_layout
from speechmart.features.base import Feature, FeatureSet, Sample, Values
from speechmart.readers.base import Options
from speechmart.settings.movement import find_lips

if TYPE_CHECKING:
    from speechmart.readers.movement.signal import Movement

# Each measure's category, unit and description.
OF_A_SENSOR = {
    "path_length_mm": ("range", "mm", "distance travelled"),
    "working_area_mm2": ("range", "mm²", "area of the convex hull of its path, seen from the side"),
    "working_volume_mm3": ("range", "mm³", "volume of the convex hull of its path"),
    "mean_speed_mm_s": ("speed", "mm/s", "mean speed"),
    "peak_speed_mm_s": ("speed", "mm/s", "highest speed"),
    "dominant_frequency_hz": ("speed", "Hz", "frequency at which it moves most"),
    "rms_jerk_mm_s3": ("smoothness", "mm/s³", "root mean square of the rate of acceleration"),
    "log_dimensionless_jerk": (
        "smoothness",
        "unitless",
        "log of jerk scaled by duration and peak speed; higher is smoother",
    ),
}
OF_THE_LIPS = {
    "mean_mm": ("mm", "mean"),
    "min_mm": ("mm", "smallest"),
    "max_mm": ("mm", "largest"),
    "range_mm": ("mm", "range"),
    "sd_mm": ("mm", "standard deviation"),
    "mean_speed_mm_s": ("mm/s", "mean speed of opening and closing"),
    "peak_speed_mm_s": ("mm/s", "highest speed of opening or closing"),
}
OF_A_PAIR = {
    "correlation": ("correlation", "correlation at the same instant"),
    "peak_correlation": ("correlation", "correlation at the best lag, within 0.2 s"),
    "lag_s": ("s", "the best lag; positive when the lip follows the tongue"),
}


def _catalog(options: Options) -> list[Feature]:
    return [*_sensor_features(options), *_lip_features(options), *_pair_features(options)]


def _sensor_features(options: Options) -> Iterator[Feature]:
    axes = options["axes"]
    applies = {
        "working_area_mm2": {"vertical", "forward"} <= set(axes),
        "working_volume_mm3": len(axes) == 3,
    }
    for sensor, articulator in sorted(options["sensors"].items()):
        for axis in axes:
            name, words = f"{sensor}_{axis}_range_mm", f"{sensor}: range on the {axis} axis."
            yield Feature(name, "range", "mm", words, None, sensor, axis, articulator)
        for measure, (category, unit, words) in OF_A_SENSOR.items():
            if applies.get(measure, True):
                name, words = f"{sensor}_{measure}", f"{sensor}: {words}."
                yield Feature(name, category, unit, words, sensor=sensor, articulator=articulator)


def _lip_features(options: Options) -> Iterator[Feature]:
    upper, lower = find_lips(sorted(options["sensors"]))
    if upper and lower:
        for measure, (unit, words) in OF_THE_LIPS.items():
            words = f"Distance between {upper} and {lower}: {words}."
            yield Feature(f"lip_aperture_{measure}", "aperture", unit, words, articulator="lips")


def _pairs(options: Options) -> list[tuple[str, str]]:
    """Each tongue sensor with the lower lip."""
    sensors = dict(sorted(options["sensors"].items()))
    _, lip = find_lips(sensors)
    if not lip or "vertical" not in options["axes"]:
        return []
    return [(sensor, lip) for sensor, articulator in sensors.items() if articulator == "tongue"]


def _pair_features(options: Options) -> Iterator[Feature]:
    for tongue, lip in _pairs(options):
        for measure, (unit, words) in OF_A_PAIR.items():
            name, words = f"{tongue}_{lip}_{measure}", f"Heights of {tongue} and {lip}: {words}."
            # "other" keeps them out of models that may see only the lips, or only the tongue.
            yield Feature(name, "coordination", unit, words, axis="vertical", articulator="other")


def _extract(sample: Sample, options: Options) -> Values:
    from speechmart.features import kinematics_measures as measures

    movement: Movement = sample.signals["movement"]
    named: dict[str, float | str] = {}

    def add(prefix: str, names: list[str], measure: measures.Measure, *sensors: str) -> None:
        tracks = movement.usable(*sensors, min_s=measures.MIN_S)
        found: measures.Measured = (
            dict.fromkeys(names, tracks)
            if isinstance(tracks, str)
            else measure(tracks, movement.axes)
        )
        named.update({f"{prefix}_{name}": value for name, value in found.items()})

    ranges = [f"{axis}_range_mm" for axis in movement.axes]
    for sensor in options["sensors"]:
        add(sensor, [*ranges, *OF_A_SENSOR], measures.of_sensor, sensor)
    upper, lower = find_lips(sorted(options["sensors"]))
    if upper and lower:
        add("lip_aperture", list(OF_THE_LIPS), measures.of_lips, upper, lower)
    for tongue, lip in _pairs(options):
        add(f"{tongue}_{lip}", list(OF_A_PAIR), measures.of_pair, tongue, lip)
    return Values.from_named(_catalog(options), named)


KINEMATICS = FeatureSet(
    name="kinematics",
    description="Range, speed, jerk and working space of each sensor; lip aperture; coordination.",
    version=1,
    libraries=("numpy", "scipy"),
    needs="movement",
    options=sensor_layout,
    catalog=_catalog,
    extract=_extract,
)
