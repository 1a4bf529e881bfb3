"""Reading a release: as rows for the templates, or as JSON for the page's scripts."""

from collections.abc import Iterable
from typing import Any

from duckdb import DuckDBPyConnection

Row = dict[str, Any]

# The page's data refers to features, and to cohorts and tasks, by these numbers.
NUMBERED = """
with catalog as (
    select *, row_number() over (order by feature_set, feature) - 1 as feature_number
    from feature_catalog
),

strata as (
    select *, row_number() over (order by cohort, task) - 1 as stratum
    from (
        select cohort, task, any_value(retest_kind) as stratum_kind
        from retest_sessions where n_recordings > 0 group by all
    )
)
"""
# These sets hold summary statistics by the hundred, which a clinician cannot read.
IS_INTERPRETABLE = (
    "feature_set not in ('articulatory', 'compare', 'egemaps', 'embedding', 'emo_large')"
)
BY_EVIDENCE = "q_good, p_good, evidence_rank, icc desc, cohort, task, feature_set, feature"


def rows(release: DuckDBPyConnection, query: str) -> list[Row]:
    result = release.execute(query)
    names = [name for name, *_ in result.description]
    return [dict(zip(names, values, strict=True)) for values in result.fetchall()]


def json_rows(release: DuckDBPyConnection, query: str) -> str:
    """Joins a column of JSON into an array. DuckDB writes long tables far faster than Python."""
    return f"[{','.join(text for (text,) in release.execute(query).fetchall())}]"


def significant(column: str, digits: int) -> str:
    """SQL that rounds a column for JSON, which has no infinity."""
    finite = f"if(isfinite({column}), {column}, null)"
    magnitude = f"coalesce(floor(log10(nullif(abs({finite}), 0))), 0)::int"
    return f"round({finite}, {digits - 1} - {magnitude})"


def grouped(found: Iterable[Row], key: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in found:
        groups.setdefault(row[key], []).append(row)
    return groups
