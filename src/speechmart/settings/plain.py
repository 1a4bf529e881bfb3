"""The parts of the settings that extraction uses. Workers start sooner without pydantic."""

import re

PRAAT_RANGE_HZ = (75.0, 600.0)


def is_english(language: str | None) -> bool:
    """English is assumed unless a task or a participant names another language."""
    return language is None or bool(re.match(r"(en|eng)(\b|_)|.*english", language.strip(), re.I))
