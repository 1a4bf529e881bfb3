import pytest

from speechmart.demo.synthesis import vowel
from speechmart.readers.hum import find_hum


@pytest.mark.parametrize("seconds", [0.5, 2])
def test_a_steady_voice_near_a_mains_line_is_not_hum(seconds):
    for pitch_hz in (98, 112, 124, 126, 174, 196, 226, 252):
        assert find_hum(32767 * vowel(pitch_hz, seconds, pitch_hz), 16000) is None, pitch_hz
