"""What every reader of a recording's files provides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from speechmart.problems import Problem, first_few

if TYPE_CHECKING:
    import pyarrow as pa

Options = Mapping[str, Any]  # plain JSON values, because they are hashed and sent to workers
Span = tuple[float, float]  # start and end of a phrase, in seconds
Whole = TypeVar("Whole")
Signal = TypeVar("Signal")


def describe_spans(spans: Sequence[Span], offset_s: float = 0) -> str:
    """Spans as a message gives them, such as `0.0-4.1 s, 6.9-8.0 s`."""
    return first_few([f"{offset_s + start:.1f}-{offset_s + end:.1f} s" for start, end in spans])


@dataclass(frozen=True)
class Reading(Generic[Signal]):
    """One recording's signal, with what was learnt on reading it."""

    signal: Signal
    facts: dict[str, float | int | str | None] = field(default_factory=dict)  # for `recordings`
    problems: list[Problem] = field(default_factory=list)
    rows: "pa.Table | None" = None  # samples to keep for SQL, such as trajectories


@dataclass(frozen=True)
class Reader(Generic[Whole, Signal]):
    """Reads one modality. Both functions raise `InputError` for a file that cannot be used.

    `decode` takes a file's name and bytes, and runs once a file. `select` runs once a recording,
    on the whole of it or on one phrase. Results are stored under the file's content, so they may
    depend on the name's suffix, but messages must not repeat the name.
    """

    version: int  # raise it when the same bytes would give another result
    libraries: tuple[str, ...]
    max_bytes: int  # a larger file is refused before it is opened
    decode: Callable[[str, bytes, Options], Whole]
    select: Callable[[Whole, Span | None, Options], Reading[Signal]]
