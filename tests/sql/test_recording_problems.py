"""One take under two IDs, and a pitch far from its speaker's others."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from audio_files import mux, read, wav
from speechmart.demo.synthesis import in_room, speak, vowel
from speechmart.sql.registry import load_tables


def same_takes(files):
    """The pairs among these files, in one order, and whether each is exact."""
    readings = {name: read(data) for name, data in files.items()}
    connection = duckdb.connect()
    rows = [(name, name, name, "audio", r.facts["audio_hash"]) for name, r in readings.items()]
    columns = ["recording_id", "participant_id", "content_key", "modality", "audio_hash"]
    frame = pd.DataFrame(rows, columns=columns)
    marks = [
        r.rows.append_column("content_key", pa.repeat(n, len(r.rows))) for n, r in readings.items()
    ]
    connection.register("audio_landmarks", pa.concat_tables(marks))
    connection.register("recordings", frame[["recording_id", "participant_id", "audio_hash"]])
    connection.register("recording_readings", frame[["recording_id", "content_key", "modality"]])
    pairs = connection.execute(load_tables()["same_takes"].sql).fetchall()
    assert {(other, one, exact) for one, other, exact in pairs} == set(pairs)
    return {(one, other): exact for one, other, exact in pairs if one < other}


def recorded(speech, seed=0):
    return np.rint(32767 * in_room(speech, 40, 0.2, seed)).astype("i2")


def test_a_take_is_known_again_but_another_take_is_not():
    held, said = recorded(vowel(130, 2, jitter=0.008)), recorded(speak("We like bamboo walls."))
    files = {
        "held": wav(held),
        "held as FLAC": mux("flac", "flac", [held]),
        "held again": wav(recorded(vowel(130, 2, seed=1, jitter=0.008), 1)),
        "said": wav(said),
        "said, trimmed, as Opus": mux("webm", "libopus", [said[4321:-3000]]),
        "said faster": wav(recorded(speak("We like bamboo walls.", words_per_minute=190))),
        "softer and trimmed": wav(held[7777:] // 3),
    }
    assert same_takes(files) == {
        ("held", "held as FLAC"): True,
        ("held", "softer and trimmed"): False,
        ("held as FLAC", "softer and trimmed"): False,
        ("said", "said, trimmed, as Opus"): False,
    }


def test_real_copies_are_found_and_real_retakes_are_not(shared):
    paths = [
        *shared.glob("cases/same-take-two-ids/audio/*"),
        *shared.glob("data/pvqd/audio/LA90*26.flac"),
        *shared.glob("data/fsdd/**/[28]_george_*.wav"),
    ]
    assert len(paths) == 44
    found = same_takes({path.stem: path.read_bytes() for path in paths})
    assert found.keys() == {("p1", "p2"), ("LA90026", "LA9026")}


def test_only_the_recording_with_the_odd_pitch_is_listed():
    connection = duckdb.connect()
    connection.execute("""
        create table features as
        select 'clinical' feature_set, 'f0_mean_hz' feature, left(recording_id, 1) participant_id, *
        from (values
            ('A1', 200), ('A2', 210), ('A3', 190), ('A4', 95), ('A5', null),
            ('B1', 110), ('B2', 115), ('B3', 330), ('C1', 100), ('D1', 100), ('D2', 160)
        ) given(recording_id, value);
        create table recordings as select recording_id, recording_id as path from features
    """)
    found = connection.execute(f"select path from ({load_tables()['pitch_problems'].sql})")
    assert sorted(found.fetchall()) == [("A4",), ("B3",)]
