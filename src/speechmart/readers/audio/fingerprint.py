"""Marks by which one take is known again after it is trimmed, scaled or re-encoded.

A landmark is a moment at which the spectrum changes fastest, with a hash of how its fine detail
changes around that moment. A codec flips a few of the 64 bits. Another take of the same words by
the same voice shares only the coarse shape, which is left out, so about half of its bits differ.
"""

import hashlib
from functools import cache

import numpy as np
import pyarrow as pa
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speechmart.readers.columns import arrow_table
from speechmart.readers.spectra import hann

RATE, WIDTH, HOP = 4000, 256, 32
BINS = slice(8, 108)  # 125 to 1,700 Hz, which every codec keeps
CHANGE = 4  # frames over which the change is taken
AROUND = np.arange(-8, 9, 2)  # the frames that a hash covers


def landmarks(samples: NDArray[np.int16], rate: int) -> pa.Table | None:
    """The rows of `audio_landmarks`: each landmark's time in milliseconds, and its hash."""
    low = soxr.resample(samples.astype(np.float32), rate, RATE, "LQ")
    if low.size < WIDTH + HOP * (CHANGE + 4):
        return None
    frames = sliding_window_view(low, WIDTH)[::HOP]
    blocks = np.array_split(frames, -(-len(frames) // 4096))
    heights = np.concatenate(
        [np.abs(np.fft.rfft(block * hann(WIDTH))[:, BINS]) for block in blocks]
    )
    change = heights[CHANGE:] - heights[:-CHANGE]
    margin = AROUND[-1] + 1
    detail = np.zeros((len(change) + 2 * margin, change.shape[1] - 4), np.float32)
    detail[margin:-margin] = 2 * change[:, 2:-2] - change[:, :-4] - change[:, 4:]
    speed = np.einsum("ij,ij->i", detail, detail)
    before, here, after = (speed[margin + k : len(speed) - margin - 2 + k] for k in range(3))
    level = np.einsum("ij,ij->i", heights, heights)
    is_audible = level[1 + CHANGE // 2 : -1 - CHANGE // 2] > level.max() / 1000
    peaks = np.flatnonzero((here > before) & (here >= after) & is_audible)
    before, here, after = before[peaks], here[peaks], after[peaks]
    exact = margin + 1 + peaks + 0.5 * (after - before) / (2 * here - before - after)

    detail /= np.sqrt(speed + 1e-9)[:, None]
    rows, share = np.divmod(exact, 1)
    rows, share = rows.astype(int)[:, None] + AROUND, share[:, None, None].astype(np.float32)
    patches = (1 - share) * detail[rows] + share * detail[rows + 1]
    size = AROUND.size * detail.shape[1]
    bits = patches.reshape(-1, size) @ _directions(size) > 0
    times_ms = 1000 * ((exact - margin + CHANGE / 2) * HOP + WIDTH / 2) / RATE
    hashes = np.packbits(bits, axis=1).view("<u8").ravel()
    return arrow_table(time_ms=np.rint(times_ms).astype(np.int32), hash=hashes)


@cache
def _directions(size: int) -> NDArray[np.float32]:
    """Random signs that no version of NumPy can change, so that stored hashes stay comparable."""
    signs = np.unpackbits(np.frombuffer(hashlib.shake_128(b"landmarks").digest(8 * size), np.uint8))
    return 2 * signs.reshape(size, 64).astype(np.float32) - 1
