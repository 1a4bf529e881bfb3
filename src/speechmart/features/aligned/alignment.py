"""Forced alignment: when each word and phone of a known prompt was said."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from speechmart.features.aligned.adaptation import search_adapted
from speechmart.features.aligned.boundaries import place_boundaries
from speechmart.features.aligned.cepstra import STEP_S, Spectra, runs
from speechmart.features.aligned.model import PHONES, VOWELS
from speechmart.features.aligned.network import Evidence, Path, PromptNetwork, Words
from speechmart.features.aligned.pronunciation import Prompt
from speechmart.features.aligned.voices import Timbre
from speechmart.features.base import Sample
from speechmart.readers.base import Span

VERSION = 4  # raise it when words, or the spans that follow from them, would change
CLOSURE_FRAMES, VOWEL_FRAMES = 15, 8
SHORTEST_TURN_S, LONG_TURN_S = 0.5, 0.9  # less than the first is a cough or an "um"
SYLLABLE_S, SQUEEZED_S = 0.25, 0.04
MOST = 0.75  # of a prompt's words make a reading of it
OTHER_VOICE = 1.5  # a distance in timbre
CLEAR_MISFIT, DOUBTFUL_MISFIT, WRONG_MISMATCH = 0.9, 1.0, 1.15
DECOYS, DECOY_SCALE, ENOUGH_PHONES = 4, 80, 8


class Word(NamedTuple):
    label: str
    start_s: float
    end_s: float
    number: int  # in the prompt, from 0; a repeated word has the same number twice


class Phone(NamedTuple):
    label: str
    start_s: float
    end_s: float
    word: int  # its word's place among those said, from 0
    fit: float  # the mean log likelihood of its frames, less that of the best phone at each
    rank: int  # how many other phones fit it better


@dataclass(frozen=True)
class Alignment:
    prompt: Prompt
    words: list[Word]
    phones: list[Phone]
    other_speech: list[Span]
    spectra: Spectra
    evidence: Evidence
    path: Path

    @property
    def word_spans(self) -> list[Span]:
        return [(word.start_s, word.end_s) for word in self.words]

    @cached_property
    def timbre(self) -> Timbre:
        return Timbre.measure(self.spectra, self.evidence.features, self.path)

    def is_turn(self, spans: list[Span]) -> bool:
        """Whether other speech is enough of a turn, and surely no part of the reading.

        An unclear speaker's own attempts at the words may pass for other speech. So unless the
        words are clear, it has to be in another voice.
        """
        seconds = sum(end - start for start, end in spans)
        if seconds >= LONG_TURN_S and self.misfit < CLEAR_MISFIT:
            return True
        is_long = seconds >= SHORTEST_TURN_S
        return is_long and self.timbre.distance(spans, self.word_spans) > OTHER_VOICE

    @property
    def readings(self) -> list[list[Word]]:
        """The words, divided wherever the prompt starts again after most of it was said."""
        readings: list[list[Word]] = [[]]
        for word in self.words:
            reached = readings[-1][-1].number if readings[-1] else -1
            if word.number == 0 and reached >= MOST * (len(self.prompt.words) - 1):
                readings.append([])
            readings[-1].append(word)
        return readings

    @property
    def word_count(self) -> int:
        """How many words were said. One that is repeated within a reading counts once."""
        return sum(len({word.number for word in reading}) for reading in self.readings)

    @property
    def misread_s(self) -> list[float]:
        """The times of misread syllables. Other speech in the place of missing words is taken for
        an attempt at them, and gets as many of their syllables as there is time for."""
        times, step_s = [], SYLLABLE_S * self.evidence.stretch
        befores = [(-1, 0.0), *((word.number, word.end_s) for word in self.words)]
        afters = [*((w.number, w.start_s) for w in self.words), (len(self.prompt.words), np.inf)]
        for (before, start_s), (after, end_s) in zip(befores, afters, strict=True):
            missing = [ways[0] for ways in self.prompt.sounds[before + 1 : after]]
            heard = [span for span in self.other_speech if start_s <= span[0] < end_s]
            room = [time for a, b in heard for time in np.arange(a + step_s / 2, b, step_s)]
            times += room[: sum(phone in VOWELS for phones in missing for phone in phones)]
        return times

    @property
    def syllables_s(self) -> list[float]:
        """The middle of each syllable that was said, rightly or not."""
        vowels = [phone for phone in self.phones if phone.label in VOWELS]
        return sorted([(vowel.start_s + vowel.end_s) / 2 for vowel in vowels] + self.misread_s)

    @property
    def share_said(self) -> float:
        return len({word.number for word in self.words}) / len(self.prompt.words)

    @cached_property
    def misfit(self) -> float:
        """The mean logarithm of each phone's rank among all phones: 0 if each fits best."""
        ranks = [phone.rank for phone in self.phones]
        return float(np.log1p(ranks).mean()) if ranks else np.inf

    @cached_property
    def mismatch(self) -> float:
        """How unlike the prompt the speech is. Below 0 it is surely the prompt.

        Unclear speech fits its prompt badly, but it fits the same sounds in another order worse.
        So a poor fit is forgiven by the prompt's lead over such decoys. Phones that are
        squeezed to the least length count against it, since they were probably never said.
        """
        if self.misfit < DOUBTFUL_MISFIT or not self.phones:
            return self.misfit - DOUBTFUL_MISFIT
        decoys = [_decoy(self.prompt.sounds, seed).search(self.evidence) for seed in range(DECOYS)]
        lead = self.path.total - np.mean([path.total for path in decoys])
        squeezed = np.mean([phone.end_s - phone.start_s < SQUEEZED_S for phone in self.phones])
        return float(self.misfit + squeezed - lead / np.sqrt(len(self.phones)) / DECOY_SCALE)

    @property
    def is_wrong_text(self) -> bool:
        """A prompt of a word or two gives little evidence, so it needs a larger mismatch."""
        lacking = max(ENOUGH_PHONES - sum(len(ways[0]) for ways in self.prompt.sounds), 0)
        return self.mismatch > WRONG_MISMATCH + lacking / 4

    @property
    def is_whole_reading(self) -> bool:
        """Whether this is the prompt beyond much doubt, and nearly all of it."""
        return self.share_said >= MOST and self.mismatch < WRONG_MISMATCH / 2.5


