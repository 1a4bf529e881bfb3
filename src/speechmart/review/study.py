"""What the app knows of a study: its latest release, its files and the decisions so far."""

import getpass
import threading
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from speechmart.inventory.decisions import FILE, NUMBERS, Decision, Review, read_review, short_hash
from speechmart.inventory.files import current_hash
from speechmart.inventory.recording import ListedRecording
from speechmart.inventory.scan import take_inventory
from speechmart.problems import InputError
from speechmart.review.queue import as_dicts, load_main_values, queue
from speechmart.review.sheet import append_decision
from speechmart.settings.load import load_study
from speechmart.warehouse.connection import connect
from speechmart.warehouse.forget import forgotten_ids
from speechmart.warehouse.inputs import scan, signature
from speechmart.warehouse.layout import Layout
from speechmart.warehouse.release import open_release

Rows = list[dict[str, Any]]
COPIED = "problems recordings recording_readings sessions retest_outliers feature_catalog"


def release_name(layout: Layout) -> str:
    """Changes whenever a release is published, or erased."""
    return signature(layout.published.stat()) if layout.published.exists() else ""


class ReviewedStudy:
    """One release of a study. The server opens another when a run has published."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.settings = layout, load_study(layout.study)
        self.release = open_release(layout)
        self.release_name = release_name(layout)
        if not self.rows("from duckdb_tables() where table_name = 'review_decisions'"):
            raise InputError("An earlier speechmart published this study. Run it again first.")
        self.is_forgotten = forgotten_ids(layout).__contains__
        self.memory = connect(":memory:")
        for name in COPIED.split():
            self.memory.from_arrow(self.release.sql(f"from {name}").to_arrow_table()).create(name)
        load_main_values(self.release, self.memory)
        self.queue = queue(self.memory)
        self._lock = threading.RLock()
        self._review: tuple[object, Review] | None = None

    def rows(self, sql: str, parameters: Sequence[object] = (), memory: bool = False) -> Rows:
        with (self.memory if memory else self.release).cursor() as cursor:
            return as_dicts(cursor.execute(sql, parameters))

    @cached_property
    def _listed(self) -> dict[str, ListedRecording]:
        found = take_inventory(self.settings, self.is_forgotten)
        return {recording.recording_id: recording for recording in found.before_review}

    def recordings(self) -> dict[str, ListedRecording]:
        """The study's recordings by ID, before any decision. No other file is ever served."""
        with self._lock:
            return self._listed

    def recording(self, name: str) -> ListedRecording:
        if name not in self.recordings():
            raise InputError(f"The study has no recording {name}.", "not_found")
        return self.recordings()[name]

    def hash_of(self, path: str) -> str | None:
        return current_hash(self.layout.study / path)

    def review(self) -> Review:
        """Read again whenever the sheet has changed, whether here, in another tab or by hand."""
        with self._lock:
            seen = scan(self.layout, [FILE])
            if self._review is None or self._review[0] != seen:
                listed = list(self.recordings().values()) if seen else []
                self._review = (
                    seen,
                    read_review(self.layout.study, listed, self.hash_of, self.is_forgotten),
                )
            return self._review[1]

    def decide(self, name: str, given: Mapping[str, Any]) -> Decision:
        recording, decision = self.recording(name), decision_from(given)
        decision.applied_to(recording)  # refuses an impossible value
        if decision.decision == "exclude" and not decision.reason:
            raise InputError("Say why it is excluded.")
        about: dict[str, Any] = {
            "reviewer": str(given.get("reviewer") or "").strip() or getpass.getuser(),
            "decided_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            # A row of a feature table has no file of its own.
            "file_hash": short_hash(self.hash_of(recording.path) or "")
            if recording.files
            else None,
        }
        decision = Decision(**vars(decision) | about)
        append_decision(self.layout, recording, decision)
        return decision


def decision_from(given: Mapping[str, Any]) -> Decision:
    """A decision from a request's fields, in which an empty one is not set."""
    try:
        numbers = {n: float(given[n]) for n in NUMBERS if given.get(n) not in (None, "")}
    except (TypeError, ValueError):
        raise InputError("Times, pitches and the channel must be numbers.") from None
    texts = {name: " ".join(str(given.get(name) or "").split()) for name in ("decision", "reason")}
    return Decision(**numbers, **{name: text or None for name, text in texts.items()})  # type: ignore[arg-type]
