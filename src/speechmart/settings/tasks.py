"""[tasks]: what participants were asked to say."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from speechmart.keys import canonical_id
from speechmart.settings.base import Section
from speechmart.settings.plain import is_english

FINDABLE_VOWELS = ("a", "e", "i", "o", "u")


class Task(Section):
    kind: Literal["phonation", "sentence", "ddk", "connected"] | None = None
    vowel: str | None = None
    text: str | None = None
    items: dict[str, str] = Field(default_factory=dict)  # each item's text
    language: str | None = Field(None, min_length=1)
    trim: bool = True  # whether speech before and after the prompt is cut off

    @model_validator(mode="before")
    @classmethod
    def _kind_alone(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else value

    @field_validator("kind", "vowel", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_items(self) -> Self:
        if len(set(map(canonical_id, self.items))) < len(self.items):
            raise ValueError("two items differ only in case or in leading zeros; keep one")
        for item, text in self.items.items():
            if not any(map(str.isalnum, text)):
                raise ValueError(f'item {item!r} has no text; write {item} = "The words to read."')
        return self

    @property
    def has_words(self) -> bool:
        """False for vowels and syllables, whose text is no sentence to listen for."""
        return self.kind not in ("phonation", "ddk")

    def item_named(self, label: str) -> str | None:
        return next((i for i in self.items if canonical_id(i) == canonical_id(label)), None)

    def vowel_to_find(self, name: str) -> str | None:
        """The vowel that a held task of this name is known by; None if any will do."""
        vowel = (self.vowel or name.lower()).strip("/[]:ː").replace("ɑ", "a")
        return vowel if vowel in FINDABLE_VOWELS else None


def check_findable(names: Sequence[str], tasks: Mapping[str, Task]) -> None:
    """Raises ValueError unless each of these tasks can be told from the rest by its sound."""
    otherwise = "or give its times in [[phrases]]"
    sounds: dict[tuple[str, str | None], str] = {}
    for name in names:
        if (task := tasks.get(name)) is None:
            raise ValueError(f"contains names {name!r}, which is not in [tasks]; add it there")
        if task.has_words:
            texts = list(task.items.values()) or [task.text or ""]
            if not texts[0].strip():
                raise ValueError(f"contains cannot find {name!r}: give it a text, {otherwise}")
            if not is_english(task.language):
                raise ValueError(f"contains finds only English text: remove {name!r}, {otherwise}")
            own: list[tuple[str, str | None]] = [("text", text) for text in texts]
        elif task.kind == "ddk":
            own = [("ddk", None)]
        else:
            own = [("vowel", task.vowel_to_find(name))]
        for kind, sound in own:
            for (other_kind, other_sound), other in sounds.items():
                if kind == other_kind and (sound == other_sound or None in (sound, other_sound)):
                    message = f"contains cannot tell {name!r} from {other!r} by their sound"
                    raise ValueError(f"{message}: give each its own vowel or text, {otherwise}")
            sounds[kind, sound] = name
