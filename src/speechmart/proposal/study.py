"""A proposal for a whole folder: its files first, and then the sheets that speak of them."""

import itertools
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechmart.inventory.files import Files
from speechmart.inventory.headers import plain
from speechmart.inventory.listing import is_printable
from speechmart.keys import IDENTITY, canonical_id, spellings
from speechmart.problems import InputError, first_few
from speechmart.proposal import words
from speechmart.proposal.kinds import Kind, kinds_of_file, sheet_paths
from speechmart.proposal.layout import Layout, read_layout
from speechmart.proposal.names import Evidence, loose
from speechmart.proposal.numbers import MANY_FEATURES
from speechmart.proposal.sheets import Block, SheetReader
from speechmart.proposal.tables import (
    Table,
    gather_evidence,
    listed_files,
    pair_redcap,
    read_tables,
)
from speechmart.readers.redcap.headers import read_event
from speechmart.settings.patterns import tidy_path
from speechmart.settings.sources import WHEN

_BIDS_SESSIONS = re.compile(r"(.*/)?sub-[^/]+/(sub-[^/]+_)?sessions\.tsv")


class Proposal:
    """What `init` would write, and which of its guesses are weak."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.blocks: list[Block] = []
        self.new_sheets: dict[str, str] = {}  # each new file's name and text
        self.doubts: list[str] = []
        self.recorded: list[dict[str, str]] = []  # the keys of each recording
        self.tasks: set[str] = set()
        self.has_prompts = False
        self._layouts: list[tuple[str, Layout]] = []
        paths = list(filter(is_printable, Files(folder).below("")))
        kinds = list(kinds_of_file(paths))
        tables = list(read_tables(folder, sheet_paths(paths, kinds), self.doubts))
        redcap = pair_redcap(tables)
        tables = [table for table in tables if all(table is not pair[1] for pair in redcap)]
        exported = [table for exports, _ in redcap for table in exports]
        evidence = gather_evidence(tables, exported, kinds[0].files or kinds[1].files)
        manifest = self._find_manifest(tables, kinds[0].files)
        for kind in kinds[1:] if manifest else kinds:
            if kind.files:
                self._read_files(kind, evidence)
        self._read_sheets([t for t in tables if t not in exported], manifest, bool(redcap))
        for exports, dictionary in redcap:
            self._add_redcap(exports[-1], dictionary)
        self._add_bids_sessions(paths)
        if not redcap:
            self._add_cohorts_from_ids()
        for section, layout in self._layouts:
            self._add_files(section, layout)
        if not self.recorded and all(block.section != "articulography" for block in self.blocks):
            message = f"{folder} holds no recordings, transcripts or table of features"
            advice = "run `speechmart init` on the folder that does"
            raise InputError(f"{message}; {advice}", "no_match")

    @property
    def _people(self) -> set[str]:
        return {canonical_id(keys["participant"]) for keys in self.recorded}

    def _find_manifest(self, tables: Sequence[Table], audio: Sequence[str]) -> Table | None:
        """A sheet that a run can use as it is: it has the files' paths, and tells them apart."""
        for table in tables:
            if "path" not in table.named or not (listed := listed_files(table, audio)):
                continue
            home, given = posixpath.dirname(table.path), table.values(table.named["path"])
            paths = {
                posixpath.normpath(posixpath.join(base, tidy_path(path)))
                for path in given
                for base in ("", home)
            }
            identities = {
                tuple(keys.get(key) for key in (*IDENTITY, "date")) for keys in listed.values()
            }
            if paths >= listed.keys() and len(identities) >= 0.95 * len(listed) >= 0.45 * len(
                audio
            ):
                self._remember(list(listed.values()))
                self.has_prompts = bool(table.sheet.find("text"))
                return table
        return None

    def _remember(self, rows: list[dict[str, str]]) -> None:
        self.recorded += rows
        self.tasks |= {keys["task"] for keys in rows if "task" in keys}

    def _read_files(self, kind: Kind, evidence: Evidence) -> None:
        section, files, extra = kind
        if self.recorded:  # Other files must name people and tasks as the recordings do.
            known = {loose(keys["participant"]): keys["participant"] for keys in self.recorded}
            evidence = Evidence(
                [known], sessions=evidence.sessions, tasks=set(map(loose, self.tasks))
            )
        layout = read_layout(files, evidence)
        if extra is not None:
            self.blocks += [
                Block(section, {"path": t} | extra, False) for t in layout.templates()[:2]
            ]
        elif layout.fields:
            self._remember(layout.rows())
            self.doubts += layout.doubts
            self._layouts.append((section, layout))

    def _add_files(self, section: str, layout: Layout) -> None:
        if patterns := layout.patterns(spellings(self.tasks).values()):
            self.blocks += [Block(section, {"path": pattern}) for pattern in patterns]
            return
        self.blocks.append(
            Block(section, {"manifest": self._add_sheet(section, layout.manifest())})
        )

    def _add_sheet(self, title: str, text: str) -> str:
        """Adds a file to be written, under a name that is not in use."""
        names = (f"{title}{f'-{n}' * (n > 1)}.csv" for n in itertools.count(1))
        name = next(name for name in names if not posixpath.lexists(self.folder / name))
        self.new_sheets[name] = text
        return name

    def _add_cohorts_from_ids(self) -> None:
        """IDs such as PD01 and HC01 give the cohort, if nothing else does."""
        given = [*self.recorded, *(b.keys.get("columns", {}) for b in self.blocks if b.is_used)]
        ids = sorted(spellings({keys["participant"] for keys in self.recorded}).values())
        found = [re.fullmatch(rf"({words.COHORT})[-_ ]?\d+", code, re.IGNORECASE) for code in ids]
        cohorts = {match[0]: match[1] for match in found if match and match[1].isalpha()}
        is_told = len(cohorts) == len(ids) and len(spellings(cohorts.values())) > 1
        if is_told and not any("cohort" in keys for keys in given):
            text = "".join(f"{person},{cohort}\n" for person, cohort in cohorts.items())
            path = self._add_sheet("cohorts", f"participant,cohort\n{text}")
            self.blocks.append(Block("participants", {"path": path}))

    def _read_sheets(self, tables: list[Table], manifest: Table | None, has_redcap: bool) -> None:
        for least in (MANY_FEATURES, 1):
            if self.recorded:
                break
            used = [table for table in tables if self._add_feature_table(table, least)]
            tables = [table for table in tables if table not in used]
        people = self._people
        columns = {table: table.column_of(people) for table in tables}
        readers = [SheetReader(t, person, self.recorded) for t, person in columns.items() if person]
        if unused := [str(table) for table, person in columns.items() if not person]:
            self.doubts.append(
                f"Not used, as no column has these participants: {first_few(unused)}."
            )
        features = [
            r
            for r in readers
            if r.numbers.feature_count >= MANY_FEATURES and r.table is not manifest
        ]
        self.blocks += [reader.feature_table() for reader in features]
        # A table of features repeats what the study's own sheets say, and not always rightly.
        if len(features) < len(readers) or has_redcap:
            readers = [reader for reader in readers if reader not in features]
        self._settle_cohorts(readers)
        for reader in readers:
            blocks = list(reader.blocks())
            if reader.table is manifest:
                blocks = [reader.manifest(), *(b for b in blocks if b.section == "assessments")]
            self.blocks += blocks
            self.tasks = self.tasks or reader.tasks
            self.doubts += [*reader.doubts, *list(reader.near_misses())[:3]]

    def _add_feature_table(self, table: Table, least_features: int) -> bool:
        """Where there are no files, the rows of each table of features are the recordings."""
        if not table.id_columns:
            return False
        if (
            reader := SheetReader(table, table.id_columns[0], [])
        ).numbers.feature_count < least_features:
            return False
        self.blocks.append(reader.feature_table())
        self.doubts += reader.doubts
        cells = {key: table.cells[name] for key, name in reader.columns.items()}
        rows = (dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True))
        self._remember([{k: v for k, v in row.items() if v} for row in rows if row["participant"]])
        return True

    def _settle_cohorts(self, readers: Sequence[SheetReader]) -> None:
        """Folders and sheets seldom spell cohorts alike, so only one of them is asked."""
        rows = [keys for _, layout in self._layouts for keys in layout.rows() if "cohort" in keys]
        filed = {(canonical_id(keys["participant"]), keys["cohort"].casefold()) for keys in rows}
        people = {person for person, _ in filed}
        if len(people) < len(filed):
            return  # Both are needed to tell apart people who share a code.
        listed = {person for reader in readers for person in reader.people_with_a_cohort()}
        for _, layout in self._layouts if people <= listed else ():
            layout.forget("cohort")
        for reader in () if people <= listed else readers:
            reader.columns.pop("cohort", None)

    def _add_redcap(self, export: Table, dictionary: Table) -> None:
        keys: dict[str, Any] = {"data": export.path, "dictionary": dictionary.path}
        person = export.column_of(self._people)
        if person and person != export.sheet.columns[0]:
            names, labels = (dictionary.cells[dictionary.sheet.columns[at]] for at in (0, 4))
            keys["columns"] = {
                "participant": dict(zip(labels, names, strict=True)).get(person, person)
            }
        elif self.recorded and not person:
            self.doubts.append(f"The records of {export} do not match the recordings' names.")
        # A run matches month_3 to Month 3 by itself, but not to M3.
        filed = Evidence(sessions={loose(s): s for k in self.recorded if (s := k.get("session"))})
        events = export.values(export.named["session"]) if "session" in export.named else ()
        sessions = {event: filed.session(read_event(event).name) for event in sorted(events)}
        if unlike := {
            e: s for e, s in sessions.items() if s and plain(s) != plain(read_event(e).name)
        }:
            keys["events"] = unlike
        self.blocks.append(Block("redcap", keys))

    def _add_bids_sessions(self, paths: Sequence[str]) -> None:
        """Each participant may have a sheet of sessions, which is of use if it dates them."""
        found = [path for path in paths if _BIDS_SESSIONS.fullmatch(path)]
        for table in read_tables(self.folder, found[:20], []):
            columns = {key: table.named[key] for key in (*WHEN, "age") if key in table.named}
            if "session" in columns and len(columns) > 1:
                pattern = re.sub(r"sub-[^/]+/[^/]+$", "sub-{participant}/*sessions.tsv", table.path)
                self.blocks.append(Block("sessions", {"path": pattern, "columns": columns}))
                return
