"""The build database is saved whole, or else trusts none of its tables."""

import shutil

import pandas as pd

from speechmart.recipe import Recipe
from speechmart.sql.registry import load_tables
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.layout import Layout

RECIPE = Recipe({}, None, {})
ROWS = pd.DataFrame({"name": ["python"], "version": ["3"]})


def empty_study(folder):
    (folder / "warehouse/build").mkdir(parents=True)
    (folder / "study.toml").touch()
    return Layout(folder)


def test_a_table_is_fresh_after_a_close_and_stale_after_a_kill(tmp_path):
    layout, killed = empty_study(tmp_path / "study"), empty_study(tmp_path / "killed")
    with Warehouse(layout) as warehouse:
        warehouse.write(load_tables()["software"], RECIPE, ROWS)
    with Warehouse(layout) as warehouse:
        assert warehouse.holds("software", RECIPE)
        shutil.copytree(layout.build, killed.build, dirs_exist_ok=True)  # as a kill leaves it
    with Warehouse(killed) as warehouse:
        assert not warehouse.holds("software", RECIPE)
        assert list(warehouse.query("from software").name) == ["python"]


def test_what_spills_from_memory_stays_inside_the_warehouse(tmp_path):
    with Warehouse(empty_study(tmp_path)) as warehouse:
        (folder,) = warehouse.query("select current_setting('temp_directory') as at")["at"]
    assert folder.startswith(str(warehouse.layout.build))


def test_leaving_the_background_thread_stops_a_long_query(tmp_path):
    with Warehouse(empty_study(tmp_path)) as warehouse:
        endless = "select sum(hash(range)) from range(1e15::bigint)"
        queries = ["select 1 as one", endless, "create table later as select 1"]
        with warehouse.in_background(warehouse.query, queries) as results:
            assert list(next(results).one) == [1]
        assert warehouse.query("show tables").empty
