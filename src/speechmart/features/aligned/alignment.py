"""Forced alignment: when each word and phone of a known prompt was said."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from speechmart.features.aligned.adaptation import search_adapted
from speechmart.features.aligned.boundaries import Floats, place_boundaries
from speechmart.features.aligned.cepstra import STEP_S, Mask, Spectra, runs
from speechmart.features.aligned.decoys import paced_lead, searched_lead
from speechmart.features.aligned.model import PHONES, VOWELS, Indices
from speechmart.features.aligned.network import Evidence, Path, PromptNetwork, Words
from speechmart.features.aligned.pronunciation import Prompt
from speechmart.features.aligned.voices import QUIETEST_DB, Timbre
from speechmart.features.base import Sample
from speechmart.readers.base import Span

VERSION = 4  # raise it when words, or the spans that follow from them, would change
CLOSURE_FRAMES, VOWEL_FRAMES = 15, 8
SHORTEST_TURN_S, LONG_TURN_S = 0.5, 0.9  # less than the first is a cough or an "um"
ALWAYS_LISTED_S = 1.25  # of other speech at the usual pace, even if it may be the speaker's own
SYLLABLE_S = 0.25
MOST = 0.75  # of a prompt's words make a reading of it
OTHER_VOICE = 38  # a contrast in timbre
STRAY_FRAMES = 20  # of a second voice in the words are worth another search
CLEAR_MISFIT, WRONG_MISMATCH, ENOUGH_PHONES = 0.9, 0.47, 8
# For the two leads over decoys and for slowness, from a logistic regression on right and swapped
# prompts.
CREDIT_WEIGHTS = (0.007, 0.33, 0.58)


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
        return Timbre.measure(self.spectra, self.evidence, self.path)

    def is_turn(self, spans: list[Span]) -> bool:
        """Whether other speech is enough of a turn, and surely no part of the reading.

        An unclear speaker's own attempts at the words may pass for other speech. So unless the
        words are clear, it has to be in another voice.
        """
        seconds = sum(end - start for start, end in spans)
        if seconds >= LONG_TURN_S and self.misfit < CLEAR_MISFIT:
            return True
        is_long = seconds >= SHORTEST_TURN_S
        return is_long and self.timbre.contrast(spans, self.word_spans) > OTHER_VOICE

    @property
    def second_voice(self) -> list[Span]:
        """The speech that may be someone else's, by what it says or by how it sounds."""
        spans = self.other_speech
        seconds = sum(end - start for start, end in spans)
        if self.is_turn(spans) or seconds >= ALWAYS_LISTED_S * self.evidence.stretch:
            return spans
        if (is_odd := self.odd_voice) is None:
            return []
        heard = [a + np.flatnonzero(self._is_speech[a:b] & is_odd[a:b]) for a, b in runs(is_odd)]
        return [(each[0] * STEP_S, (each[-1] + 1) * STEP_S) for each in heard if each.size]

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

        A poor fit is forgiven by the prompt's lead over decoys, and in a slow speaker.
        """
        if self.misfit < CLEAR_MISFIT or not self.phones:
            return self.misfit - CLEAR_MISFIT
        sounds = self.prompt.sounds
        searched = searched_lead(sounds, self.evidence, self.path) / np.sqrt(len(self.phones))
        own = self.path.word >= 0 if self.is_turn(self.other_speech) else self._is_speech
        reached = sounds * (len(self.readings) - 1) + sounds[: self.words[-1].number + 1]
        paced = paced_lead(reached, self.path.rivals[own])
        credits = searched, paced, np.log(self.evidence.stretch)
        return float(self.misfit - np.dot(CREDIT_WEIGHTS, credits))

    @property
    def _is_speech(self) -> Mask:
        return (self.path.word >= 0) | (self.spectra.level_db > QUIETEST_DB)

    @cached_property
    def odd_voice(self) -> Mask | None:
        """If the speech is in two voices, the frames of the one that is less like the prompt."""
        if (is_odd := self.timbre.odd_stretch()) is None:
            return None
        return min(is_odd, ~is_odd, key=self._lead_within)

    def _lead_within(self, frames: Mask) -> float:
        return paced_lead(self.prompt.sounds, self.path.rivals[frames & self._is_speech])

    @property
    def is_wrong_text(self) -> bool:
        """A prompt of a word or two gives little evidence, so it needs a larger mismatch."""
        lacking = max(ENOUGH_PHONES - sum(len(ways[0]) for ways in self.prompt.sounds), 0)
        return self.mismatch > WRONG_MISMATCH + lacking / 4

    @property
    def is_whole_reading(self) -> bool:
        """Whether this is the prompt beyond much doubt, and nearly all of it."""
        return self.share_said >= MOST and self.mismatch < 0


def alignment_of(sample: Sample) -> Alignment | None:
    """A recording's alignment, made once for every set; None if it has no English prompt."""
    return sample.once(_align_sample)


def _align_sample(sample: Sample) -> Alignment | None:
    if not sample.prompt or not (prompt := Prompt.of(sample.prompt)).words:
        return None
    audio = sample.signals["audio"]
    return align(Spectra.measure(audio.samples, audio.rate), prompt)


def align(spectra: Spectra, prompt: Prompt) -> Alignment:
    """Never fails: speech that is far from the prompt is aligned all the same, and fits badly.

    An unclear reading can spread over a second voice's words. If it has, and the first voice says
    the whole prompt on its own, the second is kept out of the words.
    """
    found = _align(spectra, prompt)
    if found.odd_voice is None or (found.path.word[found.odd_voice] >= 0).sum() < STRAY_FRAMES:
        return found
    alone = _align(spectra, prompt, found.odd_voice)
    is_enough = alone.share_said >= found.share_said and not alone.is_wrong_text
    return alone if is_enough and alone.mismatch < max(found.mismatch, 0) else found


def _align(spectra: Spectra, prompt: Prompt, is_other: Mask | None = None) -> Alignment:
    network = _network(prompt.sounds)
    path, evidence = search_adapted(network, spectra, spectra.quietness_db, is_other)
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
    other = _other_speech(spectra, path, edges, times)
    return Alignment(prompt, words, phones, other, spectra, evidence, path)


def _other_speech(spectra: Spectra, path: Path, edges: Indices, times_s: Floats) -> list[Span]:
    """Sounds outside the words that have a vowel in them, as breaths and knocks do not."""
    is_sound = (path.word < 0) & (spectra.quietness_db < 0)
    is_vowel = is_sound & (path.rivals[:, : len(VOWELS)].max(axis=1) > -1)
    for first, end in runs(is_sound)[1:-1]:
        is_sound[first:end] |= end - first < CLOSURE_FRAMES and (path.word[first:end] < 0).all()
    spoken = [run for run in runs(is_sound) if is_vowel[slice(*run)].sum() >= VOWEL_FRAMES]
    # The words' edges have moved, and what lies between them must not overlap them.
    return [(start, end) for start, end in np.interp(spoken, edges, times_s).round(3).tolist()]


@lru_cache(maxsize=32)
def _network(words: Words) -> PromptNetwork:
    return PromptNetwork.of_one_prompt(words)
