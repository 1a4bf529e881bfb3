from itertools import combinations, pairwise, product

import numpy as np
import pytest

from read_speech import CAPE_V, EMUR, RATE, aligned, cut, emur, quiet, slowed
from speechmart.demo.synthesis import in_room, speak
from speechmart.features.aligned import ALIGNED
from speechmart.features.aligned.boundaries import _sum_timings
from speechmart.features.aligned.decoys import paced_lead
from speechmart.features.aligned.measures import measure
from speechmart.features.aligned.model import PHONES
from speechmart.features.aligned.pronunciation import Prompt
from speechmart.features.aligned.search import Network, best_path
from speechmart.features.base import Sample
from speechmart.readers.audio import Audio


def edges(alignment):
    return np.array([(word.start_s, word.end_s) for word in alignment.words])


def values_of(samples, text, rate=RATE):
    found = ALIGNED.extract(
        Sample({"audio": Audio(samples, rate)}, prompt=text), {"not_english": None}
    )
    names = [feature.name for feature in ALIGNED.catalog({})]
    return dict(zip(names, found.values, strict=True)), found


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_best_of_all_paths(seed):
    random, network = np.random.default_rng(seed), Network()
    for columns in ([(0, 0), (1, 1)], [(2, 2)], [(3, 3)]):
        network.chain(columns)
    steps = {(state, state): 0 for state in range(4)} | {(0, 1): 0}
    for source, target in ((0, 1), (0, 2), (1, 0), (1, 2), (2, 0)):
        network.link([source], [target], cost := random.random())
        steps[source + 1, network.firsts[target]] = cost
    network.starts, network.ends = {0: 0}, {2: 0}
    scores = random.normal(size=(7, 4)).astype(np.float32)
    totals = {
        path: scores[range(7), path].sum() - sum(steps[step] for step in pairwise(path))
        for path in ((0, *middle, 3) for middle in product(range(4), repeat=5))
        if all(step in steps for step in pairwise(path))
    }
    path, total = best_path(network, [scores[:3], scores[3:]])
    assert tuple(path) == max(totals, key=totals.get)
    assert total == pytest.approx(max(totals.values()), abs=1e-5)


def test_word_times_agree_with_phoneticians(shared):
    sentences = [emur(shared, number) for number in EMUR]
    errors = np.vstack(
        [edges(aligned(samples, text)) - times for samples, text, times in sentences]
    )
    assert np.mean(np.abs(errors) <= 0.05) >= 0.9


def test_word_times_hold_when_slowed_threefold_with_pauses_noisier_than_the_room(shared):
    errors, random = [], np.random.default_rng(0)
    for number in EMUR:
        samples, text, times = emur(shared, number)
        slow, times = slowed(samples), 3 * times
        for word in range(2, len(times), 3):
            pause = random.normal(0, cut(samples, 0, 0.15).std(), RATE)
            slow = np.insert(slow, round(times[word, 0] * RATE), pause)
            times[word:] += 1
        errors.append(edges(aligned(slow, text)) - times)
    sizes = np.abs(np.vstack(errors))
    assert np.mean(sizes <= 0.05) >= 0.9 and sizes.max() < 0.4


@pytest.mark.parametrize("seed", range(3))
def test_a_boundary_s_probability_is_the_sum_over_all_timings(seed):
    random = np.random.default_rng(seed)
    states, changes = random.normal(size=(3, 8)), random.normal(size=(2, 3))
    expected = np.zeros(3)
    for times in combinations(range(9), 4):
        if times[0] < 3 and times[-1] >= 6:
            fits = [state[a:b].sum() for state, (a, b) in zip(states, pairwise(times), strict=True)]
            expected[times[-1] - 6] += np.exp(changes[0, times[0]] + sum(fits))
    assert np.exp(_sum_timings([states], changes)[1]) == pytest.approx(expected)


def test_phone_times_agree_with_pocketsphinx_s_own_search(shared):
    from pocketsphinx import Decoder

    samples, text, _ = emur(shared, "012")
    decoder = Decoder(samprate=RATE, lm=None, loglevel="FATAL")
    for prepare in (lambda: decoder.set_align_text(text), decoder.set_alignment):
        prepare()
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
    theirs = [p for word in decoder.get_alignment() for p in word if p.name != "SIL"]
    ours = aligned(samples, text).phones
    assert len(ours) == len(theirs)
    errors = [one.start_s - other.start / 100 for one, other in zip(ours, theirs, strict=True)]
    assert np.mean(np.abs(errors) <= 0.04) >= 0.9


