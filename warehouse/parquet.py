"""How results are laid out in a Parquet file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
NULLABLE = ("value", "null_reason")  # a column that may be NULL takes longer to write
# These hold long runs of one word. Starting a compressor for each page would save nothing.
UNCOMPRESSED = ("feature_set", "null_reason")
CACHED_VECTORS = 16  # few enough to stay in the processor's cache


def _positions(count: int) -> NDArray[np.unsignedinteger]:
    """0 to `count` - 1 in the narrowest type, since Arrow is quickest with single bytes."""
    return np.arange(count, dtype=np.min_scalar_type(count))


def _repeated(positions: NDArray[Any] | pa.Array, words: Sequence[str]) -> pa.DictionaryArray:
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
    values = _by_feature([result.values for result in results.values()], np.array(order))
    reasons = _reasons(results.values())
    codes = np.zeros(values.shape, np.min_scalar_type(len(reasons)))
    rows = np.argsort(order)
    for column, result in enumerate(results.values()):
        if count := len(result.reasons):
            given = np.fromiter(map(reasons.get, result.reasons.values()), codes.dtype, count)
            codes[rows[np.fromiter(result.reasons, int, count)], column] = given
    step = min(len(order), max(1, ROW_GROUP_ROWS // len(results)))
    feature_at = np.repeat(_positions(step), len(results))
    key_at = np.tile(_positions(len(results)), step)
    zeros = np.zeros(key_at.size, np.uint8)
    for start in range(0, len(order), step):
        part = slice(start, start + step)
        numbers = values[part].ravel()
        is_finite, count = np.isfinite(numbers), len(numbers)
        columns = {
            "content_key": _repeated(key_at[:count], list(results)),
            "feature_set": _repeated(zeros[:count], [feature_set]),
            "feature": _repeated(feature_at[:count], [features[n] for n in order[part]]),
            "value": _where(numbers, is_finite),
            "null_reason": _repeated(_where(codes[part].ravel(), ~is_finite), list(reasons)),
        }
        schema = [pa.field(name, each.type, name in NULLABLE) for name, each in columns.items()]
        yield pa.table(columns, pa.schema(schema))


def _by_feature(vectors: Sequence[Any], order: NDArray[np.intp]) -> NDArray[np.float64]:
    """A column for each vector, with its values in this order. Only one large array is made."""
    matrix = np.empty((len(order), len(vectors)))
    for start in range(0, len(vectors), CACHED_VECTORS):
        part = slice(start, start + CACHED_VECTORS)
        matrix[:, part] = np.take(vectors[part], order, axis=1).T
    return matrix


def _reasons(results: Iterable[Result]) -> dict[str, int]:
    """A number for each reason. That of a NULL with no reason of its own is 0."""
    texts = {"undefined": None}
    for result in results:
        texts |= dict.fromkeys(result.reasons.values())
    return {text: number for number, text in enumerate(texts)}


def keyed_rows(results: Mapping[str, Result]) -> dict[str, pa.Table]:
    """Each table of rows that the results hold, with their content keys."""
    parts: dict[str, dict[str, pa.Table]] = defaultdict(dict)
    for key, result in results.items():
        for view, rows in result.rows.items():
            if len(rows):
                parts[view][key] = rows
    return {view: _with_keys(tables) for view, tables in parts.items()}


def _with_keys(tables: Mapping[str, pa.Table]) -> pa.Table:
    owners = np.repeat(np.arange(len(tables)), list(map(len, tables.values())))
    rows = pa.concat_tables(tables.values(), promote_options="permissive")
    return rows.add_column(0, "content_key", pa.array(list(tables)).take(owners))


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
            compression={name: "none" if name in UNCOMPRESSED else "zstd" for name in schema.names},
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
