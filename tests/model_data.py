"""Synthetic speakers with planted scores, for tests of the models."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from speechmart.modeling.dataset import Sources, gather, scored_recordings
from speechmart.modeling.experiment import run_experiment
from speechmart.settings.models import ModelSettings

GROUPS = {
    "acoustic": ("acoustic", None),
    "lips": ("movement", "lips"),
    "tongue": ("movement", "tongue"),
    "jaw": ("movement", "other"),
    "external": ("external", None),
}


@dataclass
class Speakers:
    """A feature set for each group; `values` may be edited before `sources` is called."""

    recordings: pd.DataFrame  # with a `score`
    values: dict[str, np.ndarray]
    participants: pd.DataFrame
    links: tuple = ()  # pairs of participants who may be one person

    def sources(self):
        positions = {name: n for n, name in enumerate(self.recordings.recording_id)}
        names = {g: [f"f{n:05}" for n in range(v.shape[1])] for g, v in self.values.items()}
        catalog = pd.DataFrame(
            [(g, name, *GROUPS[g], f"{g} {name}") for g in names for name in names[g]],
            columns=["feature_set", "feature", "modality", "articulator", "description"],
        )
        scores = self.recordings.drop_duplicates(["participant_id", "session_id"])
        value = pd.to_numeric(scores.score, errors="coerce")
        label = scores.score.where(value.isna())
        return Sources(
            self.recordings.drop(columns="score"),
            self.participants,
            scores[["participant_id", "session_id"]].assign(measure="y", value=value, label=label),
            catalog,
            lambda name, ids: (names[name], self.values[name][[positions[i] for i in ids]]),
            pd.DataFrame(self.links),
        )

    def subset(self, rows):
        values = {group: matrix[rows] for group, matrix in self.values.items()}
        return replace(self, recordings=self.recordings.iloc[rows], values=values)

    def dataset(self, problems=None, **chosen):
        sources, settings = self.sources(), model_settings(**chosen)
        found = [] if problems is None else problems
        return gather(scored_recordings(sources, settings), sources, settings, found)

    def run(self, **chosen):
        return run_experiment(self.dataset(**chosen), model_settings(**chosen))


def model_settings(**chosen):
    return ModelSettings(**{"name": "m", "target": "y", "trees": 10, "folds": 5} | chosen)


def simulate(speakers=20, sessions=1, takes=4, widths=None, signal=("acoustic",), seed=0):
    """Each speaker has a voice of their own. In `signal` groups, five features follow the score."""
    random = np.random.default_rng(seed)
    who, session, take = np.indices((speakers, sessions, takes)).reshape(3, -1)
    severity = random.normal(size=speakers)[who]
    values = {}
    for group, width in (widths or {"acoustic": 20}).items():
        voices = random.normal(size=(speakers, width))
        values[group] = voices[who] + 0.5 * random.normal(size=(len(who), width))
        if group in signal:
            values[group][:, :5] += 1.5 * severity[:, None]
    people = [f"P{n:04}" for n in range(speakers)]
    recordings = pd.DataFrame(
        {
            "participant_id": np.array(people)[who],
            "session_id": session.astype(str),
            "task": "phrase",
            "item": "1",
            "retest_occasion": session.astype(str),
            "score": 120 + 40 * severity,
        }
    )
    recordings["recording_id"] = [
        f"{people[p]}/{s}/{t:03}" for p, s, t in zip(who, session, take, strict=True)
    ]
    participants = pd.DataFrame({"participant_id": people, "cohort": "all"})
    return Speakers(recordings, values, participants)


def score(tables, metric="r2", table="model_scores", **where):
    rows = tables[table]
    chosen = {"inputs": "all", "protocol": "speaker", "level": "recording", "metric": metric}
    for column, value in (chosen | where).items():
        rows = rows[rows[column] == value] if column in rows else rows
    (row,) = rows.itertuples()
    return row
