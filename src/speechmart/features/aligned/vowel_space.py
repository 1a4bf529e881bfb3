"""How far apart the vowels of running speech are, by their first two formants."""

import numpy as np

from speechmart.features.aligned.alignment import Alignment
from speechmart.features.aligned.measures import Named
from speechmart.features.aligned.model import VOWELS
from speechmart.readers.audio import Audio

NAMES = ("vowel_dispersion_bark", "vowel_f1_sd_hz", "vowel_f2_sd_hz")
CEILING_HZ = 5250  # for five formants, in a vocal tract of the acoustic model's length
PLACES = (0.35, 0.5, 0.65)  # within each vowel, away from its neighbours
FEWEST_VOWELS = 3


def measure_vowel_space(audio: Audio, alignment: Alignment) -> Named:
    """These depend on the prompt's vowels, so they compare only readings of one text."""
    import parselmouth
    import soxr

    too_few: Named = dict.fromkeys(NAMES, "fewer than three vowels")
    vowels = [phone for phone in alignment.phones if phone.label in VOWELS]
    if len(vowels) < FEWEST_VOWELS:
        return too_few
    ceiling_hz = round(min(CEILING_HZ * alignment.evidence.warp, audio.rate / 2))
    # Praat would resample by itself, and take several times as long over it.
    samples = soxr.resample(audio.samples / 32768, audio.rate, 2 * ceiling_hz)
    count = 5 if ceiling_hz > 4500 else 4
    formants = parselmouth.Sound(samples, 2 * ceiling_hz).to_formant_burg(0.015, count, ceiling_hz)
    times = [[v.start_s + place * (v.end_s - v.start_s) for place in PLACES] for v in vowels]
    hz = np.median(
        [[[formants.get_value_at_time(n, t) for n in (1, 2)] for t in row] for row in times], axis=1
    )
    hz = hz[np.isfinite(hz).all(axis=1)]
    if len(hz) < FEWEST_VOWELS:
        return too_few
    bark = 26.81 * hz / (1960 + hz) - 0.53
    dispersion = np.linalg.norm(bark - bark.mean(axis=0), axis=1).mean()
    return dict(zip(NAMES, [dispersion, *hz.std(axis=0, ddof=1)], strict=True))
