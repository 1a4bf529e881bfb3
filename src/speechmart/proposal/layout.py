"""A set of files read as recordings, and the patterns or the manifest that give that reading."""

import csv
import io
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from speechmart.keys import KEYS, canonical_id
from speechmart.problems import InputError
from speechmart.proposal.bids import bids_fields, is_bids
from speechmart.proposal.keys import KeyReader
from speechmart.proposal.names import Evidence, Field, Name, loose
from speechmart.proposal.people import find_people
from speechmart.settings.patterns import Pattern

_MOST_PATTERNS = 6
_LOSSLESS = (".wav", ".flac", ".aiff", ".aif", ".nsp")


@dataclass
class Layout:
    paths: Sequence[str]
    fields: dict[str, list[Field]]  # by path; a file that names nobody is not here
    doubts: list[str] = field(default_factory=list)
    needs_manifest: bool = False

    def keys(self, path: str) -> dict[str, str]:
        values: dict[str, dict[str, None]] = defaultdict(dict)
        for key, value, _ in self.fields.get(path, ()):
            values[key][value] = None
        return {key: "-".join(found) for key, found in values.items() if key != "*"}

    def rows(self) -> list[dict[str, str]]:
        return [self.keys(path) for path in self.fields]

    def forget(self, key: str) -> None:
        for own in self.fields.values():
            own[:] = [each._replace(key="*") if each.key == key else each for each in own]

    def templates(self) -> list[str]:
        """A pattern for each shape of path, the most particular first."""
        every = [_template(path, own) for path, own in self.fields.items()]
        spelt = {text.casefold(): text for text, _ in reversed(Counter(every).most_common())}
        return sorted(spelt.values(), key=lambda text: (-text.count("{"), -len(text), text))

    def patterns(self, tasks: Collection[str]) -> list[str] | None:
        """The templates, if a run that is given them would read every file as we have."""
        templates = self.templates()
        if self.needs_manifest or len(templates) > _MOST_PATTERNS:
            return None
        patterns, declared = [Pattern(text, tasks) for text in templates], set(tasks)
        for path in self.paths:
            found = [keys for pattern in patterns if (keys := _match(pattern, path))]
            found.sort(key=lambda keys: keys.get("task") not in declared)
            if _canonical(found[0] if found else {}) != _canonical(self.keys(path)):
                return None
        return templates

    def manifest(self) -> str:
        # A spreadsheet would take a path that starts with = or - for a formula.
        rows = [{"path": re.sub(r"^(?=[-=+@])", "./", p)} | self.keys(p) for p in self.fields]
        used = {"session", "task"}.union(*rows)
        text = io.StringIO()
        writer = csv.DictWriter(text, [key for key in ("path", *KEYS, "site") if key in used])
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()


def read_layout(paths: Sequence[str], evidence: Evidence) -> Layout:
    kept, doubts = _without_copies(paths)
    names = [Name(path) for path in kept]
    if 2 * sum(map(is_bids, kept)) > len(kept):
        return Layout(paths, {n.path: bids_fields(n) for n in names if is_bids(n.path)}, doubts)
    people = find_people(names, evidence)
    found = {file: person for file, person in enumerate(people.fields) if person}
    listed = {f: evidence.listed[path] for f, path in enumerate(kept) if path in evidence.listed}
    if 2 * len(listed) > len(kept):
        found = {f: _as_listed(keys["participant"], found.get(f)) for f, keys in listed.items()}
    else:
        listed = {}
        doubts += filter(None, [people.doubt])
    reader = KeyReader(names, found, evidence)
    # What a sheet says of a file outranks what its name suggests.
    is_enough = len({frozenset(keys.items()) for keys in listed.values()}) == len(listed)
    for file, keys in listed.items():
        person, *guesses = reader.fields[file]
        overruled = {*keys, *(("item", "take") if is_enough else ())}
        reader.fields[file] = [
            person,
            *(guess for guess in guesses if guess.key not in overruled),
            *(Field(key, value, None) for key, value in keys.items() if key != "participant"),
        ]
    fields = {kept[file]: own for file, own in reader.fields.items()}
    is_settled = listed and is_enough
    return Layout(paths, fields, doubts + ([] if is_settled else reader.doubts), people.is_hopeless)


def _as_listed(participant: str, guess: Field | None) -> Field:
    agrees = guess is not None and loose(guess.value) == loose(participant)
    return Field("participant", participant, guess.span if guess and agrees else None)


def _without_copies(paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """Keeps one file of a recording that was saved in two formats, or copied by a BIDS tool."""
    best: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: not path.lower().endswith(_LOSSLESS)):
        if not (re.search(r"(^|/)(derivatives|sourcedata)/", path) and is_bids(path)):
            best.setdefault(posixpath.splitext(path)[0], path)
    kept = sorted(best.values()) or list(paths)
    copies = sorted(set(paths) - set(kept))
    doubt = f"{len(copies):,} files, such as {min(copies, default='')}, are left out as copies."
    return kept, [doubt] if copies else []


def _template(path: str, fields: list[Field]) -> str:
    keyed = {path[slice(*span)]: key for key, _, span in fields if span and key != "*"}
    text, at = "", 0
    for (start, end), key in sorted((span, key) for key, _, span in fields if span):
        # A folder's name that comes again in the file's is held to be the same.
        if key == "*" and not re.fullmatch(r"\d\d?", path[start:end]):
            key = keyed.get(path[start:end], key)
        text += _literal(path[at:start]) + (key if key == "*" else f"{{{key}}}")
        at = end
    return re.sub(r"\*(?:[-_ .]*\*)+", "*", text + _literal(path[at:]))


def _literal(text: str) -> str:
    return re.sub(r"[{}*]+", "*", text)


def _match(pattern: Pattern, path: str) -> dict[str, str] | None:
    root = posixpath.join(pattern.root, "")
    try:
        return pattern.match(path[len(root) :]) if path.startswith(root) else None
    except InputError:
        return None


def _canonical(keys: dict[str, str]) -> dict[str, str]:
    return {key: canonical_id(value) for key, value in keys.items()}
