import numpy as np
import pandas as pd

from study_folders import ids, inventory_of, messages, rows

TABLE = '[[feature_tables]]\nname = "t"\npath = "t.csv"\n'


def test_rows_are_takes_and_scores_are_never_features(tmp_path):
    table = "participant,day,updrs,mrn,f0,note,hnr\n"
    table += "A,1.2,10,7,100,x,20\nA,1.8,13,7,NA,y,oops\nA,8,,7,120,z,21\n"
    settings = TABLE + 'assessments = ["UPDRS"]\nignore = ["MRN"]'
    found = inventory_of(tmp_path, settings, [], {"t.csv": table})
    (features,) = found.feature_tables
    assert features.recording_ids == ["A/1/speech/1/1", "A/1/speech/1/2", "A/8/speech/1/1"]
    assert features.features == ["f0", "hnr"]
    np.testing.assert_array_equal(features.values, [[100, 20], [np.nan, np.nan], [120, 21]])
    assert rows(found.scores, "session_id", "measure", "value") == [("1", "UPDRS", 11.5)]
    assert "cell G3" in messages(found, "bad_cell")[0]


def test_a_row_joins_the_audio_with_its_keys_and_rivals_are_left_out(tmp_path):
    settings = TABLE + '[[recordings]]\npath = "{participant}.wav"'
    table = "participant,take,f0\n8,1,100\nB,1,110\nB,01,120\n"
    found = inventory_of(tmp_path, settings, ["008.wav"], {"t.csv": table})
    assert ids(found) == found.feature_tables[0].recording_ids == ["008/1/speech/1/1"]
    assert "t.csv row 3 and t.csv row 4" in messages(found, "duplicate_identity")[0]


def test_telemonitoring_agrees_with_pandas(shared, tmp_path):
    path = shared / "data/parkinsons-tables/telemonitoring.csv"
    settings = f"""{TABLE.replace("t.csv", path.as_posix())}
columns = {{ participant = "subject#", day = "test_time" }}
assessments = ["total_UPDRS", "motor_UPDRS"]
ignore = ["age", "sex"]
"""
    found = inventory_of(tmp_path, settings)
    table = pd.read_csv(path)
    np.testing.assert_allclose(found.feature_tables[0].values, table.iloc[:, 6:])
    means = table.groupby(["subject#", np.floor(table["test_time"])])["total_UPDRS"].mean()
    scores = found.scores.query("measure == 'total_UPDRS'")
    scores = scores.astype({"participant_id": int, "session_id": int})
    np.testing.assert_allclose(scores.sort_values(["participant_id", "session_id"])["value"], means)
    assert (len(found.sessions), found.problems) == (len(means), [])
