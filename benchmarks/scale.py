"""Everything after extraction at ten times Stegmann's recordings, on generated values.

python benchmarks/scale.py [TIMES]
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import duckdb

import stegmann_study as synthetic
from generated import store_random_values
from speechmart import open_study
from timing import SPEECHMART, run, show, typical

SETS = (*synthetic.SETS, "compare")
LOOK_UPS = {
    **{
        name: f"select recording_id, value from features where feature = '{name}'"
        for name in ("F0_sma_amean", "pitch_mean_hz", "audspec_lengthL1norm_sma_range")
    },
    "one recording": (
        "select feature, value from features where recording_id = 'als0007/2024-01-08/vowel/1/1'"
    ),
}


def generate(folder, times):
    """Stand-in files, with random values already stored under the keys that a run will ask for."""
    synthetic.write_settings(folder, SETS)
    for session in synthetic.sessions(times):
        for task in synthetic.TASKS:
            synthetic.path_of(folder, *session, task).write_text(f"{session} {task}")
    return store_random_values(folder)


def look_ups(folder):
    """Against the same rows in a native table, sorted by feature as ours are."""
    with open_study(folder) as study, duckdb.connect(folder / "native.duckdb") as native:
        native.execute("set enable_progress_bar = false; set memory_limit = '8GB'")
        native.execute(f"attach '{folder}/warehouse/speechmart.duckdb' as release (read_only)")
        native.execute("create table features as from release.features order by feature")
        native.execute("checkpoint")
        for label, query in LOOK_UPS.items():
            assert sorted(native.execute(query).fetchall()) == sorted(
                study.connection.execute(query).fetchall()
            )
            ours = typical(lambda sql: study.connection.execute(sql).fetchall(), query)
            theirs = typical(lambda sql: native.execute(sql).fetchall(), query)
            show(f"{label}, against native", ours, theirs, f"{ours / theirs:.1f}×", "≤ 2× or 50 ms")


def views(folder):
    """In CPU time, with every column read. Filters name the three best features of a task."""
    with open_study(folder) as study:
        study.connection.execute("set enable_progress_bar = false")

        def cost(rows):
            start = time.process_time()
            study.connection.execute(f"select sum(hash(found)) from ({rows}) found").fetchall()
            return time.process_time() - start

        best = "select feature from repeatability where cohort = 'als' and task = 'vowel' "
        best += "order by evidence_rank limit 3"
        names = tuple(name for (name,) in study.connection.execute(best).fetchall())
        scan = min(cost("from features") for _ in range(3))
        for view, target in {"session_features": 5, "variance_components": 25}.items():
            whole = cost(f"from {view}")
            show(
                f"All of {view}, against a scan",
                whole,
                scan,
                f"{whole / scan:.1f}×",
                f"≤ {target}×",
            )
            filters = {
                "name": f"where feature in {names}",
                "a join": f"join ({best}) using (feature)",
                "a subquery": f"where feature in ({best})",
            }
            costs = {
                label: median(cost(f"from {view} {sql}") for _ in range(3))
                for label, sql in filters.items()
            }
            named = costs.pop("name")
            for label, ours in costs.items():
                show(f"  by {label}, against by name", ours, named, f"{ours / named:.1f}×", "≤ 3×")


def main(times=10.0):
    seconds = {}
    for size in (1, times):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name).resolve()
            count = generate(folder, size)
            seconds[size], memory_gb = run(SPEECHMART, "run", folder)
            print(f"  {count:,} recordings: {seconds[size]:.1f} s, {memory_gb:.2f} GB (target 4)")
            if size == 1:
                views(folder)
            if size == times:
                ratio = f"{seconds[times] / seconds[1]:.1f}×"
                show(f"{times:g} times the recordings", seconds[times], seconds[1], ratio, "≤ 12×")
                look_ups(folder)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
