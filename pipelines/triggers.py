"""What starts a run: files that have changed and settled, or the clock."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from time import time
from typing import Any

import dagster as dg

from speechmart.assets.inventory import CHANGES_TAG
from speechmart.digest import digest
from speechmart.inventory.watched import watched_paths
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from speechmart.settings.study import ScheduleSettings
from speechmart.warehouse.inputs import changes_since_release, scan, scan_setup
from speechmart.warehouse.layout import Layout

POLL_S = 15
UP_TO_DATE = "Nothing has changed."
UNFINISHED = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]


def _why_not_now(instance: dg.DagsterInstance, job_name: str, layout: Layout) -> str | None:
    try:
        with layout.lock(wait=False):
            pass
    except InputError:
        return "A run is under way."
    # An older one was lost, as in a reboot.
    recent = datetime.now(UTC) - timedelta(minutes=10)
    if instance.get_runs_count(
        dg.RunsFilter(job_name=job_name, statuses=UNFINISHED, updated_after=recent)
    ):
        return "A run is about to start."
    return None if changes_since_release(layout) else UP_TO_DATE


def _request(layout: Layout) -> dg.RunRequest:
    return dg.RunRequest(tags={CHANGES_TAG: "; ".join(changes_since_release(layout).in_words(20))})


def new_files_sensor(job: Any, layout: Layout, settings: ScheduleSettings) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{job.name}_on_change",
        job=job,
        minimum_interval_seconds=int(min(POLL_S, max(1, settings.settle_s))),
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest | dg.SkipReason]:
        """Runs when files arrive, change or go, once they have stood still, and after a rerun."""
        if reason := _why_not_now(context.instance, job.name, layout):
            if reason == UP_TO_DATE:
                context.update_cursor("{}")
            yield dg.SkipReason(reason)
            return
        watched = map(str, watched_paths(load_study(layout.study)))
        rerun = layout.unpublished.read_text() if layout.unpublished.exists() else None
        state = digest(scan(layout, [layout.forgotten.name, *watched]), scan_setup(layout), rerun)
        cursor = json.loads(context.cursor or "{}")
        if cursor.get("state") != state:
            cursor = {"state": state, "since": time()}
        if cursor.get("tried"):
            yield dg.SkipReason("These inputs have been tried. See the last run.")
        elif time() - cursor["since"] < settings.settle_s:
            yield dg.SkipReason("Waiting for files to finish copying.")
        else:
            cursor["tried"] = True
            yield _request(layout)
        context.update_cursor(json.dumps(cursor))

    return sensor


def cron_schedules(
    job: Any, layout: Layout, settings: ScheduleSettings
) -> list[dg.ScheduleDefinition]:
    if not settings.cron:
        return []

    def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        reason = _why_not_now(context.instance, job.name, layout)
        return dg.SkipReason(reason) if reason else _request(layout)

    try:
        schedule = dg.ScheduleDefinition(
            f"{job.name}_on_schedule",
            job=job,
            cron_schedule=settings.cron,
            execution_timezone=settings.timezone,
            execution_fn=tick,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
    except dg.DagsterInvalidDefinitionError as error:
        raise InputError(f"study.toml: [schedule]: {error}") from None
    return [schedule]
