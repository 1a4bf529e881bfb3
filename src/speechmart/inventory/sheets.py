"""Listing a sheet: finding its columns, and making an entry of each row."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from speechmart.clutter import is_clutter
from speechmart.inventory.files import Files, sas_catalogs
from speechmart.inventory.headers import guess_column, is_life_event, plain
from speechmart.inventory.listing import Entry, Listing, exists, list_pattern, naming, read_file
from speechmart.keys import IDENTITY, KEYS, SITE_NAMES, canonical_id
from speechmart.problems import InputError
from speechmart.readers.sheets import Sheet, fold_header, read_sheet
from speechmart.readers.sheets.dates import is_date
from speechmart.settings.patterns import is_pattern, placeholders, tidy_path
from speechmart.settings.sources import STANDARD, WHEN, FileSource, SheetSource, Source
from speechmart.settings.study import Study

# Other headers that are taken for our names.
_ALIASES = {
    "participant": ("participant_id", "record_id"),
    "session": ("session_id",),
    "date": ("session_date", "acq_time"),
    "path": ("file", "filename"),
    "start": ("start_s", "onset", "tmin"),
    "end": ("end_s", "offset", "tmax"),
    "label": ("text", "phrase"),
}


def list_sheets(study: Study, source: SheetSource, files: Files) -> list[Listing]:
    """The source's sheet, or those that its pattern matches, stacked where their headers agree."""
    if not is_pattern(source.path) or exists(study, source.path):
        return [list_sheet(study, source, source.path)]
    matched = {entry.path: entry for entry in list_pattern(study, source, files, {}).entries}
    required = [key for key in ["participant"] if key not in placeholders(source.path)]
    by_header: dict[tuple[str, ...], dict[str, Sheet]] = defaultdict(dict)
    for path in matched:
        sheet = open_sheet(study, source, path, [*source.columns.values(), *required])
        by_header[tuple(sheet.header)][path] = sheet
    if source.section == "feature_tables" and len(by_header) > 1:
        first, second = (next(iter(sheets)) for sheets in list(by_header.values())[:2])
        message = f"{first} and {second} have different columns, so they cannot be one table"
        raise InputError(message, "missing_column")
    listings = []
    for sheets in by_header.values():
        stacked = Sheet.stack(sheets)
        # Each file need only have some of the mapped columns, as in BIDS's phenotype folder.
        with naming(next(iter(sheets))):
            has = {ours: theirs for ours, theirs in source.columns.items() if stacked.find(theirs)}
            narrowed = source.model_copy(update={"columns": has})
            listings.append(
                _list_rows(narrowed, tidy_path(source.path), stacked, required, matched)
            )
    for name in source.columns.keys() - {n for listing in listings for n in listing.columns}:
        message = f"{source.path}: no file has the column {source.columns[name]!r}"
        raise InputError(message, "missing_column")
    return listings


def list_sheet(
    study: Study, source: Source, path: str, required: Sequence[str] = ("participant",)
) -> Listing:
    """A sheet that cannot be read stops the run, since going on would publish wrong tables."""
    path = tidy_path(path)
    expect = [*source.columns.values(), *(name for name in required if name not in source.columns)]
    sheet = open_sheet(study, source, path, expect)
    with naming(path):
        return _list_rows(source, path, sheet, required, {})


def open_sheet(study: Study, source: Source, path: str, expect: Collection[str]) -> Sheet:
    with naming(path):
        catalog = next((file for file in sas_catalogs(path) if exists(study, file)), None)
        labels = read_file(study, catalog) if catalog else None
        data = read_file(study, path)
        return read_sheet(path, data, expect=expect, worksheet=source.sheet, catalog=labels)


def _list_rows(
    source: Source, path: str, sheet: Sheet, required: Sequence[str], files: Mapping[str, Entry]
) -> Listing:
    """`files` holds what each file's path says, where the source has a pattern."""
    columns = _find_columns(source, sheet)
    for name in required:
        if name not in columns and name not in source.fixed:
            raise InputError(
                f'which column is the {name}? Add {name} = "…" to columns in '
                f"[[{source.section}]]. It has {', '.join(sheet.columns[:30])}",
                "missing_column",
            )
    if source.section == "participants" and "participant" in columns:
        codes = list(filter(None, sheet.text(columns["participant"])))
        if len(set(codes)) < len(codes):  # With a row for each visit, the first visit counts.
            columns |= unmapped_time_columns(sheet, columns.values())
    sheet = _without_codes(sheet, source, columns)
    texts = {
        # "na" is a syllable. A session's code keeps its order, which its label would lose.
        key: sheet.text(columns[key], verbatim=key in ("task", "item"), coded=key == "session")
        for key in KEYS
        if key in columns
    }
    site = next(filter(None, (columns.get(n) or sheet.find(n) for n in SITE_NAMES)), None)
    sites = sheet.text(site) if site else [None] * len(sheet)
    entries, whole = [], Entry(source.fixed, path, path)
    for row, number in enumerate(sheet.row_numbers):
        file = files[sheet.files[row]] if sheet.files else whole
        keys = {key: text for key, column in texts.items() if (text := column[row])} | file.keys
        where = f"{file.path} row {number}"
        entries.append(replace(file, keys=keys, where=where, site=file.site or sites[row]))
    return Listing(source, path, entries, sheet, columns, bool(columns.keys() & set(WHEN)))


