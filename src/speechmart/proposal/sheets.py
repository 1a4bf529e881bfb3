"""The sections of study.toml that one sheet gives.

Only keys, scores, the cohort, age, sex and site are mapped, since any other column may be private.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from speechmart.inventory.headers import plain
from speechmart.inventory.sessions import iso_date
from speechmart.keys import KEYS, SITE_NAMES, canonical_id, spellings
from speechmart.proposal import words
from speechmart.proposal.keys import MOST_COHORTS
from speechmart.proposal.numbers import MANY_FEATURES, Numbers, identifier
from speechmart.proposal.tables import Table
from speechmart.settings.sources import STANDARD, WHEN

_TRAITS = ("cohort", "arm", "site", *STANDARD)


class Block(NamedTuple):
    section: str
    keys: dict[str, Any]
    is_used: bool = True  # or else it is written as a comment


class SheetReader:
    """`recorded` has the keys of every recording, and `person` is the sheet's column of IDs."""

    def __init__(self, table: Table, person: str, recorded: Sequence[Mapping[str, str]]) -> None:
        self.table, self.person, self.recorded = table, person, recorded
        self.doubts: list[str] = []
        self.tasks: set[str] = set()  # those that a table of times cuts out
        self.has_dates = any(
            keys.keys() & {"date", "day"} or iso_date(keys.get("session", "")) for keys in recorded
        )
        self.labels = {canonical_id(keys["session"]) for keys in recorded if "session" in keys}
        self.columns = {k: name for k, name in table.named.items() if name != person}
        self.columns["participant"] = person
        self.columns.pop("cohort", None)
        self.columns |= self._groups()
        for name in table.cells:  # A column of the sessions' labels may have any header.
            levels = set(map(canonical_id, table.values(name)))
            if len(levels) > 1 and levels <= self.labels and not any(map(str.isdigit, levels)):
                self.columns.setdefault("session", name)
        if "day" in self.columns and not table.sheet.numeric([self.columns["day"]], [])[0]:
            del self.columns["day"]
        self.numbers = Numbers(table, self.columns, has_files=bool(recorded))

    def people_with_a_cohort(self) -> set[str]:
        cohorts = self.table.cells.get(self.columns.get("cohort", ""), [])
        rows = zip(self.table.cells[self.person], cohorts, strict=False)
        return {canonical_id(person) for person, cohort in rows if cohort}

    def feature_table(self) -> Block:
        name = identifier(self.table.title, ascii_only=True) or "table"
        keys = {"name": name} | self._source(*KEYS, *STANDARD)
        scores = {"assessments": self.numbers.named_scores} if self.numbers.named_scores else {}
        return Block("feature_tables", keys | scores, not self.recorded)

    def manifest(self) -> Block:
        keys = self._source(*KEYS, *STANDARD, "site", "path")
        return Block("recordings", {"manifest": keys.pop("path")} | keys)

    def blocks(self) -> Iterator[Block]:
        table, columns = self.table, self.columns
        if "reason" in columns and "exclu" in str(table).lower():
            yield Block("exclusions", self._source(*KEYS, "reason"))
            return
        if times := self._phrase_times():
            keys = self._source("participant", "session", "task", "path")
            keys["columns"] |= times
            self.tasks = {
                text for text in table.values(times["label"]) if words.guess_task(text).kind
            }
            yield Block("phrases", keys)
            return
        when = self._when()
        scores = list(self._assessments(when))
        is_list = not (scores or self._has(*WHEN)) and len(table.sheet.columns) < MANY_FEATURES
        if self._has(*_TRAITS) or (is_list and table.has_one_row_each(self.person)):
            yield Block("participants", self._source("participant", *_TRAITS))
        dating = [key for key in when if key != "session"]
        if (
            dating
            and "session" in when
            and not self.has_dates
            and table.is_constant(columns[dating[0]], self.person, columns["session"])
        ):
            yield Block("sessions", self._source("participant", *when, "device"))
        yield from scores

    def _has(self, *keys: str) -> bool:
        return any(key in self.columns for key in keys)

    def _source(self, *names: str) -> dict[str, Any]:
        worksheet = {"sheet": self.table.worksheet} if self.table.worksheet else {}
        columns = {name: self.columns[name] for name in names if name in self.columns}
        return {"path": self.table.path} | worksheet | {"columns": columns}

    def _groups(self) -> dict[str, str]:
        """A column sorts the people only if it is constant within a person and has few levels."""
        table, found = self.table, {}
        people = len(table.values(self.person))
        for name in sorted(table.cells, key=lambda name: plain(name) not in ("cohort", "group")):
            levels, header = {canonical_id(text) for text in table.values(name)}, plain(name)
            if name == self.person or not levels or not table.is_constant(name, self.person):
                continue
            if header.removesuffix("id") in SITE_NAMES:
                found["site"] = name
                continue
            is_known = 2 * sum(map(words.names_a_cohort, levels)) >= len(levels)
            is_named = words.is_like(
                r"(study|subject|treatment)?(cohort|group|arm)|dx|diagnos.*", header
            )
            is_vague = header in ("status", "label", "class", "condition", "category", "type")
            is_coded = is_vague and levels == {"0", "1"}
            if not (is_named or is_coded or (is_known and (is_vague or len(levels) > 1))):
                continue
            if len(levels) > max(2, min(MOST_COHORTS, people / 2)) or max(map(len, levels)) > 40:
                self.doubts.append(
                    f"{name!r} in {table} has {len(levels)} values, so it is not made the cohort."
                )
            elif "cohort" not in found:
                found["cohort"] = name
            elif header.endswith("arm"):
                found["arm"] = name
        return found

    def _when(self) -> list[str]:
        """The keys by which this sheet's rows can find the recordings' sessions."""
        own = self.table.values(self.columns["session"]) if self._has("session") else set()
        shared = self.labels.intersection(map(canonical_id, own))
        by_label = ["session"] if 2 * len(shared) >= min(len(own), len(self.labels)) > 0 else []
        return by_label + [key for key in ("date", "day") if key in self.columns][:1]

    def _phrase_times(self) -> dict[str, str]:
        shapes = {
            "start": r"(start|begin|onset|tmin|from)(s|sec|time)?",
            "end": r"(end|stop|offset|tmax|to)(s|sec|time)?",
        }
        found = {
            k: n
            for k, s in shapes.items()
            for n in self.numbers.values
            if words.is_like(s, plain(n))
        }
        label = [n for n in self.table.cells if plain(n) in ("label", "phrase", "item", "text")]
        return found | {"label": label[0]} if len(found) == 2 and label else {}

    def _assessments(self, when: list[str]) -> Iterator[Block]:
        table = self.table
        by_date: dict[str | None, list[str]] = defaultdict(list)
        for name in [self.numbers.long["value"]] if self.numbers.long else self.numbers.scores():
            by_date[self.numbers.date_of(name)].append(name)
        for date, scores in by_date.items():
            keys = self._source("participant", *when)
            if date:
                keys["columns"].pop("day", None)
                keys["columns"]["date"] = date
            measure = [self.numbers.long["measure"]] if self.numbers.long else []
            is_one_visit = all(table.is_constant(n, self.person, *measure) for n in scores)
            if self._has(*WHEN) and not (self.has_dates or self.labels) and is_one_visit:
                keys["every_session"] = True
            is_single = all(
                table.is_constant(n, *keys["columns"].values(), *measure) for n in scores
            )
            if not is_single:
                self.doubts.append(
                    f"{table} has several scores for one session, so they are not used."
                )
            keys["columns"] |= self.numbers.long or {
                self.numbers.measure(name): name for name in scores
            }
            yield Block("assessments", keys | self.numbers.limits(scores), is_single)

    def near_misses(self) -> Iterator[str]:
        """IDs that match nobody, but are a slip away from someone whom this sheet lacks."""
        listed = spellings(self.table.values(self.person))
        people = spellings({keys["participant"] for keys in self.recorded})
        lacking = sorted(people.keys() - listed.keys())[:100]
        for code in sorted(listed.keys() - people.keys())[:100]:
            number = re.sub(r"\D", "", code)
            alike = [other for other in lacking if re.sub(r"\D", "", other) == number]
            for other in difflib.get_close_matches(code, alike, 1, 0.8):
                yield (
                    f"{listed[code]} in {self.table} could be {people[other]}. If so, add "
                    f'aliases = {{ "{listed[code]}" = "{people[other]}" }} under [ids].'
                )
