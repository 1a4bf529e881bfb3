import time

import dagster as dg
import pytest

from speechmart.pipelines.definitions import build_definitions
from speechmart.pipelines.instance import open_instance
from speechmart.problems import InputError
from speechmart.warehouse.layout import Layout
from studies import query, record


def test_every_asset_is_grouped_described_and_versioned(published):
    specs = build_definitions(published).resolve_all_asset_specs()
    for spec in specs:
        assert spec.description, spec.key
        assert spec.group_name not in ("default", "analyses"), spec.key
        if spec.key.path[0] not in ("release", "report", "sources"):
            assert spec.code_version, spec.key
            assert all(c.description for c in spec.metadata["dagster/column_schema"].columns)
    parents = {spec.key.path[-1]: {dep.asset_key.path[-1] for dep in spec.deps} for spec in specs}
    assert parents["extracted_praat"] == {"recording_readings"}
    assert "recording_readings" in parents["recordings"]
    assert "retest_sessions" in parents["repeatability"]
    assert "feature_catalog" not in parents["take_components"]  # only its check reads that
    assert parents["sessions"] == {"audio"}


def test_a_sheet_is_a_node_before_the_tables_made_from_it(study):
    with (study / "study.toml").open("a") as settings:
        settings.write('[[assessments]]\npath = "Scores.csv"\ncolumns = { rate = "rate" }\n')
    sheet = (
        build_definitions(study).resolve_asset_graph().get(dg.AssetKey(["sources", "scores_csv"]))
    )
    assert {key.path[0] for key in sheet.child_keys} == {"listed_scores", "inventory_problems"}


def test_two_studies_load_into_an_existing_deployment(published, study):
    @dg.asset(deps=[dg.AssetKey(["als", "release"])])
    def recordings():
        """The team's own asset, with a name that speechmart uses too."""

    merged = dg.Definitions.merge(
        dg.Definitions(assets=[recordings]),
        build_definitions(study, prefix="als"),
        build_definitions(published, prefix="parkinsons"),
    )
    dg.Definitions.validate_loadable(merged)
    (study / "audio/PAT-BRAVO/2/vowel.wav").unlink()
    assert merged.resolve_job_def("als_refresh").execute_in_process().success
    assert query(study, "select count(*) from recordings") == [(11,)]


def test_the_sensor_waits_for_copying_to_end_and_asks_once(study, monkeypatch):
    (sensor,) = build_definitions(study).sensors
    clock, cursor = [time.time()], [None]
    monkeypatch.setattr("speechmart.pipelines.triggers.time", lambda: clock[0])

    def tick(seconds):
        clock[0] += seconds
        context = dg.build_sensor_context(dg.DagsterInstance.ephemeral(), cursor=cursor[0])
        (answer,) = sensor(context)
        cursor[0] = context.cursor
        return getattr(answer, "skip_message", "run")

    growing = record(study, "PAT-ALPHA", 4)
    for _ in range(3):
        assert "copying" in tick(60)
        with growing.open("ab") as file:
            file.write(b"\0\0")
    assert "copying" in tick(60)
    assert "copying" in tick(20)
    with Layout(study).lock(wait=False), monkeypatch.context() as patch:
        patch.setattr("filelock.FileLock.acquire", refuse)
        assert "under way" in tick(20)
    assert tick(20) == "run"
    assert "tried" in tick(60)


def refuse(lock, **options):
    import filelock

    raise filelock.Timeout(lock.lock_file)


def test_the_schedule_comes_from_the_study(study):
    settings = study / "study.toml"
    before = settings.read_text()
    settings.write_text(f'{before}[schedule]\ncron = "0 2 * * *"\ntimezone = "Europe/Minsk"\n')
    (schedule,) = build_definitions(study).schedules
    context = dg.build_schedule_context(open_instance(Layout(study)))
    record(study, "PAT-ALPHA", 4)
    (request,) = schedule.evaluate_tick(context).run_requests
    assert "audio/PAT-ALPHA/4/vowel.wav" in request.tags["speechmart/changes"]
    job = build_definitions(study).resolve_job_def("refresh")
    assert job.execute_in_process(request.run_config, tags=request.tags).success
    assert query(study, "select count(*) from recordings") == [(13,)]
    assert schedule.evaluate_tick(context).skip_message == "Nothing has changed."
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 2 * * *", "Europe/Minsk")
    for wrong in ('cron = "nightly"', 'cron = "0 2 * * *"\ntimezone = "Mars"'):
        settings.write_text(f"{before}[schedule]\n{wrong}\n")
        with pytest.raises(InputError, match="schedule"):
            build_definitions(study)
