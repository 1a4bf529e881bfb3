"""What the app's pages can ask for."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from collections.abc import AsyncIterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import asynccontextmanager
from multiprocessing import get_context, parent_process
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from speechmart.features.registry import chosen_sets, set_names
from speechmart.inventory.recording import ListedRecording
from speechmart.problems import InputError
from speechmart.readers.audio.decoding import Track
from speechmart.review import sound, views
from speechmart.review.measuring import measure
from speechmart.review.queue import MAIN_SETS
from speechmart.review.study import ReviewedStudy, decision_from, release_name
from speechmart.warehouse.layout import Layout

WORKERS = 2  # so that a long recording does not hold up the next
MOST_COLUMNS = 4000
Query = dict[str, Any]


class Api:
    """The methods `get_NAME` and `post_NAME` answer requests for `api/NAME`."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._opened = layout, ReviewedStudy(layout)
        self._lock = threading.Lock()
        self._run: subprocess.Popen[str] | None = None
        self._last_run: dict[str, Any] = {}
        self._workers = self._new_workers()

    @property
    def _study(self) -> ReviewedStudy:
        with self._lock:
            if release_name(self._layout) != self._opened.release_name:
                self._opened = ReviewedStudy(self._layout)
            return self._opened

    def _new_workers(self) -> ProcessPoolExecutor:
        """Praat keeps the interpreter's lock, and could crash, so it runs in other processes."""
        return ProcessPoolExecutor(WORKERS, get_context("spawn"), _start_worker)

    def _tried(self, query: Query) -> ListedRecording:
        """The recording as it would be if kept with the request's corrections."""
        corrections = decision_from(query | {"decision": "keep"})
        return corrections.applied_to(self._study.recording(query["id"]))

    def _stretch(self, query: Query) -> tuple[Track, float, float]:
        track = sound.track_of(self._layout.study, self._tried(query))
        whole_s = len(track.samples) / track.rate
        return (
            track,
            _number(query, "from", 0, whole_s, 0),
            _number(query, "to", 0, whole_s, whole_s),
        )

    def get_overview(self, query: Query) -> object:
        return views.overview(self._study)

    def get_decisions(self, query: Query) -> object:
        return views.decisions(self._study)

    def get_catalog(self, query: Query) -> object:
        return views.catalog(self._study)

    def get_feature(self, query: Query) -> object:
        return views.feature(self._study, query["set"], query["name"], query.get("task"))

    def get_participant(self, query: Query) -> object:
        return views.participant(self._study, query["id"])

    def get_recording(self, query: Query) -> object:
        study, recording = self._study, self._tried(query)
        published = (
            "select start_s, end_s, text, movement_file_s from recordings where recording_id = ?"
        )
        about = next(iter(study.rows(published, [query["id"]], memory=True)), {})
        about["path"] = recording.path
        about["measures"] = views.main_measures(study, recording.participant_id, recording.task)
        try:
            track, _, whole_s = self._stretch(query)
        except InputError as error:
            return about | {"no_sound": str(error)}
        return about | {"seconds": whole_s, "channel": track.channel, "channels": track.channels}

    def get_picture(self, query: Query) -> object:
        return sound.picture(
            *self._stretch(query), int(_number(query, "columns", 1, MOST_COLUMNS, 1000))
        )

    def get_audio(self, query: Query) -> object:
        track, start, end = self._stretch(query)
        wav = sound.as_wav(sound.stretch(track, start, end), track.rate)
        return Response(wav, media_type="audio/wav")

    def get_measured(self, query: Query) -> object:
        settings, workers = self._study.settings, self._workers
        named = settings.features.sets and set(map(str.lower, settings.features.sets))
        used = chosen_sets(named.intersection(set_names()) if named else None)
        sets = [name for name in MAIN_SETS if name in used or name == "clinical"]
        if "clinical" in used and "praat" in sets:
            sets.remove("praat")
        try:
            return workers.submit(measure, settings, self._tried(query), sets).result()
        except BrokenExecutor:
            if self._workers is workers:
                self._workers = self._new_workers()
            raise InputError("Analysing this recording crashed a worker.") from None

    def post_decision(self, query: Query) -> object:
        self._study.decide(query["id"], query)
        return self.get_decisions(query)

    def post_run(self, query: Query) -> object:
        with self._lock:
            if self._run is None:
                main = "from speechmart.cli.main import main; main()"
                command = [sys.executable, "-P", "-c", main, "run", str(self._layout.study)]
                self._run = subprocess.Popen(
                    command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
                )
                threading.Thread(target=self._await_run, args=[self._run], daemon=True).start()
        return self.get_run(query)

    def _await_run(self, run: "subprocess.Popen[str]") -> None:
        self._last_run = {"output": run.communicate()[0], "failed": run.returncode != 0}
        self._run = None

    def get_run(self, query: Query) -> object:
        return {"is_running": True} if self._run else self._last_run

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        """Lists the files and starts the workers while the first page loads."""
        listing = asyncio.ensure_future(run_in_threadpool(self._study.recordings))
        for _ in range(WORKERS):
            self._workers.submit(int)
        yield
        await asyncio.gather(listing, return_exceptions=True)
        self._workers.shutdown(cancel_futures=True)


def _number(query: Query, name: str, low: float, high: float, default: float) -> float:
    try:
        return max(low, min(high, float(query.get(name, default))))
    except ValueError:
        raise InputError(f"`{name}` must be a number.") from None


def _start_worker() -> None:
    """Loads Praat before it is needed, and ends the worker with the server, however that ends."""
    import parselmouth  # noqa: F401

    def follow_the_server() -> None:
        if server := parent_process():
            server.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_the_server, daemon=True).start()
