"""The session mean in SQL and the one in NumPy give the same values."""

import numpy as np
import pandas as pd
import pytest

from speechmart.repeatability import analyse
from speechmart.session_means import SessionMeans
from speechmart.settings.repeatability import RepeatabilitySettings
from speechmart.sql.registry import load_tables
from speechmart.warehouse.connection import connect
from speechmart.warehouse.plain_table import create_table

TABLES = load_tables()


def in_sql(analysis, name):
    with connect(":memory:") as connection:
        create_table(connection, analysis, TABLES, name)
        return connection.execute(f"from {name}").df()


def test_takes_are_averaged_before_items():
    frame = pd.DataFrame({"item": list("aaabb"), "f": [1, 2, 3, 10, np.nan], "g": np.nan})
    found = analyse(frame.assign(who="P", when=1), "who", "when", item="item")
    in_numpy = SessionMeans(found.recordings).of(found.values)[0]
    for means in (in_numpy, in_sql(found, "session_features").sort_values("feature").value):
        np.testing.assert_array_equal(means, [6, np.nan])


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_takes_items_tasks_and_gaps(seed):
    rng = np.random.default_rng(seed)
    rows = 100 * (seed + 1)
    sizes = {"who": 6, "when": 6, "task": 2, "item": 3}
    frame = pd.DataFrame({key: rng.integers(size, size=rows) for key, size in sizes.items()})
    values = np.where(rng.random((rows, 3)) < [0, 0.2, 0.7], np.nan, rng.normal(size=(rows, 3)))
    frame[["f", "g", "h"]] = values
    frame["day"] = frame.when * 2 // 3  # so that some days have two sessions
    settings = RepeatabilitySettings(task_groups={"both": ["0", "1"]})
    found = analyse(frame, "who", "when", task="task", item="item", day="day", settings=settings)

    def assert_same(in_long, recordings, keys):
        means = SessionMeans(recordings, keys)
        wide = in_long.pivot(index=keys, columns="feature", values="value")
        np.testing.assert_allclose(wide, means.of(values[recordings.recording_id.astype(int)]))

    keys = ["participant_id", "session_id", "task"]
    assert_same(in_sql(found, "session_features"), found.recordings, keys)
    grouped = found.tables["retest_sessions"].query("task == 'both' and is_used")
    visits = in_sql(found, "task_values").query("task == 'both'")
    recordings = found.recordings.merge(grouped[[*keys[:2], "visit"]])
    assert_same(visits.rename(columns={"occasion": "visit"}), recordings, [keys[0], "visit"])
