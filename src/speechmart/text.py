"""The one rule for turning bytes into text."""

import codecs

from speechmart.problems import InputError


def decode_text(data: bytes) -> str:
    """By the byte-order mark, else as UTF-8, else as Windows-1252."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if utf16 else ["utf-8-sig", "cp1252"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError("not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8", "not_text")
