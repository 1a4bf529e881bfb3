"""The network of states for reading prompts, with room for pauses, repeats and other speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from speechmart.features.aligned.model import (
    ALONE,
    FIRST,
    INSIDE,
    LAST,
    NOISES,
    PHONES,
    SILENCE,
    STATES,
    Frames,
    Indices,
    acoustic_model,
)
from speechmart.features.aligned.pronunciation import Phones
from speechmart.features.aligned.search import Network, best_path

Words = Sequence[Sequence[Phones]]  # the ways to say each word

# The last columns of the score matrix, which also stand for a word's number between words:
# silence, other speech between the words, and other speech outside the reading.
PAUSE, ASIDE, OTHER = -1, -2, -3
ASIDE_EXTRA = 1.0  # for each frame, or the first word would be sought in the examiner's speech
PAUSE_FRAMES, OTHER_FRAMES = 4, 25  # the least that each lasts
# Costs and scores are natural logarithms of likelihoods.
PAUSE_COST, OTHER_COST, SKIP_COST, REPEAT_COST, REPEATED_PHONE_COST = 10, 30, 70, 50, 15
LONGEST_REPEAT, MOST_SKIPS_CHARGED, PASSAGE_WORDS = 4, 8, 20  # in words
WORST_FRAME = 15  # no frame counts for more against a state, since it may be a click or a creak
LEVEL_WEIGHT, LEVEL_RANGE_DB = 4, 8  # how a frame's level counts for or against a pause
BLOCK = 400  # frames scored at once, which bounds the memory


@dataclass(frozen=True)
class Evidence:
    """A recording as the search sees it."""

    features: Frames
    quietness_db: Frames  # how far each frame is under the level of silence
    # How much worse than the best state of any phone a frame of other speech scores.
    allowance: Frames
    stretch: float = 1.0  # slow speech has more frames, so each counts for less
    warp: float = 1.0  # above 1 for a vocal tract that is shorter than the model's


@dataclass(frozen=True)
class Path:
    """What each frame was taken for."""

    state: Indices
    word: Indices  # its number, or PAUSE, ASIDE or OTHER
    total: float
    best: Frames  # the log likelihood of the best state of any phone, out of context
    rivals: Frames  # that of each of PHONES, less the best
    between: Frames  # the score of a pause or of other speech, whichever is higher


def _repeat_cost(words: Words) -> float:
    """It grows with what is repeated, or a repeat would serve to explain any stray sound."""
    return REPEAT_COST + REPEATED_PHONE_COST * sum(len(ways[0]) for ways in words)


class PromptNetwork(Network):
    """Remembers the word and the phone of each state."""

    def __init__(self) -> None:
        super().__init__()
        plain = acoustic_model().plain_senones([*PHONES, *NOISES]).ravel()
        self.column_of = {senone: n for n, senone in enumerate(plain.tolist())}
        self.word_of: list[int] = []
        self.phone_of: list[str] = []

    @classmethod
    def of_one_prompt(cls, words: Words) -> "PromptNetwork":
        """One reading, which may start late or stop early, with anything before and after it."""
        network = cls()
        before, after = network.gap(PAUSE, 1), network.gap(PAUSE, 1)
        lead, tail = network.other_speech(before, OTHER), network.other_speech(after, OTHER)
        said, pauses = network.prompt(words, before, after)
        network.link([lead], said[0], OTHER_COST)
        network.link(said[-1], [tail], 2 * OTHER_COST)
        network.link([after], said[0], _repeat_cost(words))
        network.starts = {before: 0, lead: OTHER_COST}
        network.ends = {before: 1e6, after: 0, tail: 0}  # the first, if no word fits in the time
        for skipped in range(len(words)):
            cost = SKIP_COST * min(skipped, MOST_SKIPS_CHARGED)
            network.starts |= dict.fromkeys(said[skipped], cost)
            network.ends |= dict.fromkeys([*said[-1 - skipped], pauses[-1 - skipped]], cost)
        for pause in pauses[:-1]:
            network.ends[network.other_speech(pause, ASIDE)] = network.ends[pause]
        return network

    def gap(self, kind: int, frames: int) -> int:
        self.word_of += [kind] * frames
        self.phone_of += [SILENCE] * frames
        return self.chain([(kind, kind)] * frames)

    def other_speech(self, pause: int, kind: int) -> int:
        """Adds speech that is not the prompt's, between two stretches of `pause`."""
        other = self.gap(kind, OTHER_FRAMES)
        self.link([pause], [other], OTHER_COST)
        self.link([other], [pause])
        return other

    def prompt(
        self, words: Words, before: int, after: int, first: int = 0
    ) -> tuple[list[list[int]], list[int]]:
        """Adds words between two chains, numbered from `first`. Any may be skipped or repeated.

        Returns each word's chains, and the pause after each word.
        """
        edges = [(SILENCE,), *(ways[0] for ways in words), (SILENCE,)]
        said = [
            [self._word(first + n, way, edges[n][-1], edges[n + 2][0]) for way in ways]
            for n, ways in enumerate(words)
        ]
        pauses = [self.gap(PAUSE, PAUSE_FRAMES) for _ in words]
        following = [*said[1:], [after]]
        for n, pause in enumerate(pauses):
            self.link([before], said[n], SKIP_COST * min(n, MOST_SKIPS_CHARGED))
            self.link(said[n], [pause], PAUSE_COST)
            self.link([*said[n], pause], following[n])
            if n + 1 < len(words):
                self.link([*said[n], pause], [*following[n + 1], pauses[n + 1]], SKIP_COST)
            if len(words) > PASSAGE_WORDS:  # a reader may lose a whole line
                self.link([pause], pauses[n + 2 : n + 1 + MOST_SKIPS_CHARGED], SKIP_COST + 10)
            for back in range(max(n + 1 - LONGEST_REPEAT, 0), n + 1):
                self.link([pause], said[back], _repeat_cost(words[back : n + 1]))
        return said, pauses

    def _word(self, number: int, phones: Phones, before: str, after: str) -> int:
        """At its edges, a word may run on from its neighbours or stand between pauses."""
        joined, apart = self._columns(phones, before, after), self._columns(phones)
        self.word_of += [number] * len(joined)
        self.phone_of += [phone for phone in phones for _ in range(STATES)]
        return self.chain(list(zip(joined, apart, strict=True)))

    def _columns(self, phones: Phones, before: str = SILENCE, after: str = SILENCE) -> list[int]:
        padded = (before, *phones, after)
        places = [ALONE] if len(phones) == 1 else [FIRST, *[INSIDE] * (len(phones) - 2), LAST]
        return [
            self.column_of.setdefault(senone, len(self.column_of))
            for n, place in enumerate(places)
            for senone in acoustic_model().senones(phones[n], padded[n], padded[n + 2], place)
        ]

    def search(self, evidence: Evidence) -> Path:
        model, senones = acoustic_model(), np.array(list(self.column_of))
        count, kinds = len(evidence.features), len(PHONES) + len(NOISES)
        best, between = np.empty((2, count), np.float32)
        rivals = np.empty((count, len(PHONES)), np.float32)

        def blocks() -> Iterator[Frames]:
            for start in range(0, count, BLOCK):
                block = slice(start, start + BLOCK)
                scores = model.score(evidence.features[block], senones)
                plain = scores[: STATES * kinds].reshape(kinds, STATES, -1).max(axis=1)
                best[block] = plain.max(axis=0)
                speech, noises = np.split(plain - best[block], [len(PHONES)])
                rivals[block] = speech.T
                quiet = np.clip(evidence.quietness_db[block] / LEVEL_RANGE_DB, -1, 1)
                pause = np.maximum(noises.max(axis=0), -WORST_FRAME) + LEVEL_WEIGHT * quiet
                other = speech.max(axis=0) - evidence.allowance[block]
                aside = other - ASIDE_EXTRA
                pause = np.where(quiet > -1, pause, np.minimum(pause, aside))
                between[block] = np.maximum(pause, aside)
                words = np.maximum(scores - best[block], -WORST_FRAME)
                yield np.vstack([words, other, aside, pause]).T / evidence.stretch

        state, total = best_path(self, blocks())
        return Path(state, np.array(self.word_of)[state], total, best, rivals, between)

    def fit(self, path: Path, features: Frames) -> tuple[Frames, Indices]:
        """For each frame of a word, its log likelihood less the best phone's, and its senone."""
        frames = np.flatnonzero(path.word >= 0)
        both = np.array(list(self.column_of))[np.array(self.columns)[path.state[frames]].T]
        scores = acoustic_model().expected(np.tile(features[frames], (2, 1)), both.ravel())[0]
        scores = scores.reshape(2, -1)
        fit, senones = np.zeros(len(features), np.float32), np.full(len(features), -1)
        fit[frames] = np.maximum(scores.max(axis=0) - path.best[frames], -WORST_FRAME)
        senones[frames] = np.where(scores[0] >= scores[1], *both)
        return fit, senones

    def segments(self, path: Path) -> tuple[Indices, Indices]:
        """Two labels for each frame, which change with each new word and each new phone."""
        firsts = np.array(self.firsts)
        chain = np.searchsorted(firsts, path.state, "right") - 1
        phone = firsts[chain] + (path.state - firsts[chain]) // STATES * STATES
        return np.where(path.word < 0, path.word, chain), np.where(path.word < 0, path.word, phone)
