"""How results are laid out in a Parquet file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from speechmart.features.results import Result
from speechmart.warehouse.layout import replacing

# Few row groups keep footers short. The page index then finds one feature inside a group, and
# Bloom filters find the files that have a recording or a feature.
ROW_GROUP_ROWS, PAGE_ROWS = 500_000, 16_000


def _repeated(positions: NDArray[np.int32] | pa.Array, words: Sequence[str]) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(positions, pa.array(words, pa.string()), safe=False)


def _where(values: NDArray[Any], is_valid: NDArray[np.bool_]) -> pa.Array:
    """The values, or NULL. Packing the bits here is many times quicker than Arrow's `mask`."""
    buffers = [pa.py_buffer(np.packbits(is_valid, bitorder="little")), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, buffers)


def value_rows(
    feature_set: str, features: Sequence[str], results: Mapping[str, Result]
) -> Iterator[pa.Table]:
    """Long rows sorted by feature then key, in row groups of whole features."""
    order = sorted(range(len(features)), key=features.__getitem__)
    values = np.array([result.values for result in results.values()], np.float64).T
    codes, reasons = np.zeros(values.shape, np.int32), {"undefined": 0}
    for column, result in enumerate(results.values()):
        if result.reasons:
            given = [reasons.setdefault(text, len(reasons)) for text in result.reasons.values()]
            codes[list(result.reasons), column] = given
    step = min(len(order), max(1, ROW_GROUP_ROWS // len(results)))
    feature_at, key_at = np.indices((step, len(results)), np.int32).reshape(2, -1)
    zeros = np.zeros_like(key_at)
    for start in range(0, len(order), step):
        chosen = order[start : start + step]
        numbers = values[chosen].ravel()
        is_finite, count = np.isfinite(numbers), len(numbers)
        why = _where(codes[chosen].ravel(), ~is_finite)
        columns = {
            "content_key": _repeated(key_at[:count], list(results)),
            "feature_set": _repeated(zeros[:count], [feature_set]),
            "feature": _repeated(feature_at[:count], [features[position] for position in chosen]),
            "value": _where(numbers, is_finite),
            "null_reason": _repeated(why, list(reasons)),
        }
        yield pa.table(columns)


def keyed_rows(results: Mapping[str, Result]) -> dict[str, pa.Table]:
    """Each table of rows that the results hold, with their content keys."""
    parts = defaultdict(list)
    for key, result in results.items():
        for view, rows in result.rows.items():
            if len(rows):
                parts[view].append(rows.add_column(0, "content_key", pa.repeat(key, len(rows))))
    return {
        view: pa.concat_tables(rows, promote_options="permissive") for view, rows in parts.items()
    }


def write_parquet(path: Path, groups: list[pa.Table], key_count: int, footer: str) -> None:
    schema = groups[0].schema
    numbers = [field.name for field in schema if pa.types.is_floating(field.type)]
    texts = [name for name in schema.names if name not in numbers]
    distinct = {"content_key": key_count, "feature": max(1, len(groups[0]) // key_count)}
    filters = {name: {"ndv": n, "fpp": 0.001} for name, n in distinct.items() if name in texts}
    with (
        replacing(path) as partial,
        pq.ParquetWriter(
            partial,
            schema,
            compression="zstd",
            use_dictionary=texts,
            use_byte_stream_split=numbers,
            write_statistics=texts,
            write_page_index=True,
            max_rows_per_page=PAGE_ROWS,
            write_batch_size=PAGE_ROWS,
            bloom_filter_options=filters,
            store_schema=False,
        ) as writer,
    ):
        for group in groups:
            writer.write_table(group, row_group_size=ROW_GROUP_ROWS)
        writer.add_key_value_metadata({"speechmart": footer})
