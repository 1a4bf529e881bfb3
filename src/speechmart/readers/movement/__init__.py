"""Articulograph files: tongue and lip positions over time."""

from typing import TYPE_CHECKING

from speechmart.readers.base import Options, Reader, Reading, Span
from speechmart.readers.movement.track import MAX_BYTES

if TYPE_CHECKING:
    from speechmart.readers.movement.clean import CleanFile
    from speechmart.readers.movement.signal import Movement


def _decode(name: str, data: bytes, options: Options) -> "CleanFile":
    from speechmart.readers.movement.clean import clean
    from speechmart.readers.movement.formats import read_track
    from speechmart.settings.movement import MovementOptions

    settings = MovementOptions(**options)
    return clean(read_track(name, data, settings.rate_hz), settings)


def _select(whole: "CleanFile", span: Span | None, options: Options) -> "Reading[Movement]":
    from speechmart.readers.movement.phrase import select

    return select(whole, span)


READER = Reader(
    version=2, libraries=("numpy", "scipy"), max_bytes=MAX_BYTES, decode=_decode, select=_select
)
