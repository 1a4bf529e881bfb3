"""Which key each slot of the paths gives: the session, the task, the take and so on."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from speechmart.keys import natural_order
from speechmart.proposal import words
from speechmart.proposal.names import Evidence, Field, Name, compact_dates, loose
from speechmart.proposal.slots import Slot, echoes, find_slots

MOST_COHORTS = 8
_WHEN = ("session", "date", "day")
_NUMBERED_TASK = r"sent(?:ences?)?|phrase|word|item"


class KeyReader:
    """Gives out the keys, from the slots that say what they are to those that only might."""

    def __init__(
        self, names: Sequence[Name], people: Mapping[int, Field], evidence: Evidence
    ) -> None:
        self.fields = {
            file: [person, *(Field("*", "", span) for span in echoes(names[file], person))]
            for file, person in people.items()
        }
        self.doubts: list[str] = []
        self._evidence = evidence
        self._who = {file: person.value for file, person in people.items()}
        self._free = find_slots(names, people)
        self._given: dict[str, Slot] = {}
        self._labelled()
        self._groups()
        self._tasks()
        self._numbers()
        self._leftovers()

    def _of_kind(self, *kinds: str) -> list[Slot]:
        return [slot for slot in self._free if slot.kind in kinds]

    def _has(self, *keys: str) -> bool:
        return any(key in self._given for key in keys)

    def _values(self, key: str) -> dict[int, str]:
        return {file: f.value for file, own in self.fields.items() for f in own if f.key == key}

    def _give(self, slot: Slot, key: str, values: Mapping[int, str] | None = None) -> None:
        """A file that already has the key keeps it, and its piece of this slot stays free."""
        self._free.remove(slot)
        self._given.setdefault(key, slot)
        taken = self._values(key)
        for file, value in (values or slot.values).items():
            span = slot.spans[file]
            if key == "session" and (listed := self._evidence.session(value)):
                if listed.isdigit() and (number := re.search(r"\d+$", value)):
                    span = (span[0] + number.start(), span[1])
                value = listed
            if file not in taken:
                self.fields[file].append(Field(key, value, span))
        if spare := {file: span for file, span in slot.spans.items() if file in taken}:
            self._free.append(replace(slot, spans=spare))

    def _guess(self, slot: Slot, key: str, other: str) -> None:
        shown = ", ".join(sorted(set(slot.values.values()), key=natural_order)[:3])
        if len(slot.levels) > 1:
            self.doubts.append(
                f"{shown} in the paths are taken for the {key}, but could be {other}."
            )
        self._give(slot, key)

    def _is_personal(self, slot: Slot) -> bool:
        """Whether it only says again who the participant is."""
        people = len({self._who[file] for file in slot.spans})
        return slot.follows(self._who) and len(slot.levels) > max(2, people / 2)

    def _is_listed_session(self, slot: Slot) -> bool:
        listed = len(self._evidence.sessions)
        return slot.share(self._evidence.session) >= 0.8 and 2 * len(slot.levels) >= listed > 1

    def _labelled(self) -> None:
        for slot in self._of_kind("session", "day", "take"):
            if self._is_personal(slot) and slot.kind != "day":
                continue
            is_vague = slot.like(r"[st]\d+") and not slot.is_folder
            if not is_vague or self._is_listed_session(slot):
                self._give(slot, slot.kind)
        has_visits = self._has("session") and not self._given["session"].follows(self._who)
        for slot in self._of_kind("date"):
            # One date for all of a person's sessions is their birth or enrolment.
            if not (has_visits and slot.follows(self._who)):
                self._give(slot, "date")
        for slot in self._of_kind("number"):
            may_be_date = not self._has("date") and not slot.follows(self._who)
            if may_be_date and (dates := compact_dates(set(slot.values.values()))):
                self.doubts.append("{} is taken for the date {}.".format(*min(dates.items())))
                self._give(slot, "date", {file: dates[text] for file, text in slot.values.items()})
        for slot in self._of_kind("session"):
            if not self._has(*_WHEN) and not self._is_personal(slot):
                self._guess(slot, "session", "the item or the take")
        for slot in self._of_kind("text"):
            if not self._has("session") and (slot.like("on|off") or self._is_listed_session(slot)):
                self._give(slot, "session")
            elif slot.like(words.DEVICE):
                slot.kind = "device"  # it is the item instead if two devices took one recording

    def _groups(self) -> None:
        """Finds what sorts the people: their cohort, or their site."""
        slots = [s for s in self._of_kind("text", "site") if 1 < len(s.levels) <= MOST_COHORTS]
        for slot in sorted(slots, key=lambda slot: -slot.share(words.names_a_cohort)):
            is_constant = slot.follows(self._who)
            if slot.share(words.names_a_cohort) >= 0.3 and (is_constant or slot.is_before):
                if not self._has("cohort"):
                    self._give(slot, "cohort")
            elif slot.like(words.SITE) and (is_constant or slot.is_before):
                self._give(slot, "site")
            elif slot.like(words.SEX) and slot.is_before and not is_constant:
                self._qualify_people(slot)
            elif (
                slot.is_folder
                and is_constant
                and not (self._has("cohort") or self._is_personal(slot))
                and not (slot.like(rf"{words.SEX}|{words.SPLIT}") or slot.share(words.names_a_task))
            ):
                self._guess(slot, "cohort", "a site or a batch")
        for groups in (self._values("cohort"), self._values("site")):  # Each may number its own.
            self._who = {file: f"{groups.get(file, '')} {who}" for file, who in self._who.items()}

    def _qualify_people(self, slot: Slot) -> None:
        """Where men and women are numbered apart, the sex is part of the ID."""
        for file, value in slot.values.items():
            self._who[file] = f"{value}-{self._who[file]}"
            self.fields[file][0] = self.fields[file][0]._replace(value=self._who[file])
        self.doubts.append(f"One code is in several folders, so IDs are like {self._who[file]}.")
        self._free.remove(slot)

    def _tasks(self) -> None:
        def known(slot: Slot) -> float:
            return slot.share(lambda v: words.names_a_task(v) or loose(v) in self._evidence.tasks)

        def rank(slot: Slot) -> tuple[bool, float, int]:
            return not slot.follows(self._who), round(known(slot), 1), len(slot.levels)

        for slot in sorted(self._of_kind("text"), key=rank, reverse=True):
            varies, is_new = not slot.follows(self._who), not self._has("task")
            tasks = self._values("task")
            if is_new and varies and slot.is_folder and slot.is_before and not known(slot):
                self._guess(slot, "task", "cohorts that number their people alike")
            elif known(slot) >= 0.5 or (varies and is_new):
                self._give(slot, "task")
            elif varies and slot.is_folder and not (self._has(*_WHEN) or slot.follows(tasks)):
                self._guess(slot, "session", "a condition")

    def _numbers(self) -> None:
        task, tasks = self._given.get("task"), self._values("task")
        slots = [
            slot
            for slot in self._of_kind("number")
            if slot.like(r"0?\d\d?") and (len(slot.levels) == 1 or not slot.follows(self._who))
        ]
        for slot in slots:
            ends_name = not slot.is_folder and not any(
                other.comes_after(slot) for other in [*slots, *filter(None, [task])]
            )
            needs_session = not self._has(*_WHEN)
            if task and len(slot.levels) > 1 and slot.follows(tasks) and not ends_name:
                continue  # the task's place in the protocol
            if needs_session and self._is_listed_session(slot):
                self._give(slot, "session")
            elif ends_name and not self._has("take"):
                self._take_or_item(slot, tasks)
            elif len(slot.levels) == 1 or ends_name:
                continue
            elif needs_session and (slot.is_folder or (task and task.comes_after(slot))):
                self._guess(slot, "session", "the item or the take")
            elif not self._has("task"):
                self._guess(slot, "task", "the session or the item")

    def _take_or_item(self, slot: Slot, tasks: Mapping[int, str]) -> None:
        """The number in sentence_3 says which sentence, and that in vowel_3 which attempt."""
        items = [f for f in slot.spans if words.is_like(_NUMBERED_TASK, tasks.get(f, ""))]
        if len(items) == len(slot.spans):
            self._give(slot, "item")
            return
        takes = dict(slot.spans)
        for file in items:  # each becomes a task, since one pattern cannot give both keys
            own, name = self.fields[file], slot.names[file]
            for at, (key, _, span) in enumerate(own):
                if key == "task" and span and 0 <= slot.spans[file][0] - span[1] <= 1:
                    span = (span[0], takes.pop(file)[1])
                    own[at] = Field("task", name[span], span)
        self._free[self._free.index(slot)] = slot = replace(slot, spans=takes)
        if self._has(*_WHEN):
            self._give(slot, "take")
        else:
            self._guess(slot, "take", "the session")

    def _leftovers(self) -> None:
        """Uses a remaining slot only if it tells apart files that are otherwise one recording."""
        for slot in sorted(self._free, key=lambda slot: (slot.kind == "code", slot.is_folder)):
            if not self._tells_apart(slot):
                if slot.kind == "device":
                    self._add(slot, "device")
                elif len(slot.levels) > 1 or slot.kind == "clock":
                    self._add(slot, "*")
            elif slot.is_folder and slot.kind != "text" and not self._has(*_WHEN):
                self._guess(slot, "session", "the item or the take")
            elif slot.kind in ("clock", "code") and not self._has("take"):
                self._give(slot, "take")
            else:
                self._add(slot, "item")

    def _tells_apart(self, slot: Slot) -> bool:
        alike = defaultdict(set)
        for file, own in self.fields.items():
            identity = frozenset((f.key, loose(f.value)) for f in own if f.key != "*")
            alike[identity].add(loose(slot.values.get(file, "")))
        return any(len(values) > 1 for values in alike.values())

    def _add(self, slot: Slot, key: str) -> None:
        for file, value in slot.values.items():
            self.fields[file].append(Field(key, value, slot.spans[file]))
