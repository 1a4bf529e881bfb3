"""Each feature's most influential participant, and the people that many results hang on."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from speechmart.problems import Problem
from speechmart.repeatability.intervals import IccPivot
from speechmart.repeatability.jackknife import Jackknife
from speechmart.repeatability.layout import divide
from speechmart.repeatability.reml import fit
from speechmart.repeatability.stacks import Flags, Floats, Integers, dot

LARGE_CHANGE = 0.2  # of an ICC, which is about the width of a grade
OUTLIER_P = 0.001  # the chance that normal data hold anyone so extreme
ONE_SESSION_SHARE = 0.8  # of an outlier's scatter, for one session to be named as its cause
MANY_FEATURES = 0.05  # of a feature set


def influence(
    values: Floats, jackknife: Jackknife, pivot: IccPivot
) -> dict[str, NDArray[np.generic]]:
    """The jackknife picks the participant whose absence moves each ICC most, and REML is then
    fitted again without them. `influential_row` is one of their rows of `values`: the session at
    fault where `is_one_session`. `hangs` says that they are an outlier, and move the ICC far."""
    whole, people = jackknife.fit, jackknife.participants
    shifts = jackknife.ratio_shifts(jackknife.within)
    odds = pivot.shifted_odds(shifts)
    # Where every such ICC is zero, the shift itself breaks the tie.
    moves = np.abs(odds / (1 + odds) - whole.icc) + 1e-9 * np.abs(shifts)
    person = np.where(np.isnan(moves) | (jackknife.sizes == 0), -1, moves).argmax(axis=0)
    rows, is_real = (part[person].T for part in _rows_of_each(people))
    without = values.copy()
    np.put_along_axis(without, rows, np.nan, axis=0)
    rest = fit(without, people, jackknife.occasions)

    def own(array: Floats) -> Floats:
        return np.asarray(np.broadcast_to(array, moves.shape)[person, np.arange(len(person))])

    count, size = whole.n_participants, own(jackknife.sizes)
    level_share = divide(own(jackknife.between), 1 - own(jackknife.weights))
    is_apart = _is_outlier(level_share, np.ones(len(size)), count - 1, count)
    is_scattered = _is_outlier(own(jackknife.within), size - 1, whole.n_sessions - count, count)
    # Two sessions are equally far from their mean, so the one further from other people is named.
    deviations = np.take_along_axis(jackknife.deviations, rows, axis=0) * is_real
    distances = np.abs(deviations) + 1e-6 * deviations * np.sign(own(jackknife.levels))
    place = np.where(is_real, np.nan_to_num(distances), -1).argmax(axis=0), np.arange(len(person))
    largest, scatter = deviations[place] ** 2 * divide(size, size - 1), dot(deviations, deviations)
    change = np.abs(np.where(rest.status == "constant", 0, rest.icc) - whole.icc)
    return {
        "icc_without_influential": np.where(whole.status == "ok", rest.icc, np.nan),
        "influential_row": rows[place],
        "is_one_session": is_scattered & (largest >= ONE_SESSION_SHARE * scatter),
        "hangs": (is_apart | is_scattered) & (change >= LARGE_CHANGE),
    }


def _rows_of_each(people: Integers) -> tuple[Integers, Flags]:
    """Participants × their rows, padded with each one's last; and which are not padding."""
    sizes = np.bincount(people)[:, None]
    places = np.arange(sizes.max())
    firsts = np.cumsum(sizes, axis=0) - sizes
    return np.argsort(people, kind="stable")[firsts + np.minimum(places, sizes - 1)], places < sizes


def _is_outlier(share: Floats, df: Floats, all_df: Integers, count: Integers) -> Flags:
    """One person's share of a sum of squares is beta-distributed on normal data."""
    chance = special.betainc((all_df - df) / 2, df / 2, (1 - share).clip(0, 1))
    return np.asarray(chance * count < OUTLIER_P)


def outliers(estimates: pd.DataFrame, occasions: pd.DataFrame) -> pd.DataFrame:
    """A row for each participant, or visit of one, on which many of a feature set's ICCs hang.

    `estimates` has a row a feature of one cohort and task, and `occasions` the participant and
    visit of each row that was fitted.
    """
    sizes = estimates.icc.groupby(estimates.feature_set).transform("count")
    found = estimates.assign(share=1 / sizes)[estimates.hangs]
    found = found.assign(
        participant_id=found.influential_participant_id,
        visit=np.where(found.is_one_session, occasions.visit.iloc[found.influential_row], 0),
        change=(found.icc - found.icc_without_influential.fillna(0)).abs(),
    )
    keys = ["participant_id", "visit"]
    found["share"] = found.groupby([*keys, "feature_set"]).share.transform("sum")
    found["n_features"] = found.groupby(keys).share.transform("size")
    many = found[found.share > MANY_FEATURES - 1e-9].sort_values("change", kind="stable")
    example = ["feature_set", "feature", "icc", "icc_without_influential"]
    listed = many.drop_duplicates(keys, keep="last")[[*keys, "n_features", *example]]
    return listed.assign(n_estimated=estimates.icc.count()).sort_values(keys)


def outlier_problems(listed: pd.DataFrame) -> list[Problem]:
    """From the rows of `retest_outliers`."""
    problems = []
    for row in listed.to_dict("records"):
        session = "" if pd.isna(row["session_id"]) else f", session {row['session_id']}"
        without = row["icc_without_influential"]
        message = (
            f"Participant {row['participant_id']}{session}, task {row['task']}: "
            f"{row['n_features']:,} of {row['n_estimated']:,} ICCs hang on this "
            f"{'session' if session else 'person'}. Without the person, that of {row['feature']} "
            f"goes from {row['icc']:.2f} to {'none' if pd.isna(without) else f'{without:.2f}'}. "
            "Check their recordings or values."
        )
        problems.append(Problem("warning", "influential_outlier", message))
    return problems
