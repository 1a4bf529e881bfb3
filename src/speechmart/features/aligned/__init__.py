"""Measures from aligning a recording with its prompt, word by word and phone by phone."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from speechmart.features.aligned.alignment import VERSION, Alignment, Phone, Word, alignment_of
from speechmart.features.aligned.catalog import CATALOG
from speechmart.features.aligned.measures import measure
from speechmart.features.aligned.vowel_space import measure_vowel_space
from speechmart.features.base import FeatureSet, Sample, Values
from speechmart.inventory.prompts import not_english
from speechmart.inventory.recording import ListedRecording
from speechmart.problems import Problem
from speechmart.readers.base import Options, describe_spans
from speechmart.readers.columns import arrow_table

if TYPE_CHECKING:
    import pyarrow as pa

    from speechmart.settings.study import Study


def _options(study: "Study", recording: ListedRecording) -> Options | None:
    """The text itself is part of the recording's reading, since trimming depends on it."""
    if not (recording.text or "").strip() or not study.task(recording.task).has_words:
        return None
    return {"not_english": not_english(recording)}


def _extract(sample: Sample, options: Options) -> Values:
    if (alignment := alignment_of(sample)) is None:
        reason = options["not_english"] or "English only; the prompt is in another alphabet"
        return Values.from_named(CATALOG, {feature.name: reason for feature in CATALOG})
    named = measure(alignment) | measure_vowel_space(sample.signals["audio"], alignment)
    values = Values.from_named(CATALOG, {f.name: "no words found" for f in CATALOG} | named)
    values.rows = _rows(alignment, sample.start_s)
    values.problems = _doubts(alignment, sample.start_s)
    if (timbre := alignment.timbre.of(alignment.word_spans)) is not None:
        values.facts["timbre"] = f"[{', '.join(f'{each:.2f}' for each in timbre)}]"
    return values


def _rows(alignment: Alignment, offset_s: float) -> dict[str, "pa.Table"]:
    def table(parts: Sequence[Word | Phone], **more: NDArray[Any]) -> "pa.Table":
        return arrow_table(
            position=np.arange(1, len(parts) + 1, dtype=np.int32),
            label=np.array([part.label for part in parts], str),
            start_s=np.array([round(offset_s + part.start_s, 3) for part in parts], float),
            end_s=np.array([round(offset_s + part.end_s, 3) for part in parts], float),
            **more,
        )

    words, phones = alignment.words, alignment.phones
    return {
        "aligned_words": table(
            words, prompt_position=np.array([word.number + 1 for word in words], np.int32)
        ),
        "aligned_phones": table(
            phones,
            word_position=np.array([phone.word + 1 for phone in phones], np.int32),
            precision_score=np.array([phone.fit for phone in phones], float),
        ),
    }


def _doubts(alignment: Alignment, offset_s: float) -> list[Problem]:
    """What a person should listen to. The recording is measured all the same."""
    problems = []
    if alignment.is_wrong_text:
        whole = describe_spans([(0, alignment.spectra.duration_s)], offset_s)
        message = (
            f"The speech at {whole} does not sound like its prompt. It may be another text, or "
            "very unclear. Listen, and correct its task or item, or exclude it, if it is wrong."
        )
        problems.append(Problem("warning", "wrong_text", message))
        if alignment.odd_voice is None:  # all of a wrong text is other speech
            return problems
    if spans := alignment.second_voice:
        message = (
            f"The speech at {describe_spans(spans, offset_s)} is not the prompt, or is unlike the "
            "rest, so it may be a second voice. It is measured with the rest. Listen, and exclude "
            "the recording if so."
        )
        problems.append(Problem("warning", "second_voice", message))
    return problems


ALIGNED = FeatureSet(
    name="aligned",
    description="Timing, rhythm, vowel space and precision, from aligning speech with its prompt.",
    version=VERSION,
    libraries=("pocketsphinx", "num2words", "praat-parselmouth"),
    needs="audio",
    options=_options,
    catalog=lambda options: CATALOG,
    extract=_extract,
    tables=tuple(Path(__file__).with_name(f"aligned_{part}.yml") for part in ("words", "phones")),
)
