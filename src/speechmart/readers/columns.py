"""Arrow tables from NumPy's arrays, for the rows that a worker sends back.

`pa.array` imports pandas, which would add half again to the time that a worker takes to start.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def arrow_table(**columns: NDArray[Any]) -> pa.Table:
    """A table of these one-dimensional arrays of numbers or text. It has no NULLs."""
    return pa.Table.from_arrays(list(map(_column, columns.values())), list(columns))


def _column(values: NDArray[Any]) -> pa.Array:
    if values.dtype.kind == "U":
        texts = [text.encode() for text in values.tolist()]
        ends = np.cumsum([0, *map(len, texts)], dtype=np.int32)
        kind, parts = pa.string(), [ends, b"".join(texts)]
    else:
        kind, parts = pa.from_numpy_dtype(values.dtype), [np.ascontiguousarray(values)]
    return pa.Array.from_buffers(kind, values.size, [None, *map(pa.py_buffer, parts)])
