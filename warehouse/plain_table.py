"""A study's tables for a plain table: the same SQL models, run in memory."""

import numpy as np
import pandas as pd
import pyarrow as pa

from speechmart.endpoints.sizes import plan_from_slopes
from speechmart.endpoints.study import SESSION, analyse_study
from speechmart.problems import InputError
from speechmart.repeatability.table import FEATURE_SET, Analysis
from speechmart.settings.endpoints import EndpointSettings
from speechmart.sql.registry import Table, load_tables
from speechmart.warehouse.connection import Connection, connect, identifier, literal


def table_of(analysis: Analysis, name: str) -> pd.DataFrame:
    """One of a study's repeatability or endpoint tables, worked out for a plain table.

    Parameters
    ----------
    analysis
        The result of `speechmart.repeatability.analyse` or `speechmart.endpoints.analyse`.
    name
        A table of that analysis's group in docs/tables.md, such as `changes` or `design_advice`.

    Examples
    --------
    >>> from speechmart.repeatability import analyse
    >>> frame = pd.DataFrame({"who": list("AABBCC"), "pitch": [110, 114, 205, 199, 150, 158]})
    >>> table_of(analyse(frame, "who"), "design_advice").advice.tolist()
    ['reached']
    """
    tables = load_tables()
    group = "repeatability" if "repeatability" in analysis.tables else "endpoints"
    offered = [n for n, t in tables.items() if t.about.group == group and not t.about.internal]
    if name not in offered:
        raise InputError(f"there is no table {name!r}; choose from {', '.join(sorted(offered))}")
    if name == "trial_plans":
        plans = plan_from_slopes(
            analysis.tables[name], _source(analysis, "progression"), analysis.trials
        )
        return plans.reindex(columns=list(tables[name].columns))
    if name in analysis.tables:
        return analysis.tables[name].reindex(columns=list(tables[name].columns))
    with connect(":memory:") as connection:
        connection.execute("set enable_progress_bar = false")
        create_table(connection, analysis, tables, name)
        return connection.execute(f"from {identifier(name)} order by all").df()


def create_table(
    connection: Connection, found: Analysis, tables: dict[str, Table], name: str
) -> None:
    """Create a table or view, after all that it reads."""
    table, select = tables[name], tables[name].sql
    if select is not None and name in found.tables:
        connection.register(f"_{name}", found.tables[name])
        select = f"from _{name}"
    elif select is not None:
        for parent in table.reads:
            create_table(connection, found, tables, parent)
    elif name == "feature_values":
        rows, features = np.divmod(np.arange(found.values.size), len(found.features))
        names = pa.DictionaryArray.from_arrays(features, found.features)
        values = pa.array(found.values.ravel(), from_pandas=True)
        keys = pa.DictionaryArray.from_arrays(rows, pa.array(found.recordings.recording_id))
        cells = pa.table({"content_key": keys, "feature": names, "value": values})
        connection.register("_values", cells)
        select = f"select *, {literal(FEATURE_SET)} as feature_set from _values"
    else:
        connection.register(f"_{name}", _source(found, name).reindex(columns=list(table.columns)))
        casts = (f"{identifier(c)}::{kind} as {identifier(c)}" for c, kind in table.types.items())
        select = f"select {', '.join(casts)} from _{name}"
    kind = "view" if table.about.view else "table"
    connection.execute(f"create {kind} if not exists {identifier(name)} as {select}")


def _source(found: Analysis, name: str) -> pd.DataFrame:
    """The rows of a table that Python writes in a study."""
    if name in found.tables:
        return found.tables[name]
    if name == "feature_catalog":
        catalog = {"feature": found.features, "feature_set": FEATURE_SET, "category": "all"}
        return pd.DataFrame(catalog)
    if name == "progression":
        tables = {n: _source(found, n) for n in ("recordings", "retest_sessions", "retest_tasks")}
        tables["participants"] = _source(found, "participants")[["participant_id", "cohort"]]
        tables["assessments"] = pd.DataFrame(columns=[*SESSION, "measure", "value"])
        return analyse_study(tables, found.read, EndpointSettings(compare={}))[name]
    if name == "participants":
        return found.recordings.drop_duplicates("participant_id")
    return found.recordings.assign(content_key=found.recordings.recording_id)
