"""One pass of a wav2vec 2.0 model over a recording, which gives both its letters and its layers."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechmart.features import hub
from speechmart.features.base import Sample

if TYPE_CHECKING:
    from speechmart.settings.study import Study

Floats = NDArray[np.float64]

RATE = 16_000
# Memory and time would grow faster than a recording's length, so it is heard a window at a time.
WINDOW_S, CONTEXT_S = 15, 1
SPEECH_RANGE_DB = 30  # frames this far below the loud ones are taken for pauses
DEPTHS = ("early", "middle", "late")
USUAL_WIDTH = 768


class SpeechModel(NamedTuple):
    network: Any
    tokenizer: Any
    normalises: bool  # whether it was trained on waveforms with unit variance


@dataclass(frozen=True)
class Hearing:
    """What the model made of one recording. It is never stored, since it holds the words."""

    text: str
    frame_s: float
    level_db: Floats  # of each frame
    is_letter: NDArray[np.bool_]  # whether a frame's likeliest symbol is a letter
    confidence: Floats  # the probability of that symbol
    layers: Floats  # a row for each of DEPTHS: the hidden state, averaged over the speech


def _find_model(study_folder: Path, name: str) -> tuple[hub.Location, int]:
    """Where the model is, and the width of its layers."""
    location = hub.locate(study_folder, name, "speech_model")
    if "missing" in location:
        return location, USUAL_WIDTH
    config = json.loads((hub.model_folder(location) / "config.json").read_bytes())
    spells = any(kind.endswith("ForCTC") for kind in config.get("architectures") or [])
    if not spells or "conv_stride" not in config:
        kinds = "a wav2vec 2.0, HuBERT or WavLM model that was trained to spell (`…ForCTC`)"
        return {"missing": f"`speech_model` under [language] must be {kinds}."}, USUAL_WIDTH
    return location, config["hidden_size"]


@cache
def model_width(study_folder: Path, name: str) -> int:
    """The width of the model's layers. Planning asks for it once for each recording."""
    return _find_model(study_folder, name)[1]


def attachments(study: "Study") -> dict[str, bytes]:
    location, _ = _find_model(study.folder, study.language.speech_model)
    chosen = location | {"full_precision": study.language.full_precision}
    return {"speech model": json.dumps(chosen).encode()}


def why_missing(attached: Mapping[str, bytes]) -> str | None:
    reason: str | None = json.loads(attached["speech model"]).get("missing")
    return reason


def load_model(attached: Mapping[str, bytes]) -> SpeechModel | None:
    if why_missing(attached):
        return None
    # PyTorch keeps compiled kernels for each new length of recording, which grows to gigabytes.
    for kernel_cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(kernel_cache, "32")
    import torch
    from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    chosen, processor = json.loads(attached["speech model"]), torch.cpu.get_capabilities()
    # Processors with bfloat16 instructions run three times as fast with it, and others slower.
    is_faster = processor.get("avx512_bf16") or processor.get("amx_bf16")
    precision = "bfloat16" if is_faster and not chosen["full_precision"] else "float32"
    folder = hub.model_folder(chosen)
    return SpeechModel(
        AutoModelForCTC.from_pretrained(folder, dtype=precision).eval(),
        AutoTokenizer.from_pretrained(folder),
        AutoFeatureExtractor.from_pretrained(folder).do_normalize,
    )


def windows(n_frames: int, size: int, context: int) -> Iterator[tuple[slice, slice]]:
    """Even stretches of at most `size` frames: each with its context, and as it is kept.

    >>> [(heard.start, heard.stop, kept.start, kept.stop) for heard, kept in windows(10, 6, 1)]
    [(0, 6, 0, 5), (4, 10, 5, 10)]
    """
    edges = np.linspace(0, n_frames, -(-n_frames // size) + 1).astype(int).tolist()
    for start, end in pairwise(edges):
        yield slice(max(start - context, 0), min(end + context, n_frames)), slice(start, end)


def listen(sample: Sample) -> Hearing:
    """Run the model. Call this through `sample.once`, so that both sets share the pass."""
    import soxr
    import torch

    audio, (network, tokenizer, normalises) = sample.signals["audio"], sample.model
    samples = audio.samples
    if audio.rate != RATE:
        samples = soxr.resample(samples.astype(np.float32), audio.rate, RATE)
    hop = network.config.inputs_to_logits_ratio
    # A frame reaches up to one hop into the next, so the last whole hop starts none.
    samples = np.pad(samples, (0, max(2 * hop - len(samples), 0)))
    frames = samples[: (len(samples) // hop - 1) * hop].reshape(-1, hop)
    means = frames.mean(axis=1)
    powers = np.einsum("ij,ij->i", frames, frames, dtype=float) / hop
    level_db = 10 * np.log10(np.maximum(powers - means**2, 1e-3))
    is_speech = level_db > np.percentile(level_db, 95) - SPEECH_RANGE_DB
    offset = float(means.mean()) if normalises else 0.0
    unit = float(np.sqrt(max(powers.mean() - offset**2, 1))) if normalises else 2.0**15

    # The last layer only spells, and is the one layer that bfloat16 disturbs.
    depths = np.array_split(np.arange(1, network.config.num_hidden_layers), len(DEPTHS))
    layers = np.zeros((len(DEPTHS), network.config.hidden_size))
    symbols, confidence = np.zeros(len(frames), int), np.zeros(len(frames))
    for heard, kept in windows(len(frames), WINDOW_S * RATE // hop, CONTEXT_S * RATE // hop):
        wave = (samples[heard.start * hop : (heard.stop + 1) * hop] - np.float32(offset)) / unit
        within = slice(kept.start - heard.start, kept.stop - heard.start)
        with torch.inference_mode():
            found = network(torch.tensor(wave[None]).to(network.dtype), output_hidden_states=True)
        chances = found.logits[0, within].float().softmax(dim=1).numpy()
        symbols[kept], confidence[kept] = chances.argmax(axis=1), chances.max(axis=1)
        for row, numbers in zip(layers, depths, strict=True):
            for number in numbers:
                states = found.hidden_states[number][0, within].float().numpy()
                row += states[is_speech[kept]].sum(axis=0, dtype=float) / len(numbers)
    silent = [*tokenizer.all_special_ids, tokenizer.word_delimiter_token_id]
    is_letter = ~np.isin(symbols, silent)
    is_new = np.diff(symbols, prepend=-1) != 0  # a symbol that is held over frames is written once
    is_space = symbols == tokenizer.word_delimiter_token_id
    written = tokenizer.convert_ids_to_tokens(symbols[is_new & (is_letter | is_space)].tolist())
    text = "".join(written).replace(tokenizer.word_delimiter_token, " ")
    return Hearing(text, hop / RATE, level_db, is_letter, confidence, layers / is_speech.sum())