def _without_codes(sheet: Sheet, source: Source, columns: Mapping[str, str]) -> Sheet:
    """Empty the cells that hold a declared code. Participant 999 and day 99 are real."""
    names = [columns[key] for key in (*IDENTITY, "path", "start", "end") if key in columns]
    codes = source.missing or []
    likely_days = [code for code in codes if not isinstance(code, str) and 0 <= code < 999]
    sheet = sheet.blank(likely_days, [*names, columns.get("day", "")])
    return sheet.blank([code for code in codes if code not in likely_days], names)


def _find_columns(source: Source, sheet: Sheet) -> dict[str, str]:
    columns = {ours: sheet.require(theirs) for ours, theirs in source.columns.items()}
    named = [name for key in ("ignore", "assessments", "keep") for name in getattr(source, key, ())]
    taken = set(map(fold_header, [*columns.values(), *named]))
    # Scores and exclusions that say how they find their session need no second way.
    settled = source.section in ("assessments", "exclusions") and columns.keys() & set(WHEN)
    for name in source.known_columns:
        if name in columns or name in source.fixed or (settled and name in WHEN):
            continue
        found = next(filter(None, map(sheet.find, (name, *_ALIASES.get(name, ())))), None)
        if not found and name in STANDARD:
            found = next((c for c in sheet.columns if guess_column(c) == name), None)
        if not found and name == "session":  # Bridge2AI-Voice writes vhi_session_id.
            ends_so = [column for column in sheet.columns if column.endswith("_session_id")]
            found = ends_so[0] if len(ends_so) == 1 else None
        if found and fold_header(found) not in taken:
            columns[name] = found
    return columns


def unmapped_time_columns(sheet: Sheet, mapped: Collection[str]) -> dict[str, str]:
    """The columns that seem to give each row's session, date or day, by their names or cells."""
    found: dict[str, str] = {}
    for column in sheet.columns:
        if column in mapped or is_life_event(column) or sheet.header.count(column) > 1:
            continue
        cells = list(filter(None, sheet.text(column)))[:50]
        is_named_date = "date" in plain(column)
        # A bare number could be a spreadsheet's count of days, but only under a date's name.
        dates = [c for c in cells if is_date(c) and (is_named_date or not _is_number(c))]
        key = "date" if 2 * len(dates) > len(cells) else guess_column(column)
        if plain(column).rstrip("s") in ("week", "month", "event", "eventname", "wave", "occasion"):
            key = "session"
        if key in WHEN and cells:
            found.setdefault(key, column)
    return found


def _is_number(text: str) -> bool:
    return text.replace(",", ".").replace(".", "", 1).isdigit()


def use_session_labels(listing: Listing, recorded: Collection[str]) -> None:
    """Name sessions by their value labels, if more of those are among the recordings' sessions."""
    if listing.sheet is None or not listing.sheet.value_labels:
        return
    labels = listing.sheet.value_labels.get(listing.columns.get("session", ""), {})
    by_code, by_label = (
        sum(canonical_id(text) in recorded for text in texts) for texts in (labels, labels.values())
    )
    for entry in listing.entries if by_label > by_code else ():
        if entry.keys.get("session") in labels:
            entry.keys["session"] = labels[entry.keys["session"]]


def list_manifest(study: Study, source: FileSource) -> Listing:
    """Its paths start from its own folder or from the study's, whichever holds the files."""
    listing = list_sheet(study, source, source.manifest or "", ("path", "participant"))
    assert listing.sheet is not None
    named = [tidy_path(path or ".") for path in listing.sheet.text(listing.columns["path"])]
    options = [
        [posixpath.normpath(posixpath.join(base, path)) for path in named]
        for base in dict.fromkeys([posixpath.dirname(listing.path), ""])
    ]
    paths = max(options, key=lambda paths: sum(exists(study, path) for path in paths[:200]))
    for entry, path in zip(listing.entries, paths, strict=True):
        entry.path = path
    names = [posixpath.basename(path) for path in paths]
    listing.keep([row for row, name in enumerate(names) if name == "." or not is_clutter(name)])
    return listing
