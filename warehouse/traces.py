"""Where a participant is to be found, before they are erased."""

from collections import Counter
from dataclasses import dataclass

from speechmart.inventory.scan import take_inventory
from speechmart.keys import DEFAULTS, canonical_id
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from speechmart.warehouse.connection import Connection, connect
from speechmart.warehouse.forget import forgotten_ids
from speechmart.warehouse.frozen import frozen_names, open_frozen
from speechmart.warehouse.layout import Layout
from speechmart.warehouse.redaction import frozen_holding
from speechmart.warehouse.sharing_key import read_key


@dataclass(frozen=True)
class Traces:
    names: list[str]  # the ID, its aliases and former names, and the ID with each cohort or site
    is_known: bool
    sources: list[str]  # their files, and the sheets that have rows of theirs
    doubtful: list[str]  # unmatched files with their ID, and others' files with their content
    frozen: list[str]
    shared_id: str | None


def _files(release: Connection) -> list[tuple[str, str, str]]:
    """Each file's participant, path and hash."""
    return release.execute("""
        select distinct participant_id, f.path, sha256
        from recordings join recording_features f using (recording_id) where sha256 is not null
    """).fetchall()


def find_traces(layout: Layout, participant: str) -> Traces:
    """Raises InputError if the ID could mean either of two people."""
    study, wanted = load_study(layout.study), canonical_id(participant)
    aliases = study.ids.aliases.items()
    names = [
        participant,
        *(new for old, new in aliases if old.casefold() == participant.casefold()),
    ]
    mine = set(map(canonical_id, names))
    people: list[tuple[str, str]] = []
    files: list[tuple[str, str, str]] = []
    if layout.published.exists():
        with connect(layout.published.resolve(), read_only=True) as release:
            people = release.execute("select participant_id, cohort from participants").fetchall()
            files = _files(release)
    forgotten = forgotten_ids(layout)
    sharing = take_inventory(study, forgotten.__contains__).unclear_codes.get(wanted) or [
        name
        for name, cohort in people
        if canonical_id(name.removeprefix(f"{cohort}-")) == wanted != canonical_id(name)
    ]
    if sharing and wanted not in forgotten:
        raise InputError(
            f"{participant} could be {' or '.join(sharing)}. Give the full ID or, if these are "
            "only spellings, first say under [ids] in study.toml whether they are one person."
        )
    inventory = take_inventory(study, _with_groups(mine, forgotten).__contains__)
    own = {path: sha256 for name, path, sha256 in files if canonical_id(name) in mine}
    # With these, somebody who later gets the same code in another cohort is not forgotten too.
    names += inventory.forgotten_names
    if own.keys().isdisjoint(inventory.forgotten_paths) and not inventory.forgotten_names:
        theirs = (pair for pair in people if canonical_id(pair[0]) in mine)
        names += [f"{cohort}-{name}" for name, cohort in theirs if cohort != DEFAULTS["cohort"]]
    hashes, current = set(own.values()), {canonical_id(name) for name, _ in people}
    names += [name for name in _former_names(layout, hashes) if canonical_id(name) not in current]
    copies = {path for _, path, sha256 in files if sha256 in hashes} - own.keys()
    ids = set(map(canonical_id, names))
    frozen = frozen_holding(layout, ids)
    key = {canonical_id(name): shared for name, shared in read_key(layout).items()}
    return Traces(
        names,
        is_known=bool(inventory.forgotten_paths or frozen or mine & (current | forgotten)),
        sources=inventory.forgotten_paths,
        doubtful=sorted({*inventory.doubtful_paths, *copies} - set(inventory.forgotten_paths)),
        frozen=frozen,
        shared_id=next((key[name] for name in ids if name in key), None),
    )


def _with_groups(ids: set[str], forgotten: set[str]) -> set[str]:
    """These IDs, and the forgotten ones that have the same code in a cohort or site."""
    codes = ids | {canonical_id(name.partition("-")[2]) for name in ids} - {""}
    return ids | {name for name in forgotten if canonical_id(name.partition("-")[2]) in codes}


def _former_names(layout: Layout, hashes: set[str]) -> list[str]:
    """The participants of frozen releases whose files are mostly these, as before a correction."""
    votes: Counter[str] = Counter()
    for frozen in frozen_names(layout) if hashes else ():
        with open_frozen(layout, frozen) as release:
            for name, _, sha256 in _files(release):
                votes[name] += 1 if sha256 in hashes else -1
    return sorted(+votes)
