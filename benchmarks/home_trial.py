"""A synthetic trial that records at home, with 6,666 generated values a recording.

python benchmarks/home_trial.py [RECORDINGS]

It times runs that add 20 real recordings to every cohort and task, and the look-up of one feature.
"""

import sys
import tempfile
from pathlib import Path

import stegmann_study as synthetic
from generated import home_trial, store_random_values
from speechmart import open_study
from timing import SPEECHMART, run, typical

RECORDINGS_A_PERSON, ADDED_SESSIONS = 200, 10


def main(count=100_000):
    people = max(20, count // RECORDINGS_A_PERSON)
    sessions = list(home_trial(count // 2 + ADDED_SESSIONS, people))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        synthetic.write_settings(folder)
        for session in sessions[:-ADDED_SESSIONS]:
            for task in synthetic.TASKS:
                synthetic.path_of(folder, *session, task).write_text(f"{session} {task}")
        store_random_values(folder)
        print(
            "The first run: {:.0f} s, {:.1f} GB".format(*run(SPEECHMART, "run", folder)), flush=True
        )
        newcomers = [(cohort, f"new{who}", day) for cohort, who, day in sessions[-ADDED_SESSIONS:]]
        for whose, added in {"known": sessions[-ADDED_SESSIONS:], "new": newcomers}.items():
            synthetic.write_audio(folder, added)
            seconds, peak = run(SPEECHMART, "run", folder)
            print(
                f"20 recordings of {whose} participants: {seconds:.0f} s, {peak:.1f} GB", flush=True
            )
        with open_study(folder) as study:
            for feature in ("pitch_mean_hz", "F0_sma_amean"):
                query = f"select recording_id, value from features where feature = '{feature}'"
                seconds = typical(lambda sql: study.connection.sql(sql).to_arrow_table(), query)
                print(f"Reading {feature}: {1000 * seconds:.0f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
