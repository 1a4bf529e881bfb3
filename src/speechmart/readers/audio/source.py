"""An opened audio file, and the limits on it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from speechmart.problems import InputError

MAX_BYTES = 2 * 1024**3
MAX_DURATION_S = 2 * 3600
MAX_SAMPLES = MAX_DURATION_S * 48000  # of one channel, so higher rates have a shorter limit
MIN_RATE_HZ, MAX_RATE_HZ = 1000, 768000
MAX_CHANNELS = 64
MAX_MISSING_S = 0.25


@dataclass
class Source:
    """One audio track of a file."""

    rate: int
    channels: int
    blocks: Callable[[], Iterable[NDArray[Any]]]  # channels × samples, anew on each call
    # What is wrong with the file; complete once the blocks have been read.
    missing_s: float = 0.0
    damaged_s: float = 0.0
    lacks_end_mark: bool = False
    undeclared_s: float = 0.0  # read from beyond the end that the header states
    # Time for which the file holds no samples: how many are absent before which sample.
    gaps: dict[int, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 1 <= self.channels <= MAX_CHANNELS:
            raise InputError(
                f"The file claims {self.channels} channels; up to {MAX_CHANNELS} can be read."
            )


def check_length(samples: float, rate: int) -> None:
    if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ:
        raise InputError(f"The file claims a sample rate of {rate} Hz, which is not audio.")
    limit = min(MAX_DURATION_S * rate, MAX_SAMPLES)
    if samples > limit:
        raise InputError(
            f"The recording is over the limit of {limit / rate / 60:.0f} minutes at {rate} Hz. "
            "Split it.",
            "too_long",
        )
