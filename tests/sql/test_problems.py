import duckdb
import pandas as pd

from speechmart.problems import OTHER_ERRORS
from speechmart.sql.registry import load_tables


def given(recordings, cases):
    database = duckdb.connect()
    database.register("recordings", pd.DataFrame(recordings, columns=["path", "status"]))
    columns = ["path", "severity", "code", "message"]
    database.register("problem_cases", pd.DataFrame(cases, columns=columns))
    database.execute(f"create table problems as {load_tables()['problems'].sql}")
    return database


def test_a_warning_about_most_files_is_said_once():
    files = [f"{n}.wav" for n in range(30)]
    cases = [(path, "warning", "low_sample_rate", "8 kHz is low.") for path in files[:16]]
    cases += [(path, "warning", "clipped", "It is clipped.") for path in files[:15]]
    cases += [(path, "error", "bad_cell", "Not a number.") for path in files]
    database = given([(path, "ok") for path in files], cases)
    counts = dict(database.sql("select code, count(*) from problems group by all").fetchall())
    assert counts == {"low_sample_rate": 1, "clipped": 15, "bad_cell": 30}
    ((message,),) = database.sql("select message from problems where path is null").fetchall()
    assert message.startswith("16 of 30 files")
    assert message.endswith("8 kHz is low.")


def test_a_recording_that_was_left_out_is_not_counted_again_as_an_error():
    recordings = [("a.wav", "excluded"), ("a.wav", "excluded"), ("b.wav", "ok")]
    cases = [("a.wav", "error", "damaged", "x"), ("s.csv", "error", "bad_cell", "y")]
    cases += [(None, "error", "model_not_trained", "z")]
    assert given(recordings, cases).sql(OTHER_ERRORS).fetchall() == [(2,)]
