"""What each recording should say, and in which language."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from speechmart.inventory.recording import ListedRecording
from speechmart.problems import Problem, first_few
from speechmart.settings.plain import is_english

if TYPE_CHECKING:
    import pandas as pd

    from speechmart.settings.study import Study


def languages_of(participants: "pd.DataFrame") -> dict[str, str]:
    """Each participant's language, where the study gives one."""
    column = next((name for name in participants if str(name).lower() == "language"), None)
    if column is None:
        return {}
    known = participants.set_index("participant_id")[column].dropna()
    return {str(person): str(language) for person, language in known.items()}


def with_prompt(
    study: "Study", recording: ListedRecording, language: str | None
) -> ListedRecording:
    """Fills in `text` and `language`, given the participant's language.

    A manifest's text comes before the item's, and that before the task's. A task's language comes
    before the participant's.
    """
    task = study.task(recording.task)
    text = recording.text or task.items.get(task.item_named(recording.item) or "") or task.text
    language = task.language or language
    if (text, language) == (recording.text, recording.language):
        return recording
    return replace(recording, text=text, language=language)


def english_prompt(study: "Study", recording: ListedRecording) -> str | None:
    """The words to listen for in a recording; None if it has none, or they are not English."""
    applies = study.task(recording.task).has_words and is_english(recording.language)
    return recording.text if applies and (recording.text or "").strip() else None


def not_english(recording: ListedRecording) -> str | None:
    """The reason why English-only measures are NULL for a recording; None if they apply."""
    if is_english(recording.language):
        return None
    return f"English only; the language is {recording.language}"


def unknown_items(study: "Study", recordings: Sequence[ListedRecording]) -> Iterator[Problem]:
    """Items that have no text although their task lists texts, as after a slip in a name."""
    for name, task in study.tasks.items():
        items = {r.item for r in recordings if r.task == name and task.items and not r.text}
        if items:
            message = (
                f"[tasks] gives no text for item {first_few(sorted(items))} of {name!r}. "
                f"Its items are {first_few(list(task.items))}"
            )
            yield Problem("warning", "no_prompt", message, "study.toml")
