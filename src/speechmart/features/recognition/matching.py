"""How much of a prompt is in what a recogniser wrote."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechmart.features.aligned.pronunciation import pronounce, readings, split_prompt


class Match(NamedTuple):
    n_words: int  # of the prompt, as it is read aloud
    n_recognised: int
    letter_accuracy: float  # from 0 to 1


def _edit_distance(matches: Iterable[NDArray[np.bool_]], length: int, substitution: int) -> int:
    """From one sequence to another of this length, given which of those each item matches."""
    steps = np.arange(length + 1)
    costs = steps
    for is_same in matches:
        best = np.minimum(costs[1:] + 1, costs[:-1] + substitution * ~is_same)
        costs = np.minimum.accumulate(np.r_[costs[0] + 1, best] - steps) + steps  # insertions
    return int(costs[-1])


def _spoken_words(text: str, heard: Sequence[str] = ()) -> list[str]:
    """A text's plain words. A number that can be read in several ways is read as it was heard."""
    known, words = set(heard), []
    for word, _ in split_prompt(text):
        ways = [way for way in readings(word) if way] or [[]]
        words += max(ways, key=lambda way: sum(part in known for part in way) / max(len(way), 1))
    return words


def match_prompt(prompt: str, written: str, is_english: bool = True) -> Match:
    """Count the prompt's words that were written in order. In English a homophone counts too.

    >>> match_prompt("We ate 2 eggs.", "WE EIGHT TOO LEGS")[:2]
    (4, 3)
    """
    heard = _spoken_words(written)
    words = _spoken_words(prompt, heard)
    # Nobody can hear the difference between homophones, so they take the prompt's spelling.
    forms = {w: {w, *(pronounce(w) if is_english else ())} for w in {*words, *heard}}
    alike = {
        word: np.array([not forms[word].isdisjoint(forms[other]) for other in heard], bool)
        for word in set(words)
    }
    unmatched = _edit_distance((alike[word] for word in words), len(heard), substitution=2)
    for word, is_alike in sorted(alike.items()):
        for place in np.flatnonzero(is_alike):
            if heard[place] not in alike:
                heard[place] = word
    letters, found = "".join(words), np.array(list("".join(heard)), str)
    errors = _edit_distance((found == letter for letter in letters), len(found), substitution=1)
    accuracy = max(1 - errors / max(len(letters), 1), 0)
    return Match(len(words), (len(words) + len(heard) - unmatched) // 2, accuracy)
