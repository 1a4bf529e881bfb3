"""The one rule for turning bytes into text."""

import chardetng_py
import webencodings

from speechmart.problems import InputError


def decode_text(data: bytes) -> str:
    """Decodes as Firefox does a page from a Western country, so a lone é is Windows-1252."""
    try:
        text: str = webencodings.decode(
            data, chardetng_py.detect(data, allow_utf8=True, tld=b"uk"), errors="strict"
        )[0]
    except (UnicodeError, LookupError):
        raise InputError("not text in a known encoding; save it as UTF-8", "not_text") from None
    return text
