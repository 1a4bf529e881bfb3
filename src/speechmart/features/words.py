"""The aligned words and phones of one recording, with no run."""

from typing import TYPE_CHECKING

from speechmart.features.extract import extract_recording
from speechmart.inventory.recording import ListedRecording
from speechmart.settings.study import Study

if TYPE_CHECKING:
    import pyarrow as pa


def align_recording(study: Study, recording: ListedRecording) -> dict[str, "pa.Table"]:
    """The rows that a run would give `aligned_words` and `aligned_phones`, by those names.

    The result is empty for a recording with no English prompt. To try other times, replace the
    recording's `span`. Raises InputError if the file is unusable or the task is not in it.
    """
    extracted = extract_recording(study, recording, ["aligned"])
    return extracted["aligned"][1].rows if extracted else {}
