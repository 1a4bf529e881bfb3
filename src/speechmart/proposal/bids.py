"""Names in the Brain Imaging Data Structure, as Bridge2AI-Voice uses it. They label their keys."""

import re

from speechmart.proposal.names import Field, Name

_KEYS = {"sub": "participant", "ses": "session", "task": "task", "run": "take"}
_ITEMS = ("stim", "rec", "recording", "acq")
# Bridge2AI's task names may hold underscores, so a value runs to the next entity or the suffix.
_ENTITY = re.compile(
    r"(?<![^/_])([a-z]+)-([^/]+?)(?=_[a-z]+-|/|(?:_(?:audio|beh|voice|transcript|sessions))?$)"
)


def is_bids(path: str) -> bool:
    return re.search(r"(?:^|/)sub-[^_/]+_(?:ses|task)-[^/]*$", path) is not None


def bids_fields(name: Name) -> list[Field]:
    return [
        Field(key, entity[2], entity.span(2))
        for entity in _ENTITY.finditer(name.text)
        if (key := "item" if entity[1] in _ITEMS else _KEYS.get(entity[1]))
    ]
