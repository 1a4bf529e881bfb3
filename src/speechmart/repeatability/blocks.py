"""Features are analysed in blocks, two at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

THREADS = 2  # with more, they would mostly wait for Python's own lock
MIN_FEATURES = 256

Values = NDArray[np.floating[Any]]  # in single precision where that loses nothing
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Features(NamedTuple):
    """Some features of one set."""

    feature_set: str
    names: list[str]
    values: Values  # a row for each recording, with NaN for missing


# Gives every feature that some recordings have.
Reader = Callable[[Sequence[str]], Iterable[tuple[str, list[str], Values]]]


def in_blocks(read: Reader, recording_ids: Sequence[str], cells: int) -> Iterator[Features]:
    """The recordings' features, in blocks of about `cells` values."""
    width = max(MIN_FEATURES, cells // max(1, len(recording_ids)))
    for feature_set, names, values in read(recording_ids):
        for start in range(0, len(names), width):
            part = slice(start, start + width)
            yield Features(feature_set, names[part], values[:, part])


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
