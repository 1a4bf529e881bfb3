import numpy as np
import pandas as pd
import pytest

import simulated_trials as trials
from speechmart.endpoints.study import analyse_study
from speechmart.repeatability.blocks import Kept
from speechmart.repeatability.strata import analyse_recordings
from speechmart.repeatability.table import as_recordings
from speechmart.settings.endpoints import EndpointSettings
from speechmart.settings.repeatability import RepeatabilitySettings
from speechmart.warehouse.memo import Memo

FRAME = pd.DataFrame({"name": ["a", None], "value": [0.1, np.nan]})


def test_a_key_follows_every_cell_column_and_setting(tmp_path):
    key = Memo(tmp_path).key
    others = [FRAME[::-1], FRAME.assign(value=0.1), FRAME.rename(columns={"name": "label"})]
    keys = [key(frame, EndpointSettings()) for frame in (FRAME, *others)]
    keys.append(key(FRAME, EndpointSettings(scale="raw")))
    assert len(set(keys)) == len(keys)
    assert key(FRAME.copy(), EndpointSettings()) == keys[0]


def test_an_entry_that_is_broken_or_unused_is_gone(tmp_path):
    for name in ("whole", "cut", "unused"):
        Memo(tmp_path).save(name, {"table": FRAME})
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:-30])
    memo = Memo(tmp_path)
    pd.testing.assert_frame_equal(memo.load("whole")["table"], FRAME)
    assert memo.load("cut") is None
    memo.prune()
    assert not (tmp_path / "unused").exists()


class Study(Kept):
    """Both analyses of a table, with the cohorts and tasks whose values they read."""

    def __init__(self, frame, folder):
        self.memo, self.frame, self.seen = Memo(folder), frame, []
        self.load, self.save = self.memo.load, self.memo.save
        self.table = as_recordings(frame, "who", None, "cohort", "task", None, None, "day", [])
        recordings, people = self.table.recordings, self.table.participants(frame[[]])
        people, settings = people.drop_duplicates(), RepeatabilitySettings()
        self.tables = analyse_recordings(recordings, people, self.read, settings, kept=self)
        scores = recordings[:0][["participant_id", "session_id"]].assign(measure="", value=0.0)
        given = {"participants": people, "recordings": recordings, "assessments": scores}
        self.tables |= analyse_study(self.tables | given, self.read, EndpointSettings(), kept=self)

    def key(self, ids, question):
        return self.memo.key(self.table.values[np.array(ids, int)].tolist(), question)

    def read(self, ids):
        rows = self.frame.iloc[np.array(ids, int)]
        self.seen.append(" ".join([*sorted(set(rows.cohort)), *set(rows.task)]))
        return self.table.read(ids)


@pytest.mark.parametrize(
    ("day", "read"), [(1, ["als a", "als healthy a"]), (400, ["als healthy a"])]
)
def test_only_what_a_new_recording_touches_is_analysed_again(tmp_path, day, read):
    rng, visits = np.random.default_rng(0), trials.scheduled(12, [0, 0.03, 0.1, 3, 6])
    visits["cohort"] = np.where(visits.who % 2, "als", "healthy")
    new = pd.DataFrame({"who": [1], "day": day, "cohort": "als", "task": "a"})
    visits = pd.concat([visits.assign(task="a"), visits.assign(task="b"), new], ignore_index=True)
    frame = trials.table(visits, f=trials.simulate(rng, visits, trials.RATE, 3))
    Study(frame[:-1], tmp_path / "kept")
    again, fresh = Study(frame, tmp_path / "kept"), Study(frame, tmp_path / "fresh")
    assert again.seen == read
    for name, table in fresh.tables.items():
        assert again.tables[name].to_csv() == table.to_csv(), name
