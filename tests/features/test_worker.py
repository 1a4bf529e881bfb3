"""What a worker needs in order to start, and the rows that it sends back."""

import pickle
import subprocess
import sys

import numpy as np
import pyarrow as pa

from speechmart.demo.synthesis import in_room, speak, wav_bytes
from speechmart.features.extract import Parcel
from speechmart.features.plan import hash_bytes, make_plan
from speechmart.inventory.scan import take_inventory
from speechmart.readers.columns import arrow_table
from speechmart.settings.load import load_study

SETTINGS = """
recordings = [{ path = "{participant}_{task}.wav" }]
tasks.sentence = { kind = "sentence", text = "We eat eggs." }
"""
IN_THE_WORKER = """
import pickle, sys
from speechmart.features.worker import extract_parcel
(results,) = pickle.loads(pickle.dumps(list(extract_parcel(pickle.load(sys.stdin.buffer)))))
assert sum(len(result.rows) for result in results.values()) == 3
assert not (slow := {"pandas", "pydantic"} & set(sys.modules)), slow
"""


def test_the_sets_for_audio_import_neither_pandas_nor_pydantic(tmp_path):
    files = {"p1_sentence.wav": wav_bytes(in_room(speak("We eat eggs."), 40, margin_s=0.3))}
    (tmp_path / "p1_sentence.wav").write_bytes(files["p1_sentence.wav"])
    (tmp_path / "study.toml").write_text(SETTINGS)
    study, hashes = load_study(tmp_path), {path: hash_bytes(data) for path, data in files.items()}
    sets = ["egemaps", "emo_large", "praat", "compare", "clinical", "aligned"]
    plan = make_plan(study, take_inventory(study).recordings, hashes, sets)
    parcel = pickle.dumps(Parcel(plan.jobs, files, plan.attachments))
    subprocess.run([sys.executable, "-c", IN_THE_WORKER], input=parcel, check=True)


def test_a_table_of_arrays_equals_arrows_own():
    columns = {
        "label": np.array(["café", "", "日本語"]),
        "position": np.arange(6, dtype=np.int32)[::2],
        "hash": np.array([0, 1, 2**64 - 1], np.uint64),
        "start_s": np.array([0.5, -1, np.inf]),
    }
    for count in (3, 0):
        part = {name: values[:count] for name, values in columns.items()}
        arrow_table(**part).validate(full=True)
        assert arrow_table(**part) == pa.table(part)