def test_slow_speech_with_pauses_is_aligned_and_scores_low_on_timing_only(shared):
    samples, text, times = emur(shared, "057")
    slow, times = slowed(samples), 3 * times
    for word in (5, 2):
        slow = np.insert(slow, round(times[word, 0] * RATE), quiet(1.5))
        times[word:] += 1.5
    alignment = aligned(slow, text)
    assert np.abs(edges(alignment) - times).max() <= 0.15
    usual, found = measure(aligned(samples, text)), measure(alignment)
    assert (usual["within_phrase_pause_count"], found["within_phrase_pause_count"]) == (0, 2)
    assert found["within_phrase_pause_pct"] == pytest.approx(300 / np.ptp(times), abs=1.5)
    assert found["duration_ratio"] == pytest.approx(3 * usual["duration_ratio"], rel=0.05)
    assert usual["timing_alignment_pct"] > 75 and found["timing_alignment_pct"] < 35
    assert found["articulatory_precision"] == pytest.approx(usual["articulatory_precision"], abs=1)
    with_commas = measure(aligned(slow, text.replace("new", "new,")))
    assert with_commas["between_phrase_pause_mean_s"] == pytest.approx(1.5, abs=0.1)
    assert with_commas["within_phrase_pause_count"] == 1


def test_repeats_skips_and_an_early_stop_are_followed(shared):
    samples, text, times = emur(shared, "012")  # the chill wind caused them to shiver violently
    again = np.r_[cut(samples, 0, times[2, 1]), quiet(0.4), cut(samples, times[1, 0])]
    skipped = np.r_[cut(samples, 0, times[3, 0]), cut(samples, times[3, 1])]
    stopped = np.r_[cut(samples, 0, times[5, 1]), quiet(0.3)]
    found = [aligned(each, text) for each in (samples, again, skipped, stopped)]
    assert [[word.number for word in each.words] for each in found[1:]] == [
        [0, 1, 2, 1, 2, 3, 4, 5, 6, 7],
        [0, 1, 2, 4, 5, 6, 7],
        [0, 1, 2, 3, 4, 5],
    ]
    assert [len(each.syllables_s) - len(found[0].syllables_s) for each in found] == [0, 2, -1, -5]
    assert not any(each.is_wrong_text for each in found)
    assert [measure(each)["words_said_pct"] for each in found] == [100, 100, 87.5, 75]
    precision = [measure(each)["articulatory_precision"] for each in found]
    assert np.ptp(precision) < 1
    assert measure(found[1])["repeated_word_count"] == 2


def test_a_passage_may_lose_whole_lines(shared):
    lines = [emur(shared, number) for number in EMUR[:5]]
    samples = np.concatenate([lines[n][0] for n in (0, 1, 4)])
    found = aligned(samples, ". ".join(text for _, text, _ in lines))
    assert [w.label for w in found.words] == [w for n in (0, 1, 4) for w in lines[n][1].split()]


def test_gain_silence_and_the_analysis_rate_hardly_move_the_values(shared):
    import soxr

    samples, text, _ = emur(shared, "003")
    usual = values_of(samples, text)[0]
    padded = np.pad(samples // 8, 3 * RATE)
    for other in (
        values_of(padded, text),
        values_of(soxr.resample(samples, RATE, 44100), text, 44100),
    ):
        for name in ("timing_alignment_pct", "vowel_mean_s", "duration_ratio", "vowel_f2_sd_hz"):
            assert other[0][name] == pytest.approx(usual[name], rel=0.08), name
        precision = usual["articulatory_precision"]
        assert other[0]["articulatory_precision"] == pytest.approx(precision, abs=0.3)
        assert other[1].problems == []


def test_another_text_is_listed_and_scores_low_but_is_not_missing(shared):
    for number, other in pairwise(EMUR[:4]):
        samples, text, _ = emur(shared, number)
        (right, clean), (wrong, listed) = (
            values_of(samples, prompt) for prompt in (text, emur(shared, other)[1])
        )
        assert (clean.problems, [p.code for p in listed.problems]) == ([], ["wrong_text"])
        assert wrong["articulatory_precision"] < right["articulatory_precision"] - 3
        assert set(listed.reasons.values()) == {"only one phrase"}


def test_a_prompt_leads_its_decoys_at_any_pace_and_another_text_does_not():
    said, other = (Prompt.of(CAPE_V[name]).sounds for name in ("blue", "peter"))
    phones = [PHONES.index(phone) for ways in said for phone in ways[0]]
    rivals = np.random.default_rng(0).normal(-8, 4, (len(phones), len(PHONES)))
    rivals[range(len(phones)), phones] = 0
    usual, slow = (paced_lead(said, rivals.repeat(frames, axis=0)) for frames in (8, 24))
    assert usual == pytest.approx(slow) and usual > 2
    assert abs(paced_lead(other, rivals.repeat(8, axis=0))) < 1


@pytest.mark.parametrize("seconds", [0.005, 0.1, 1])
def test_noise_of_any_length_gets_low_values(seconds):
    named, found = values_of(100 * quiet(seconds), "Several people watched the trains.")
    assert named["articulatory_precision"] < -2.5
    assert [problem.code for problem in found.problems] == ["wrong_text"]
    assert np.isfinite(found.values).sum() + len(found.reasons) == found.values.size


def test_synthetic_digits_and_an_unknown_word_are_aligned():
    speech = in_room(speak("Take fifty two riluzole tablets."), 40, 0.3)
    alignment = aligned((32767 * speech).astype(np.int16), "Take 52 riluzole tablets.")
    assert [word.label for word in alignment.words] == ["Take", "52", "riluzole", "tablets"]
    assert len(alignment.syllables_s) == 9 and not alignment.is_wrong_text
