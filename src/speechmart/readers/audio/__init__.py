"""Audio files: one channel, at one rate, in 16 bits, for every extractor."""

from speechmart.readers.audio.decoding import decode
from speechmart.readers.audio.selection import Audio, select
from speechmart.readers.audio.source import MAX_BYTES
from speechmart.readers.base import Reader

READER = Reader(
    version=2, libraries=("av", "soxr"), max_bytes=MAX_BYTES, decode=decode, select=select
)

__all__ = ["MAX_BYTES", "READER", "Audio"]
