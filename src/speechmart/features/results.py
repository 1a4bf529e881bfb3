"""What extraction hands to storage."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from numpy.typing import NDArray

from speechmart.problems import Severity

if TYPE_CHECKING:
    import pyarrow as pa


class Note(TypedDict, total=False):
    """The part of a result that is not rows. It is stored as JSON."""

    facts: dict[str, float | int | str | None]
    problems: list[tuple[Severity, str, str]]  # with the code and message
    is_unusable: bool  # a reading that gave no signal
    can_retry: bool  # the fault may lie outside the file


@dataclass
class Result:
    """One reading of a file, or one feature set's values for a recording."""

    note: Note
    values: NDArray[np.floating] | None = None
    reasons: dict[int, str] = field(default_factory=dict)
    rows: dict[str, "pa.Table"] = field(default_factory=dict)  # by the view that shows them

    def narrowed(self) -> "Result":
        """With its values in single precision if that changes none, as for openSMILE's."""
        return self if self.values is None else replace(self, values=single_if_exact(self.values))


def single_if_exact(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """The values in single precision if that changes none of them, and otherwise as they are."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    return single if np.array_equal(single, values, equal_nan=True) else values
