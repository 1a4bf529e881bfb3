"""Names that no walk of a study's folders should notice."""

_CLUTTER = (
    "__macosx",
    "thumbs.db",
    "desktop.ini",
    "$recycle.bin",
    "@eadir",
    "lost+found",
    "__pycache__",
)


def is_clutter(name: str) -> bool:
    """Hidden files, such as ._* and .DS_Store, and what Office and file servers leave behind."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER
