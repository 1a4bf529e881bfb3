"""Jitter and shimmer, against Praat's own and on planted cycles."""

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from clinical_measures import measure
from speechmart.demo.synthesis import RATE, in_room, vowel
from speechmart.features.clinical.perturbation import measure_perturbation


def pulses_of(voice):
    sound = parselmouth.Sound(voice, RATE)
    pulses = call([sound, sound.to_pitch_cc()], "To PointProcess (cc)")
    return pulses, call(pulses, "To Matrix").values[0]


def test_one_windows_jitter_is_praats():
    voice = vowel(130, 0.5, jitter=0.02)
    pulses, pulses_s = pulses_of(voice)
    found = measure_perturbation(voice, RATE, pulses_s, np.array([[0.125, 0.375]]))
    jitter = call(pulses, "Get jitter (local)", 0.125, 0.375, 0.0001, 0.025, 1.3)
    assert found["jitter_pct"] == pytest.approx(100 * jitter, rel=0.005)


@pytest.mark.parametrize("share", [0.2, 0.5, 0.7])
def test_shimmer_does_not_depend_on_where_in_the_cycle_the_pulses_lie(share):
    voice, piece = in_room(vowel(130, 1, shimmer=0.03), 25), np.array([[0.1, 0.9]])
    _, pulses_s = pulses_of(voice)
    moved = pulses_s[:-1] + share * np.diff(pulses_s)
    found, expected = (measure_perturbation(voice, RATE, each, piece) for each in (moved, pulses_s))
    assert found["shimmer_pct"] == pytest.approx(expected["shimmer_pct"], rel=0.03)


def test_planted_alternation_is_measured_across_a_gap():
    cycles = np.arange(150)
    sizes = np.repeat(0.4 + 0.01 * (-1.0) ** cycles, 100)
    voice = sizes * np.tile(np.exp(-(((np.arange(100) - 50) / 6) ** 2)), cycles.size)
    pulses_s = np.delete(100 * cycles + 50, range(60, 75)) / RATE
    found = measure_perturbation(voice, RATE, pulses_s, np.array([[0.05, 0.9]]))
    assert found == pytest.approx({"jitter_pct": 0, "shimmer_pct": 5}, abs=0.02)


def test_a_catch_in_the_voice_moves_them_little():
    catch = vowel(130, 0.1, 2, jitter=0.04, shimmer=0.2)
    voice = vowel(130, 4)
    expected = measure(voice, "phonation")
    voice[2 * RATE :][: catch.size] = catch
    found = measure(voice, "phonation")
    for name in "jitter_pct", "shimmer_pct":
        assert found[name] == pytest.approx(expected[name], rel=0.15)


def test_a_voice_that_is_mostly_breath_has_neither():
    breath = np.diff(vowel(120, 2, formants_hz=(900, 1500, 2500), breath=1000))
    found = measure(in_room(np.append(vowel(120, 0.5) / 3, breath), 40, 0.3), "phonation")
    assert found["jitter_pct"] == found["shimmer_pct"] == "too little voicing"
