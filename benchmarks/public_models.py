"""The default model on three public data sets, each run as a user's study would be.

python benchmarks/public_models.py minsk|pvqd|speechocean [FOLDER] [SET ...]

The recordings are read from ../shared/data. Naming a folder keeps the study, so that a second run
extracts nothing. Naming feature sets replaces the default ones.
"""

import json
import sys
import tempfile
from pathlib import Path

from speechmart import open_study
from speechmart.pipelines.run import run_study

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
STUDIES = {
    "minsk": f"""
        [tasks]
        a = {{ kind = "phonation", vowel = "a" }}
        i = {{ kind = "phonation", vowel = "i" }}
        [[recordings]]
        path = "{DATA}/minsk-als/{{cohort}}/{{participant}}_{{task}}.wav"
        [[participants]]
        path = "{DATA}/minsk-als/ALS_table.xlsx"
        columns = {{ participant = "Subject code" }}
        [[participants]]
        path = "{DATA}/minsk-als/HC_table.xlsx"
        columns = {{ participant = "Subject code" }}
        [[models]]
        name = "als"
        target = "cohort"
        """,
    "pvqd": f"""
        [tasks]
        a = {{ kind = "phonation", vowel = "a" }}
        i = {{ kind = "phonation", vowel = "i" }}
        [tasks.capev]
        kind = "sentence"
        [tasks.capev.items]
        blue = "The blue spot is on the key again."
        hard = "How hard did he hit him?"
        away = "We were away a year ago."
        egg = "We eat eggs every Easter."
        lemon = "My mama makes lemon muffins."
        peter = "Peter will keep at the peak."
        [[recordings]]
        path = "{DATA}/pvqd/audio/{{participant}}.flac"
        [[phrases]]
        path = "{DATA}/pvqd/times.csv"
        [[participants]]
        path = "{DATA}/pvqd/demographics.csv"
        columns = {{ participant = "Participant ID", sex = "Gender" }}
        [[assessments]]
        path = "{DATA}/pvqd/scores.csv"
        columns = {{ severity = "severity" }}
        [[models]]
        name = "severity"
        target = "severity"
        """,
    # Each sentence has a score of its own, so each is a session.
    "speechocean": f"""
        [tasks]
        read = "sentence"
        [[recordings]]
        manifest = "{DATA}/speechocean/sentences.csv"
        task = "read"
        columns = {{ session = "item" }}
        [[assessments]]
        path = "{DATA}/speechocean/sentences.csv"
        columns = {{ session = "item", accuracy = "accuracy" }}
        [[models]]
        name = "accuracy"
        target = "accuracy"
        """,
}
RESULTS = [
    "select level, metric, value, low, high from model_scores where metric in ('r2', 'auc')",
    "select corr(predicted, actual) as r_of_predictions from predictions",
    """select feature, corr(value, target) as r_by_recording
    from features inner join training_rows using (recording_id)
    where feature_set = 'recognition' group by feature order by feature""",
]


def measure(name, folder, sets):
    folder.mkdir(exist_ok=True)
    chosen = f"[features]\nsets = {json.dumps(sets)}\n" if sets else ""
    (folder / "study.toml").write_text(STUDIES[name] + chosen, encoding="utf-8")
    run_study(folder)
    with open_study(folder) as study:
        print(*study.sql("from models")["verdict"])
        for query in RESULTS:
            if len(found := study.sql(query)):
                print(found.round(3).to_string(index=False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(sys.argv[1], Path(sys.argv[2] if sys.argv[2:] else scratch), sys.argv[3:])