def alignment_of(sample: Sample) -> Alignment | None:
    """A recording's alignment, made once for every set; None if it has no English prompt."""
    return sample.once(_align_sample)


def _align_sample(sample: Sample) -> Alignment | None:
    if not sample.prompt or not (prompt := Prompt.of(sample.prompt)).words:
        return None
    audio = sample.signals["audio"]
    return align(Spectra.measure(audio.samples, audio.rate), prompt)


def align(spectra: Spectra, prompt: Prompt) -> Alignment:
    """Never fails: speech that is far from the prompt is aligned all the same, and fits badly."""
    network = _network(prompt.sounds)
    path, evidence = search_adapted(network, spectra)
    fit, _ = network.fit(path, evidence.features)
    by_word, by_phone = network.segments(path)
    segments = runs(np.maximum(by_phone, -1))
    edges = np.array([0, *(end for _, end in segments)])
    labels = [network.phone_of[state] for state in path.state[edges[:-1]]]
    times = place_boundaries(spectra, evidence, path, edges, labels)
    time_s = dict(zip(edges.tolist(), times.tolist(), strict=True))
    words: list[Word] = []
    phones = []
    word_ends = dict(runs(by_word))
    for first, end in segments:
        if (number := int(path.word[first])) < 0:
            continue
        if first in word_ends:
            label = prompt.words[number]
            words.append(Word(label, time_s[first], time_s[word_ends[first]], number))
        label, rivals = network.phone_of[path.state[first]], path.rivals[first:end].sum(axis=0)
        rank, mean_fit = (
            int((rivals > rivals[PHONES.index(label)]).sum()),
            float(fit[first:end].mean()),
        )
        phones.append(Phone(label, time_s[first], time_s[end], len(words) - 1, mean_fit, rank))
    other = _other_speech(spectra, path, time_s)
    return Alignment(prompt, words, phones, other, spectra, evidence, path)


def _other_speech(spectra: Spectra, path: Path, time_s: dict[int, float]) -> list[Span]:
    """Sounds outside the words that have a vowel in them, as breaths and knocks do not."""
    is_sound = (path.word < 0) & (spectra.quietness_db < 0)
    is_vowel = is_sound & (path.rivals[:, : len(VOWELS)].max(axis=1) > -1)
    for first, end in runs(is_sound)[1:-1]:
        is_sound[first:end] |= end - first < CLOSURE_FRAMES and (path.word[first:end] < 0).all()
    return [
        (time_s.get(first, first * STEP_S), time_s.get(end, end * STEP_S))
        for first, end in runs(is_sound)
        if is_vowel[first:end].sum() >= VOWEL_FRAMES
    ]


@lru_cache(maxsize=32)
def _network(words: Words) -> PromptNetwork:
    return PromptNetwork.of_one_prompt(words)


def _decoy(words: Words, seed: int) -> PromptNetwork:
    """The prompt with its vowels shuffled among themselves, and its consonants likewise."""
    phones = np.array([phone for ways in words for phone in ways[0]])
    random = np.random.default_rng(seed)
    for kind in (np.isin(phones, VOWELS), ~np.isin(phones, VOWELS)):
        phones[kind] = random.permutation(phones[kind])
    shuffled = np.split(phones, np.cumsum([len(ways[0]) for ways in words])[:-1])
    return PromptNetwork.of_one_prompt([[tuple(w.tolist())] for w in shuffled[:: (-1) ** seed]])
