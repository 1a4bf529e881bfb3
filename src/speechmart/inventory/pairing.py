"""Joining audio, movement and transcripts into recordings, by their keys."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from speechmart.inventory.files import full_path
from speechmart.inventory.listing import Entry, Listing
from speechmart.inventory.recording import ListedRecording, Modality, SourceFile
from speechmart.keys import DEFAULTS, IDENTITY, canonical_id, spellings
from speechmart.problems import Problem
from speechmart.readers.base import Options, Span
from speechmart.settings.language import TranscriptOptions
from speechmart.settings.movement import MovementOptions
from speechmart.settings.sources import RecordingsSource, Source
from speechmart.settings.study import Study

Identity = tuple[str, ...]  # the values of IDENTITY


@dataclass(slots=True)
class PendingRecording:
    """A recording while its files, phrases and exclusions are still being gathered."""

    path: str
    files: dict[Modality, SourceFile] = field(default_factory=dict)
    device: str | None = None
    span: Span | None = None
    excluded: str | None = None
    text: str | None = None
    contains: str | None = None

    def listed(self, identity: Identity) -> ListedRecording:
        person, session, task, item, take = identity
        return ListedRecording(
            *(person, session, task, item, take),
            *(self.files, self.path, self.span, self.device, self.excluded),
            text=self.text,
            contains=self.contains,
        )


def identity_of(entry: Entry) -> Identity:
    return tuple([entry.keys.get(key) or DEFAULTS[key] for key in IDENTITY])


def describe(identity: Identity) -> str:
    return ", ".join(f"{key} {value}" for key, value in zip(IDENTITY, identity, strict=True))


def unify_spellings(study: Study, listings: Sequence[Listing]) -> None:
    """Make Vowel and vowel one task, and 01 and 1 one take. [tasks] has the last word."""
    entries = [entry for listing in listings for entry in listing.entries]
    for key in ("task", "item", "take", "device"):
        having = [entry.keys for entry in entries if key in entry.keys]
        spelt = spellings([keys[key] for keys in having])
        if key == "task":
            spelt |= spellings(study.tasks)
        elif key in DEFAULTS and len(having) < len(entries):
            spelt |= spellings([DEFAULTS[key]])
        for keys in having:
            keys[key] = spelt[canonical_id(keys[key])]


def reader_of(study: Study, source: Source) -> tuple[Modality, Options]:
    if isinstance(source, MovementOptions):
        return "movement", source.model_dump(mode="json", include=set(MovementOptions.model_fields))
    if isinstance(source, TranscriptOptions):
        fields = set(TranscriptOptions.model_fields)
        return "transcript", source.model_dump(mode="json", include=fields)
    return "audio", study.audio.model_dump(mode="json")


def pair_files(
    study: Study, listings: Sequence[Listing], problems: list[Problem]
) -> dict[Identity, PendingRecording]:
    """`listings` has audio first. Two files of one kind with one identity are both left out."""
    claims: dict[Identity, dict[Modality, dict[str, SourceFile]]] = {}
    devices: dict[Identity, str] = {}
    texts: dict[Identity, str | None] = {}
    contents: dict[Identity, str] = {}
    owners = _owners(study, listings) if len(listings) > 1 else {}
    for listing in listings:
        modality, options = reader_of(study, listing.source)
        reader, partners = str((modality, options)), defaultdict(list)
        for identity, files in claims.items():
            if files.keys() - {modality}:
                partners[identity[:3]].append(identity)
        for entry, text in zip(listing.entries, _texts(listing), strict=True):
            file = full_path(study, entry.path)
            if owners.get((file, reader), listing) is not listing:
                continue
            identity = _partner(entry, partners) if partners else identity_of(entry)
            found = claims.setdefault(identity, {}).setdefault(modality, {})
            found.setdefault(file, SourceFile(entry.path, options))
            if "device" in entry.keys:
                devices.setdefault(identity, entry.keys["device"])
            if isinstance(listing.source, RecordingsSource):
                texts[identity], contents[identity] = text, "\n".join(listing.source.contains)
    pending = {}
    for identity, by_modality in claims.items():
        if chosen := _without_duplicates(study, identity, by_modality, problems):
            path = next(iter(chosen.values())).path
            recording = pending[identity] = PendingRecording(path, chosen, devices.get(identity))
            recording.text, recording.contains = texts.get(identity), contents.get(identity) or None
    return pending


def _texts(listing: Listing) -> Sequence[str | None]:
    """The prompt that a manifest gives each file."""
    if listing.sheet is None or "text" not in listing.columns:
        return [None] * len(listing.entries)
    return listing.sheet.text(listing.columns["text"], verbatim=True)


def _owners(study: Study, listings: Sequence[Listing]) -> dict[tuple[str, str], Listing]:
    """A file that several sources match goes to the first that finds a declared task in it."""
    declared: dict[tuple[str, str], Listing] = {}
    others: dict[tuple[str, str], Listing] = {}
    for listing in listings:
        reader = str(reader_of(study, listing.source))
        for entry in listing.entries:
            owners = declared if entry.keys.get("task") in study.tasks else others
            owners.setdefault((full_path(study, entry.path), reader), listing)
    return others | declared


def _partner(entry: Entry, partners: dict[Identity, list[Identity]]) -> Identity:
    """A file with no item or take joins the only recording that it can belong to."""
    identity = identity_of(entry)
    fitting = [
        other
        for other in partners.get(identity[:3], ())
        if entry.keys.get("item", other[3]) == other[3]
        and entry.keys.get("take", other[4]) == other[4]
    ]
    return fitting[0] if len(fitting) == 1 else identity


def _without_duplicates(
    study: Study,
    identity: Identity,
    claims: dict[Modality, dict[str, SourceFile]],
    problems: list[Problem],
) -> dict[Modality, SourceFile]:
    chosen: dict[Modality, SourceFile] = {}
    for modality, found in claims.items():
        files = list(found.values())
        if len(files) == 1:
            chosen[modality] = files[0]
            continue
        for file in files:
            others = [other.path for other in files[:5] if other is not file]
            message = (
                f"{file.path} and {', '.join(others)} are each {describe(identity)}, so none is "
                "used. Remove or rename one, or tell them apart with {take} or {item}"
            )
            problems.append(Problem("error", "duplicate_identity", message, file.path))
    movement = chosen.get("movement")
    if movement and "audio" not in claims and movement.path.lower().endswith(".mat"):
        chosen["audio"] = SourceFile(movement.path, study.audio.model_dump(mode="json"))
    return chosen
