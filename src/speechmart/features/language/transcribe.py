"""Whisper's transcript of a recording, made on this machine and never stored."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from speechmart.features import hub
from speechmart.features.base import Sample, Values
from speechmart.features.language import measure
from speechmart.problems import Problem
from speechmart.readers.base import Options
from speechmart.readers.transcripts.transcript import Document, Passage, select

if TYPE_CHECKING:
    from speechmart.readers.audio import Audio
    from speechmart.settings.study import Study

RATE = 16_000
# Whisper's own defaults: a window that looks like a loop is decoded again, and silence is skipped.
DECODING = {
    "temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
    "compression_ratio_threshold": 1.35,
    "logprob_threshold": -1.0,
    "no_speech_threshold": 0.6,
}
FRAME_S, MIN_LEVEL_RANGE_DB = 0.05, 6.0
CATALOG = [
    replace(feature, description=f"{feature.description} From automatic transcription.")
    for feature in measure.CATALOG
]


def attachments(study: "Study") -> dict[str, bytes]:
    """Fetches the model, and notes which one it is or why there is none."""
    location = hub.locate(study.folder, study.language.whisper_model, "whisper_model")
    return {"whisper": json.dumps(location).encode()}


def load_model(attachments: Mapping[str, bytes]) -> tuple[Any, Any] | None:
    note = json.loads(attachments["whisper"])
    if "missing" in note:
        return None
    from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    path = hub.model_folder(note)
    model = WhisperForConditionalGeneration.from_pretrained(path, dtype="float32")
    return WhisperProcessor.from_pretrained(path), model


def extract(sample: Sample, options: Options) -> Values:
    note = json.loads(sample.attachments["whisper"])
    if "missing" in note:
        problem = Problem("warning", "resource_missing", note["missing"])
        return measure.no_values(problem, "Whisper is missing")
    transcript = select(transcribe(sample.signals["audio"], *sample.model), None, {}).signal
    values = measure.measure(transcript, sample.attachments, is_automatic=True)
    values.facts |= {"whisper_model": options["model"], "whisper_version": note["revision"]}
    return values


def transcribe(audio: "Audio", processor: Any, model: Any) -> Document:
    import soxr
    import torch

    samples = soxr.resample(audio.samples.astype(np.float32) / 2**15, audio.rate, RATE)
    if _is_steady(samples):
        return Document([])
    is_long = len(samples) > processor.feature_extractor.n_samples
    inputs = processor(
        samples,
        sampling_rate=RATE,
        return_tensors="pt",
        return_attention_mask=True,
        truncation=False,
        padding="longest" if is_long else "max_length",
    )
    settings: dict[str, Any] = dict(DECODING)
    with torch.inference_mode(), torch.random.fork_rng([]):
        torch.manual_seed(0)
        if getattr(model.generation_config, "is_multilingual", False):
            # Told that another language is English, Whisper would translate it.
            token = model.detect_language(inputs["input_features"])[0]
            language = processor.tokenizer.convert_ids_to_tokens(int(token)).strip("<|>")
            if language != "en":
                return Document([], language)
            settings |= {"language": "en", "task": "transcribe"}
        tokens = model.generate(**inputs, **settings, return_timestamps=True)
    return Document([Passage(processor.batch_decode(tokens, skip_special_tokens=True)[0])])


def _is_steady(samples: np.ndarray) -> bool:
    """Silence, hiss or hum, for which Whisper makes up words."""
    size = int(FRAME_S * RATE)
    if len(samples) < 2 * size:
        return True
    power = samples[: len(samples) // size * size].reshape(-1, size).var(axis=1)
    return bool(power.max() <= np.percentile(power, 10) * 10 ** (MIN_LEVEL_RANGE_DB / 10))
