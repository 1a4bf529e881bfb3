"""Tiny, gappy and lopsided studies give tables that keep their promises."""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from speechmart.endpoints import analyse
from speechmart.endpoints.study import TABLES
from speechmart.expectations import checks
from speechmart.settings.endpoints import EndpointSettings
from speechmart.sql.registry import load_tables


def awkward_table(rng):
    """Controls have no arm and a task of their own. Another task starts late."""
    people = rng.choice([1, 3, 7, 14])
    who = rng.integers(people, size=rng.choice([2, 6]) * people)
    count = len(who)
    day = rng.choice(rng.choice([0, 0, 2, 30, 90, 91, 400, np.nan], 4), count)
    is_control = who % 4 == 3
    noise = rng.normal(size=(4, count))
    return pd.DataFrame(
        {
            "who": who,
            "day": day,
            "group": np.where(is_control, "control", "als"),
            "arm": np.where(is_control, np.nan, who % 2),
            "age": rng.choice([50, 61, 72, 72, np.nan], people)[who],
            "task": np.where(
                noise[0] < 1, "a", np.where(is_control, "own", np.where(day > 50, "late", "a"))
            ),
            "score": np.where(noise[1] < 1, noise[1].round(), np.nan),
            "positive": np.exp(noise[2]),
            "rare": np.where(noise[3] > 1, noise[3], np.nan),
            "spike": 1.0 * (noise[3] > 1.5),
            "clock": day,
            "twin": 2 * day + who,
            "falls": noise[2] - day / 10,
        }
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(8))
def test_any_design_gives_whole_tables_that_pass_their_checks(seed):
    frame = awkward_table(np.random.default_rng(seed))
    settings = EndpointSettings(
        compare={"group": "control", "arm": "0"},
        adjust=["age"] if seed % 2 else None,
        anchors={"score": 1},
    )
    found = analyse(frame, "who", "day", cohort="group", task="task", settings=settings).tables
    registry, database = load_tables(), duckdb.connect()
    filled = [name for name in TABLES if len(found[name])]
    for name in filled:
        assert set(found[name].columns) == set(registry[name].columns), name
        database.register(name, found[name])
    for path in (Path(checks.__file__).parent / "checks").glob("*.sql"):
        if path.name.split(".")[0] in filled:
            assert database.execute(path.read_text()).fetchall() == [], path.name
