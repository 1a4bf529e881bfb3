"""How an analysis gets its values: in blocks of features, two at a time, unless it is kept."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

THREADS = 2  # with more, they would mostly wait for Python's own lock
MIN_FEATURES = 256

Values = NDArray[np.floating[Any]]  # in single precision where that loses nothing
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Features(NamedTuple):
    """A block of features."""

    sets: list[str]  # each one's feature set
    names: list[str]
    values: Values  # a row for each recording, with NaN for missing


# Gives every feature that some recordings have.
Reader = Callable[[Sequence[str]], Iterable[tuple[str, list[str], Values]]]


class Kept:
    """The results of an earlier run, by all that they were made from. This one keeps nothing."""

    def key(self, recording_ids: Sequence[str], question: object) -> str:
        """Names the answer to `question` from these recordings' values."""
        return ""

    def load(self, key: str) -> dict[str, pd.DataFrame] | None:
        return None

    def save(self, key: str, tables: dict[str, pd.DataFrame]) -> None:
        pass


NOTHING_KEPT = Kept()


def in_blocks(read: Reader, recording_ids: Sequence[str], cells: int) -> Iterator[Features]:
    """The recordings' features, in blocks of up to about `cells` values. Small sets share one."""
    width = max(MIN_FEATURES, cells // max(1, len(recording_ids)))
    waiting: list[Features] = []
    for feature_set, names, values in read(recording_ids):
        for start in range(0, len(names), width):
            part = names[start : start + width]
            together = sum(len(each.names) for each in waiting) + len(part)
            if waiting and together * len(recording_ids) > 1.25 * cells:
                yield _joined(waiting)
                waiting = []
            waiting.append(
                Features([feature_set] * len(part), part, values[:, start : start + width])
            )
    if waiting:
        yield _joined(waiting)


def _joined(parts: list[Features]) -> Features:
    sets, names, values = zip(*parts, strict=True)
    return Features([*chain(*sets)], [*chain(*names)], np.hstack(values)) if parts[1:] else parts[0]


def in_threads(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Like `map`. It takes only a few items ahead, so that memory stays level."""
    waiting: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > THREADS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
