"""Reading study.toml, with errors that name the key and the fix."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from speechmart.keys import canonical_id
from speechmart.problems import InputError
from speechmart.settings.study import Study
from speechmart.text import decode_text

STUDY_FILE = "study.toml"


def load_study(folder: Path) -> Study:
    folder = Path(folder).expanduser().resolve()
    if folder.name == STUDY_FILE and folder.is_file():
        folder = folder.parent
    settings = _read_toml(folder)
    if "folder" in settings:
        raise _mistake(["folder: unknown key; paths are relative to study.toml, or absolute"])
    try:
        study = Study.model_validate({"name": folder.name, **settings, "folder": folder})
    except ValidationError as error:
        raise _mistake(_explain(error.errors())) from None
    if mistakes := list(_across_sections(study)):
        raise _mistake(mistakes)
    return study


def _mistake(lines: list[str]) -> InputError:
    gap = " " if len(lines) == 1 else "\n  "
    return InputError(f"{STUDY_FILE}:{gap}{gap.join(lines)}", "bad_settings")


def _read_toml(folder: Path) -> dict[str, Any]:
    try:
        text = decode_text((folder / STUDY_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        message = f"{folder} has no {STUDY_FILE}; `speechmart init` writes one"
        raise InputError(message, "no_study") from None
    except (OSError, InputError) as error:
        raise _mistake([str(error)]) from None
    text = re.sub(r"\r\n?", "\n", text)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        raise _mistake([f"{error}: {line.strip()[:200]}{_syntax_hint(line, str(error))}"]) from None


def _syntax_hint(line: str, error: str) -> str:
    if re.search("[“”‘’]", line):
        return '\n  Use straight quotes: "'
    if "\xa0" in line:
        return "\n  It holds a non-breaking space; type the line again."
    if "\\" in line:
        return "\n  Write paths with forward slashes."
    if "twice" in error or "overwrite" in error:
        return "\n  A key may be set once; a section that repeats takes double brackets."
    if "Invalid value" in error or "Expected newline" in error:
        return '\n  Text goes in quotes, such as participant = "008".'
    return ""


def _across_sections(study: Study) -> Iterator[str]:
    if not study.file_sources and not study.feature_tables:
        yield (
            "no source of recordings; add [[recordings]] with a path such as "
            '"audio/{participant}/{task}.wav", or [[articulography]], [[transcripts]] or '
            "[[feature_tables]]"
        )
    for section in ("feature_tables", "models"):
        names = [entry.name.lower() for entry in getattr(study, section)]
        for name in sorted({name for name in names if names.count(name) > 1}):
            yield f"[[{section}]]: two are named {name!r}; rename one"
    tasks = [canonical_id(name) for name in study.tasks]
    if twice := [name for name in study.tasks if tasks.count(canonical_id(name)) > 1]:
        yield f"tasks: {' and '.join(twice)} are the same task; keep one"


def _explain(errors: list[ErrorDetails]) -> list[str]:
    lines: dict[str, str] = {}  # one for each key, where a union fails in several ways
    for error in sorted(errors, key=lambda error: error["type"] != "extra_forbidden"):
        place, siblings = _locate(error["loc"])
        key = str(error["loc"][-1]) if error["loc"] else ""
        suggested = any(f"did you mean {key!r}" in line for line in lines.values())
        if not (error["type"] == "missing" and suggested):
            lines.setdefault(place, _cause(error, key, siblings))
    return [f"{place}: {cause}" if place else cause for place, cause in lines.items()]


def _cause(error: ErrorDetails, key: str, siblings: list[str]) -> str:
    given, kind = error["input"], error["type"]
    if kind == "extra_forbidden":
        return f"unknown key; {_suggest(key, siblings) or _elsewhere(key, siblings)}"
    if kind == "missing":
        return "is missing; add it"
    if kind == "list_type" and isinstance(given, dict):
        return f"write [[{key}]], with double brackets"
    if kind == "list_type":
        return f"should be a list, such as [{given!r}]".replace("'", '"')
    if kind in ("model_type", "dict_type") and isinstance(given, list):
        return f"write [{key}], with single brackets"
    if kind in ("model_type", "dict_type"):
        return f"should be a table of keys and values, not {given!r}"
    if kind == "value_error":
        return error["msg"].removeprefix("Value error, ")
    cause = f"{error['msg'].removeprefix('Input ')}, not {given!r}"
    choices = re.findall(r"'([^']*)'", error["msg"]) if kind == "literal_error" else []
    return f"{cause}; {hint}" if (hint := _suggest(str(given), choices)) else cause


def _suggest(word: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(choices), 1, 0.7)
    return f"did you mean {close[0]!r}?" if close else ""


def _elsewhere(key: str, siblings: list[str]) -> str:
    for section, field in Study.model_fields.items():
        model = _model_in(field.annotation)
        if model and key in model.model_fields and model is field.annotation:
            return f"it belongs under [{section}]"
    return f"the keys here are {', '.join(siblings)}"


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _locate(location: tuple[int | str, ...]) -> tuple[str, list[str]]:
    """The key as the user wrote it, and the keys allowed beside it."""
    annotation: Any = Study
    place, siblings = "", []
    for part in location:
        if isinstance(part, int):
            place = f"[[{place}]] {part + 1}" if _model_in(annotation) else place
            annotation = _model_in(annotation)
            continue
        model = _model_in(annotation)
        is_table = "dict[" in str(annotation)
        if not model and not is_table:
            break  # the rest names the members of a union
        place += (
            "" if not place else ", " if place[-1].isdigit() and "]]" in place else "."
        ) + part
        if is_table or not model:
            annotation = model
        else:
            fields = model.model_fields
            siblings = [name for name in fields if name != "folder"]
            annotation = fields[part].annotation if part in siblings else None
    return place, siblings
