import sqlite3

import dagster as dg

from speechmart.pipelines.instance import open_instance, prune_history
from speechmart.warehouse.layout import Layout


@dg.job
def nothing():
    dg.op(name="wait")(lambda: None)()


def test_old_runs_are_pruned_without_a_trace(study, monkeypatch):
    monkeypatch.setattr("speechmart.pipelines.instance.RUNS_KEPT", 1)
    layout = Layout(study)
    with open_instance(layout) as instance:
        (old,) = instance.get_runs()
        latest = nothing.execute_in_process(instance=instance).run_id
        prune_history(instance, layout)
        assert [run.run_id for run in instance.get_runs()] == [latest]
    assert not list(layout.dagster.rglob(f"{old.run_id}*"))
    index = sqlite3.connect(layout.dagster / "history/runs/index.db")
    for table in ("event_logs", "asset_check_executions"):
        assert not index.execute(f"select 1 from {table} where run_id = ?", [old.run_id]).fetchall()
