"""A model's row of `models`, with its result in plain sentences."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from speechmart.modeling.calibration import participants_needed
from speechmart.modeling.columns import COVARIATES, SESSION
from speechmart.modeling.dataset import Dataset
from speechmart.modeling.predictor import Model
from speechmart.settings.models import ModelSettings


def _number(value: float) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _baseline_names(
    data: Dataset, settings: ModelSettings, baselines: pd.DataFrame
) -> dict[str, str]:
    """Each baseline in words that claim no more than it had."""
    names = {}
    for name, count in baselines.groupby("baseline", sort=False)["n_participants"].first().items():
        traits = settings.covariates if name == COVARIATES else str(name).split("_")
        names[str(name)] = f"{_listed(traits)} alone"
        if count < data.recordings["participant_id"].nunique():
            names[str(name)] += f" (known for {count} participants)"
    return names | {"mean": "chance" if data.classes else "guessing the mean"}


def _standing(leads: pd.DataFrame, names: dict[str, str]) -> tuple[bool, str]:
    """Whether the model beats every baseline, and sentences that say so.

    `leads` has the model's lead over each baseline, with the ends of its interval.
    """
    is_ahead, is_clear = leads["difference"] > 0, (leads > 0).all(axis=1)
    is_covariates = pd.Series(leads.index == COVARIATES, leads.index)

    def listed(which: "pd.Series[bool]", word: str) -> str:
        return f" {word} ".join(names[name] for name in leads.index[which & ~is_covariates])

    parts = []
    if (is_clear | is_covariates).all():
        parts.append(f"It beats {listed(is_clear, 'and also')}.")
    if behind := listed(~is_ahead, "or"):
        parts.append(f"It does not beat {behind}.")
    if close := listed(is_ahead & ~is_clear, "or"):
        parts.append(f"It does not clearly beat {close}: its lead could be luck.")
    if is_covariates.any():
        adds = "does not clearly add" if is_ahead[COVARIATES] else "adds nothing"
        known = names[COVARIATES].replace(" alone", "")
        parts.append(f"The voice {'adds' if is_clear[COVARIATES] else adds} to {known}.")
    return bool(is_clear.all()), " ".join(parts)


def _leads(
    differences: pd.DataFrame, fit: Mapping[Hashable, float], is_class: bool
) -> pd.DataFrame:
    """The model's lead over each baseline, such that above 0 is better. `fit` is its AUC or R²."""
    ends = ["low", "high"] if is_class else ["high", "low"]
    leads = differences[differences["is_baseline"]].set_index("against")[["difference", *ends]]
    leads = leads.set_axis(["difference", "low", "high"], axis="columns") * (1 if is_class else -1)
    # Holding speakers out moves the training mean away from them, so that a model with no skill
    # can beat it. Its own interval must therefore clear the score of no skill as well.
    own = np.array([fit["value"], fit["low"], fit["high"]]) - (0.5 if is_class else 0)
    leads.loc["mean"] = np.minimum(leads.loc["mean"], own)
    return leads


def _interval_note(model: Model, settings: ModelSettings, held_out: pd.DataFrame) -> str:
    wanted = f"{settings.interval_pct:g}% prediction intervals"
    margin = model.predictors["all"].half_width
    if model.classes:
        return "Classes get a probability in place of a prediction interval."
    if margin is None:
        needed = participants_needed(settings.interval_pct)
        return f"Too few participants for {wanted}, which need at least {needed}."
    width = f"±{_number(margin)}"
    if model.session_model and (joined := model.session_model.predictors["all"].half_width):
        width = f"±{_number(joined)} from a session, and {width} from one recording"
    note = f"{wanted} for a new speaker reach {width}."
    if held_out["low"].isna().any():
        return f"{note} Some training folds have too few participants for intervals of their own."
    covered = held_out["actual"].between(held_out["low"], held_out["high"]).mean()
    return f"{note} The folds' own intervals covered {covered:.0%} of held-out recordings."


def _result(scores: pd.DataFrame, level: str, is_class: bool) -> str:
    """The scores at one level, as a clause."""
    found = scores[scores["level"] == level].set_index("metric").to_dict("index")
    if is_class:
        auc, accuracy = found["auc"], found["balanced_accuracy"]["value"]
        return (
            f"AUC by {level} is {auc['value']:.2f} (95% interval {auc['low']:.2f} to "
            f"{auc['high']:.2f}), and balanced accuracy {accuracy:.2f}"
        )
    value, low, high = (_number(found["rmse"][name]) for name in ("value", "low", "high"))
    return (
        f"RMSE by {level} is {value} (95% interval {low} to {high}), "
        f"and R² {found['r2']['value']:.2f}"
    )


def summarise(
    data: Dataset, settings: ModelSettings, model: Model, tables: dict[str, pd.DataFrame]
) -> pd.DataFrame:
    """The model's row of `models`, from its other tables."""

    def headline(name: str) -> pd.DataFrame:
        table = tables[name]
        return table[(table["protocol"] == "speaker") & (table.get("inputs", "all") == "all")]

    is_class, main = bool(data.classes), model.session_model or model
    level = "participant" if is_class else "session" if main.joins_tasks else "recording"
    metric, fit_metric, fit_label = ("auc", "auc", "AUC") if is_class else ("rmse", "r2", "R²")
    scores, differences = headline("model_scores"), headline("score_differences")
    by_key = scores.set_index(["level", "metric"]).to_dict("index")
    leads = _leads(
        differences[(differences["level"] == level) & (differences["metric"] == metric)],
        by_key[level, fit_metric],
        is_class,
    )
    beats, standing = _standing(leads, _baseline_names(data, settings, headline("baseline_scores")))
    result, final = _result(scores, level, is_class), main.predictors["all"]
    method = final.method
    if model.session_model:
        alone = by_key["recording", fit_metric]["value"]
        result += f". From one recording alone, {fit_label} is {alone:.2f}"
        method = f"for a session, {method}; for one recording, {model.predictors['all'].method}"
    row = {
        "verdict": f"On speakers that it has not heard, its {result}. {standing}",
        "beats_baselines": beats,
        "kind": "classification" if is_class else "regression",
        "positive_label": data.classes[1] if len(data.classes) == 2 else None,
        "level": level,
        "metric": metric,
        **{name: by_key[level, metric][name] for name in ("value", "low", "high")},
        "n_participants": data.recordings["participant_id"].nunique(),
        "n_sessions": len(data.recordings.drop_duplicates(SESSION)),
        "n_recordings": len(data.recordings),
        "n_features": sum(column.group != COVARIATES for column in data.columns),
        "n_folds": headline("training_rows")["fold"].max(),
        "candidate": final.candidate,
        "method": method,
        "interval_pct": np.nan if final.half_width is None else settings.interval_pct,
        "interval_note": _interval_note(model, settings, headline("predictions")),
    }
    return pd.DataFrame([row])
