"""A model's row of `models`, with its result in plain sentences."""

import numpy as np
import pandas as pd

from speechmart.modeling.calibration import participants_needed
from speechmart.modeling.columns import SESSION
from speechmart.modeling.dataset import Dataset
from speechmart.modeling.predictor import Predictor
from speechmart.settings.models import ModelSettings


def _number(value: float) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def _standing(differences: pd.DataFrame, is_class: bool) -> tuple[bool, str]:
    """Whether the model beats every baseline, and a sentence that says so."""
    names = {"mean": "chance" if is_class else "guessing the mean", "age_sex": "age and sex alone"}
    lead = differences.set_index("against")[["difference", "low", "high"]] * (1 if is_class else -1)
    is_ahead, is_clear = lead["difference"] > 0, (lead > 0).all(axis=1)

    def listed(which: "pd.Series[bool]", word: str) -> str:
        return f" {word} ".join(names[name] for name in lead.index[which])

    if is_clear.all():
        return True, f"It beats {listed(is_clear, 'and also')}."
    parts = []
    if not is_ahead.all():
        parts.append(f"It does not beat {listed(~is_ahead, 'or')}.")
    if close := listed(is_ahead & ~is_clear, "or"):
        parts.append(f"It does not clearly beat {close}: its lead could be luck.")
    return False, " ".join(parts)


def _interval_note(
    data: Dataset, settings: ModelSettings, tables: dict[str, pd.DataFrame], reach: float | None
) -> str:
    wanted = f"{settings.interval_pct:g}% prediction intervals"
    if data.classes:
        return "Classes get a probability in place of a prediction interval."
    if reach is None:
        needed = participants_needed(settings.interval_pct)
        return f"Too few participants for {wanted}, which need at least {needed}."
    note = f"{wanted} for a new speaker reach ±{_number(reach)}."
    held_out = tables["predictions"].query("inputs == 'all' and protocol == 'speaker'")
    if held_out["low"].isna().any():
        return f"{note} Some training folds have too few participants for intervals of their own."
    covered = held_out["actual"].between(held_out["low"], held_out["high"]).mean()
    return f"{note} The folds' own intervals covered {covered:.0%} of held-out recordings."


def summarise(
    data: Dataset, settings: ModelSettings, final: Predictor, tables: dict[str, pd.DataFrame]
) -> pd.DataFrame:
    is_class = bool(data.classes)
    level = "participant" if is_class else "session" if settings.join_tasks else "recording"
    metric = "auc" if is_class else "rmse"
    headline = f"inputs == 'all' and protocol == 'speaker' and level == '{level}'"
    scores = tables["model_scores"].query(headline).set_index("metric").to_dict("index")
    differences = tables["score_differences"].query(f"{headline} and metric == '{metric}'")
    beats, standing = _standing(differences[differences["is_baseline"]], is_class)
    value, low, high = (scores[metric][name] for name in ("value", "low", "high"))
    if is_class:
        result = (
            f"AUC by {level} is {value:.2f} (95% interval {low:.2f} to {high:.2f}), and balanced "
            f"accuracy {scores['balanced_accuracy']['value']:.2f}"
        )
    else:
        result = (
            f"RMSE by {level} is {_number(value)} (95% interval {_number(low)} to "
            f"{_number(high)}), and R² {scores['r2']['value']:.2f}"
        )
    row = {
        "verdict": f"On speakers that it has not heard, its {result}. {standing}",
        "beats_baselines": beats,
        "kind": "classification" if is_class else "regression",
        "positive_label": data.classes[1] if len(data.classes) == 2 else None,
        "level": level,
        "metric": metric,
        "value": value,
        "low": low,
        "high": high,
        "n_participants": data.recordings["participant_id"].nunique(),
        "n_sessions": len(data.recordings.drop_duplicates(SESSION)),
        "n_recordings": len(data.recordings),
        "n_features": len(data.columns),
        "n_folds": tables["training_rows"].query("protocol == 'speaker'")["fold"].max(),
        "candidate": final.candidate,
        "method": final.method,
        "interval_pct": np.nan if final.half_width is None else settings.interval_pct,
        "interval_note": _interval_note(data, settings, tables, final.half_width),
    }
    return pd.DataFrame([row])
