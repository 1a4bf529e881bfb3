"""Weighs a prompt against decoys, which have the same sounds in another order.

Unclear speech fits its prompt badly, but it fits a decoy worse. Another text fits both alike.
"""

import numpy as np

from speechmart.features.aligned.model import PHONES, VOWELS, Frames, Indices
from speechmart.features.aligned.network import Evidence, Path, PromptNetwork, Words

SEARCHED_DECOYS, PACED_DECOYS = 4, 32
STEPS_PER_PHONE = 2
TEMPERATURE, LEAST_PROBABILITY = 2.5, 0.003  # so that a phone gets credit for its near misses


def searched_lead(words: Words, evidence: Evidence, path: Path) -> float:
    """The prompt's lead in log likelihood, when each decoy may pause, skip and repeat as it did."""
    ends = np.cumsum([len(ways[0]) for ways in words])[:-1]
    totals = []
    for order in _orders(words, SEARCHED_DECOYS)[1:]:
        decoy = [[tuple(PHONES[phone] for phone in word)] for word in np.split(order, ends)]
        totals.append(PromptNetwork.of_one_prompt(decoy).search(evidence).total)
    return path.total - float(np.mean(totals))


def paced_lead(words: Words, rivals: Frames) -> float:
    """The prompt's lead when it has to cover all of these frames, once and at a fairly even pace.

    A free search can pick out whatever suits a wrong prompt, and this one cannot.
    """
    from scipy.special import softmax

    orders = _orders(words, PACED_DECOYS)
    steps = STEPS_PER_PHONE * orders.shape[1]
    running = np.pad(softmax(rivals / TEMPERATURE, axis=1), ((1, 0), (0, 0))).cumsum(0, float)
    times, frames = np.linspace(0, len(rivals), steps + 1), np.arange(len(running))
    pooled = np.diff([np.interp(times, frames, phone) for phone in running.T]).T
    chances = pooled * steps / len(rivals) + LEAST_PROBABILITY
    totals = np.full((len(orders), orders.shape[1] + 1), -np.inf)
    totals[:, 0] = 0
    for scores in np.log(chances / chances.mean(axis=0)):  # an accent favours some phones
        totals[:, 1:] = np.logaddexp(totals[:, 1:], totals[:, :-1]) + scores[orders]
        totals[:, 0] = -np.inf
    lead = (totals[0, -1] - totals[1:, -1].mean()) / STEPS_PER_PHONE
    return float(lead / np.sqrt(orders.shape[1]))


def _orders(words: Words, decoys: int) -> Indices:
    """The prompt's phones in the first row, and a decoy's in each other. Vowels are shuffled among
    themselves and consonants likewise, and every second decoy runs backwards."""
    phones = np.array([PHONES.index(phone) for ways in words for phone in ways[0]])
    orders, random = np.tile(phones, (decoys + 1, 1)), np.random.default_rng(0)
    for kind in (phones < len(VOWELS), phones >= len(VOWELS)):
        orders[1:, kind] = random.permuted(orders[1:, kind], axis=1)
    orders[1::2] = orders[1::2, ::-1]
    return orders
