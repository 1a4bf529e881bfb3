"""Short names for content, used as cache keys."""

import hashlib
import json
from collections.abc import Callable

_as_text = json.JSONEncoder(sort_keys=True, default=str).encode


def digest(*parts: object) -> str:
    """A hash of plain values that is the same on every machine."""
    return hashlib.blake2b(_as_text(parts).encode(), digest_size=16).hexdigest()


def digest_after(*parts: object) -> Callable[[object], str]:
    """A quicker `lambda last: digest(*parts, last)`, for hashing many that start alike."""
    start = hashlib.blake2b(f"{_as_text(parts)[:-1]}, ".encode(), digest_size=16)

    def finish(last: object) -> str:
        whole = start.copy()
        whole.update(f"{_as_text(last)}]".encode())
        return whole.hexdigest()

    return finish
