"""[ids] and [protocol]: who is one person, and what each person should record."""

from typing import Annotated

from pydantic import Field

from speechmart.settings.base import Section

Labels = Annotated[list[str], Field(min_length=1)]


class IdSettings(Section):
    # Each key is a code exactly as some file or sheet spells it, and its value is that person's ID.
    aliases: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    merge_spellings: bool = False  # whether 01 and 001 in one source are always one person
    reused_codes: bool | None = None  # whether a code in two cohorts or sites is two people


class ProtocolSettings(Section):
    """None stands for whatever is usual in the participant's cohort."""

    sessions: Labels | Annotated[int, Field(ge=1, le=10_000)] | None = None
    tasks: Labels | None = None
