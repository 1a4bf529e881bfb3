"""A recording's whole file, to hear and to see."""

import base64
import io
import json
import wave
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechmart.inventory.recording import ListedRecording
from speechmart.problems import InputError
from speechmart.readers.audio import READER
from speechmart.readers.audio.decoding import Track
from speechmart.warehouse.inputs import signature

WINDOW_S, TOP_HZ, BINS = 0.008, 5000, 160  # a wide-band spectrogram, which shows the formants
RANGE_DB = 65


def track_of(folder: Path, recording: ListedRecording) -> Track:
    """The channel that a run measures, decoded by the run's own reader."""
    if (file := recording.files.get("audio")) is None:
        raise InputError("This recording has no audio.", "no_audio")
    path = folder / file.path
    try:
        return _decode(path, signature(path.stat()), json.dumps(file.options))
    except OSError as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.") from None


@lru_cache(maxsize=4)
def _decode(path: Path, signature: str, options: str) -> Track:
    if path.stat().st_size > READER.max_bytes:
        raise InputError("The file is too large to open.", "too_large")
    track: Track = READER.decode(path.name, path.read_bytes(), json.loads(options))
    return track


def stretch(track: Track, start_s: float, end_s: float) -> NDArray[np.float32]:
    return track.samples[max(0, round(start_s * track.rate)) : max(0, round(end_s * track.rate))]


def as_wav(samples: NDArray[np.float32], rate: int) -> bytes:
    """Browsers play this, whatever the file's own format was."""
    scaled = samples * (32767 / max(1.0, float(np.abs(samples).max(initial=0))))
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, len(samples), "NONE", ""))
        file.writeframes(scaled.astype("<i2").tobytes())
    return content.getvalue()


def picture(track: Track, start_s: float, end_s: float, columns: int) -> dict[str, Any]:
    """A stretch's waveform and spectrogram. The work follows the columns, and not the length."""
    samples = stretch(track, start_s, end_s)
    if not len(samples):
        raise InputError("That stretch is outside the recording.")
    columns = min(columns, len(samples))
    edges = np.linspace(0, len(samples), columns, endpoint=False).astype(int)
    low, high = (extreme.reduceat(samples, edges) for extreme in (np.minimum, np.maximum))

    size, length = round(WINDOW_S * track.rate), round(track.rate * BINS / TOP_HZ)
    centres = max(0, round(start_s * track.rate)) + edges + len(samples) // (2 * columns)
    frames = track.samples.take(centres[:, None] + np.arange(size + 1) - size // 2, mode="clip")
    emphasised = (frames[:, 1:] - 0.95 * frames[:, :-1]) * np.hanning(size)
    power_db = 20 * np.log10(np.abs(np.fft.rfft(emphasised, length)[:, :BINS]) + 1e-9)
    darkness = np.clip(1 + (power_db - power_db.max()) / RANGE_DB, 0, 1)
    return {
        "start": start_s,
        "end": start_s + len(samples) / track.rate,
        "low": low.astype(float).round(4).tolist(),
        "high": high.astype(float).round(4).tolist(),
        "top_hz": TOP_HZ * darkness.shape[1] / BINS,
        # Rows from the highest frequency down, a byte a cell.
        "spectrogram": base64.b64encode(
            (255 * darkness.T[::-1]).astype(np.uint8).tobytes()
        ).decode(),
    }
