"""The text of a proposed study.toml."""

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from speechmart.inventory.files import Files, is_audio
from speechmart.inventory.listing import is_printable
from speechmart.keys import natural_order, spellings
from speechmart.problems import InputError
from speechmart.proposal.paths import propose_patterns
from speechmart.proposal.sheets import Seen, look_at
from speechmart.proposal.words import guess_task
from speechmart.readers.sheets import SUFFIXES

_MOST_SHEETS = 30
_SENSORS = {"sensors": {"TT": 1, "TB": 2, "UL": 3, "LL": 4}}
_NOTES = {
    "recordings": "Placeholders: participant, session, date, day, task, item, take, cohort, "
    "device.\nRepeatability compares sessions: if takes are your retests, make {take} {session}.",
    "transcripts": "Transcripts join the recordings that have the same keys.",
    "articulography": "To use these, say which channel is on which articulator, and remove the #.",
    "phrases": "If these cut long recordings into phrases, name the tier and remove the #.",
    "participants": "`columns` maps our names to the sheet's. Any other column stays private.",
    "sessions": "When each session was.",
    "assessments": "Scores, matched to sessions by label, or else to the nearest by date or day.",
    "exclusions": "Recordings to leave out.",
    "feature_tables": "Features computed elsewhere, one row a recording. List any numeric column\n"
    'that is not a feature, as in ignore = ["weight"].',
}
_ENDING = """\
[features]
# sets = ["egemaps", "praat"]  # by default, every set that applies

[repeatability]
# window_days = 14  # for sessions with dates or days: the retests, from each first session
# max_sessions = 7  # for sessions with neither

# [[models]]
# name = "severity"
# target = "cohort"  # an assessment, or a column of participants
"""


def propose_study(folder: Path) -> str:
    paths = list(filter(is_printable, Files(folder).below("")))
    sheets = list(_sheets(folder, paths))
    known_ids = {code for seen in sheets for code in seen.ids}
    listed = [(seen, *block) for seen in sheets for block in seen.blocks()]
    has_manifest = any(section == "recordings" for _, section, _ in listed)
    blocks: list[tuple[str, dict[str, Any], bool]] = []  # section, keys, and whether it is in use
    tasks: set[str] = set()
    for section, files, extra, is_sure in _kinds_of_file(paths):
        for pattern, matched in propose_patterns(files, known_ids).items():
            is_main = 20 * len(matched.files) >= len(files)
            is_whose = "{participant}" in pattern
            keys = {"path": pattern} | ({} if is_whose else {"participant": "1"}) | extra
            is_used = is_sure and ((is_whose and is_main) or len(matched.files) == len(files))
            is_used &= not (has_manifest and section == "recordings")
            blocks.append((section, keys, is_used))
            tasks |= matched.tasks if is_used else set()
    has_files = has_manifest or any(is_used for *_, is_used in blocks)
    for seen, section, keys in listed:
        is_used = not (section == "feature_tables" and has_files)
        blocks.append((section, keys, is_used))
        if is_used and section in ("recordings", "feature_tables") and "task" in seen.columns:
            tasks |= set(filter(None, seen.sheet.text(seen.columns["task"])))
    if not blocks:
        message = f"{folder} holds no recordings, transcripts or table of features"
        raise InputError(f"{message}; run `speechmart init` on the folder that does", "no_match")
    order = list(_NOTES)
    parts, noted = [f"name = {_toml(folder.name)}\n"], set()
    for section, keys, is_used in sorted(blocks, key=lambda block: order.index(block[0])):
        text = f"[[{section}]]\n" + "".join(f"{k} = {_toml(v)}\n" for k, v in keys.items())
        note = "" if section in noted else _comment(_NOTES[section])
        parts.append(note + (text if is_used else _comment(text)))
        noted.add(section)
    return "\n".join([*parts, *([_tasks(tasks)] if tasks else []), _ENDING])


def _sheets(folder: Path, paths: list[str]) -> Iterator[Seen]:
    """The shallowest first, and not the tables that come one for each recording."""
    stems = {posixpath.splitext(path)[0] for path in paths if is_audio(path)}
    found = [p for p in paths if p.lower().endswith(SUFFIXES) and p.rpartition(".")[0] not in stems]
    for path in sorted(found, key=lambda path: path.count("/"))[:_MOST_SHEETS]:
        if seen := look_at(folder, path):
            yield seen


def _kinds_of_file(paths: list[str]) -> Iterator[tuple[str, list[str], dict[str, Any], bool]]:
    """A section, its files, the keys that it needs, and whether the files can be nothing else."""

    def like(shape: str) -> list[str]:
        notes = r"(.*/)?(readme|licen[cs]e|notes|changes|requirements|forgotten)[^/]*"
        wanted = [path for path in paths if re.fullmatch(shape, path, re.IGNORECASE)]
        return [path for path in wanted if not re.fullmatch(notes, path, re.IGNORECASE)]

    audio = list(filter(is_audio, paths))
    stems = {posixpath.splitext(path)[0] for path in audio}
    transcripts = like(r".*\.(cha|srt|vtt)|(.*/)?(text|transcript)[^/]*/.*\.(txt|json|textgrid)")
    unsure = set(like(r".*\.(txt|tsv|textgrid)")) - set(transcripts)
    beside = [path for path in like(r".*\.tsv") if posixpath.splitext(path)[0] in stems]
    movement = like(r".*\.(pos|mat|ema)|(.*/)?(ema|movement|articul[^/]*)/.*\.(tsv|csv)")
    yield "recordings", audio, {}, True
    yield "transcripts", transcripts, {}, True
    yield "transcripts", [path for path in like(r".*\.txt") if path in unsure], {}, False
    yield "articulography", sorted({*movement, *beside}), _SENSORS, False
    yield "phrases", [p for p in like(r".*\.textgrid") if p in unsure], {"tier": "phrases"}, False


def _tasks(names: set[str]) -> str:
    lines = [
        _comment('Kinds: "phonation", "sentence", "ddk" or "connected"; {} for none.'),
        "[tasks]\n",
    ]
    for name in sorted(spellings(names).values(), key=natural_order)[:100]:
        task = guess_task(name)
        # Listed even with no kind, since declared tasks settle how names split.
        keys = task.model_dump(exclude_none=True)
        lines.append(f"{_key(name)} = {_toml(task.kind if len(keys) == 1 else keys)}\n")
    return "".join(lines)


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in text.splitlines())


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: object) -> str:
    if isinstance(value, dict) and value:
        return "{ " + ", ".join(f"{_key(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
