"""The data behind the table of features."""

from duckdb import DuckDBPyConnection

from speechmart.report.queries import IS_INTERPRETABLE, NUMBERED, json_rows, significant
from speechmart.report.repeatability import FALSE_DISCOVERY_RATE

# Those that clinicians know and those of Stegmann's Figure 1, the most telling first.
FAMILIAR = """
    speech_rate_per_s ddk_rate_per_s cpps_db TTR content_density word_length jitter_local_pct
    shimmer_local_pct mfcc2_sma3_amean pitch_sd_hz loudnessPeaksPerSec pause_time_pct
    words_per_minute phonation_time_s hnr_mean_db pitch_mean_hz
""".split()  # noqa: SIM905

CATALOG = f"""{NUMBERED}
select json_array(
    feature_set, feature, category, unit, description, fidelity, paper_name, sensor, articulator,
    ({IS_INTERPRETABLE})::int
)
from catalog order by feature_number
"""

STRATA = f"""{NUMBERED}
select json_array(cohort, task, if(n_features > 0, stratum_kind, null), kind)
from strata left join repeatability_shares using (cohort, task) left join tasks using (task)
order by stratum
"""

ESTIMATES = f"""{NUMBERED}
select json_array(
    feature_number, stratum, evidence_rank, round(icc, 2), round(icc_low, 2), round(icc_high, 2),
    {significant("wscv", 3)}, {significant("sem", 3)}, {significant("mdc", 3)},
    (q_good < {FALSE_DISCOVERY_RATE})::int, n_participants, nullif(status, 'ok')
)
from repeatability
inner join strata using (cohort, task)
inner join catalog using (feature_set, feature)
where exists (select icc from repeatability where icc is not null)
order by q_good, p_good, evidence_rank, icc desc, stratum, feature_number
"""


def feature_data(release: DuckDBPyConnection) -> dict[str, str]:
    """JSON arrays of arrays; load.js names their columns."""
    queries = {"catalog": CATALOG, "strata": STRATA, "estimates": ESTIMATES}
    return {name: json_rows(release, query) for name, query in queries.items()}
