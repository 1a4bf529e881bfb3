"""What the clinical set found in one recording."""

from dataclasses import dataclass, field

import numpy as np

from speechmart.features.clinical.contours import Floats, Named

NO_SPEECH = "no speech found"


def _no_times() -> Floats:
    return np.empty(0)


def _no_spans() -> Floats:
    return np.empty((0, 2))


@dataclass(frozen=True)
class Analysis:
    """The measures, and the parts of the recording that they came from.

    Times are seconds from the start of the recording. A span is a row of a start and an end.
    What a kind of task does not use is empty.
    """

    measures: Named = field(default_factory=dict)
    reason: str = ""  # why any other measure could not be taken
    times_s: Floats = field(default_factory=_no_times)
    pitch_hz: Floats = field(default_factory=_no_times)  # at `times_s`; NaN where none was used
    speech_s: Floats = field(default_factory=_no_spans)
    nuclei_s: Floats = field(default_factory=_no_times)  # in DDK, where each vowel starts
    dropouts_s: Floats = field(default_factory=_no_spans)
    steady_s: Floats = field(default_factory=_no_spans)  # of a vowel, in pieces around drop-outs

    @property
    def pauses_s(self) -> Floats:
        """The spans between those of `speech_s`."""
        return self.speech_s.ravel()[1:-1].reshape(-1, 2)
