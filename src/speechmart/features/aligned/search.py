"""The most likely path through a network of states, by the Viterbi algorithm with no pruning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from speechmart.features.aligned.model import Frames, Indices

IMPOSSIBLE = -1e30


@dataclass
class Network:
    """Chains of states. A path passes through every state of a chain, in order, and then follows
    a link to another chain. Costs are negative log probabilities."""

    # A state scores the better of two columns of the score matrix.
    columns: list[tuple[int, int]] = field(default_factory=list)
    firsts: list[int] = field(default_factory=list)  # each chain's first state
    links: list[dict[int, float]] = field(default_factory=list)  # into each chain, with costs
    starts: dict[int, float] = field(default_factory=dict)
    ends: dict[int, float] = field(default_factory=dict)

    def chain(self, columns: Sequence[tuple[int, int]]) -> int:
        self.firsts.append(len(self.columns))
        self.columns += columns
        self.links.append({})
        return len(self.firsts) - 1

    def link(self, sources: Iterable[int], targets: Sequence[int], cost: float = 0) -> None:
        for source in sources:
            for target in targets:
                self.links[target][source] = min(cost, self.links[target].get(source, np.inf))


def best_path(network: Network, blocks: Iterable[Frames]) -> tuple[Indices, float]:
    """The state at each frame, and the total score. `blocks` are the score matrix, in order."""
    firsts = np.array(network.firsts)
    lasts = np.append(firsts[1:], len(network.columns)) - 1
    sources = np.zeros((max(map(len, network.links)), firsts.size), np.intp)
    costs = np.full(sources.shape, -IMPOSSIBLE)
    for target, links in enumerate(network.links):
        sources[: len(links), target] = lasts[list(links)]
        costs[: len(links), target] = list(links.values())
    one, other = np.array(network.columns).T

    totals, arriving = np.full((2, one.size), IMPOSSIBLE)
    opening = [-network.starts.get(chain, -IMPOSSIBLE) for chain in range(firsts.size)]
    history = []  # for each block: which states were newly entered, and by which links
    for block in blocks:
        scores = np.maximum(block[:, one], block[:, other], order="C")
        moved = np.empty(scores.shape, bool)
        exits = np.empty((len(block), *sources.shape))
        for score, has_moved, offers in zip(scores, moved, exits, strict=True):
            np.subtract(totals[sources], costs, out=offers)
            arriving[1:] = totals[:-1]
            arriving[firsts] = opening or offers.max(axis=0)
            opening = []  # only the first frame has one
            np.greater(arriving, totals, out=has_moved)
            np.maximum(arriving, totals, out=totals)
            totals += score
        chosen = exits.argmax(axis=1).astype(np.min_scalar_type(len(sources)))
        history.append((np.packbits(moved, axis=1), chosen))

    ends = lasts[list(network.ends)]
    finals = totals[ends] - list(network.ends.values())
    state = int(ends[finals.argmax()])
    chain_at = {first: chain for chain, first in enumerate(network.firsts)}
    path = []
    for packed, chosen in reversed(history):
        moved = np.unpackbits(packed, axis=1)
        for frame in range(len(moved) - 1, -1, -1):
            path.append(state)
            if moved[frame, state]:
                chain = chain_at.get(state)
                state = state - 1 if chain is None else int(sources[chosen[frame, chain], chain])
    return np.array(path[::-1], np.intp), float(finals.max())
