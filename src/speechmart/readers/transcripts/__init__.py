"""Transcripts in many formats, reduced to the participant's utterances."""

from speechmart.readers.base import Reader
from speechmart.readers.transcripts.formats import MAX_BYTES, decode
from speechmart.readers.transcripts.transcript import Transcript, select

__all__ = ["READER", "Transcript"]

READER = Reader(
    version=2, libraries=("rustling",), max_bytes=MAX_BYTES, decode=decode, select=select
)
