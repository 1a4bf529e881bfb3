"""A synthetic study with planted markers, and a search for them in every byte of a folder."""

import sqlite3
import zlib
from contextlib import suppress

import duckdb
import pyarrow.parquet as pq

from speechmart.demo.synthesis import vowel, wav_bytes

IDS = [f"ZZID{n}7" for n in range(8)]
GONE = IDS[0]
# Every marker starts with zz, apart from the year and the record numbers.
MARKERS = [
    *("zzid", "zzfolder", "zzpath", "zzvisit", "zztake", "zzdevice", "zztown", "zzsex", "zznote"),
    *("zzreason", "zzstudy", "zzcell", "zzitem", "2031-0", "7654321"),
]
SETTINGS = f"""\
name = "zzstudy"
[[recordings]]
manifest = "zzpath.csv"
[[participants]]
path = "people.csv"
columns = {{ town = "town", arm = "arm" }}
[[assessments]]
path = "scores.csv"
columns = {{ score = "score", note = "note", age_now = "age_now", chart = "chart" }}
[[exclusions]]
participant = "{GONE}"
session = "zzvisit2"
reason = "zzreason of {GONE}"
[features]
sets = ["praat"]
[[models]]
name = "m"
target = "score"
"""


def write_marked_study(folder):
    (folder / "zzpath").mkdir(parents=True)
    files = ["path,participant,session,date,task,item,take,device"]
    people, scores = ["participant,age,sex,town,arm"], ["participant,date,score,note,age_now,chart"]
    for n, name in enumerate(IDS):
        age, sex = (97.3, "zzsex") if n == 1 else (60.5 + n, "FM"[n % 2])
        people.append(f"{name},{age},{sex},zztown{n},{'AB'[n % 2]}")
        for visit in range(3 if name == GONE else 2):
            path, date = f"zzpath/{name}_{visit}.wav", f"2031-0{n + 1}-1{2 * visit}"
            (folder / path).write_bytes(wav_bytes(vowel(110 + 9 * n + visit, 0.3, 10 * n + visit)))
            item = "zzitem" if n == 2 else "1"
            files.append(f"{path},{name},zzvisit{visit},{date},vowel,{item},zztake,zzdevice")
            scores.append(f"{name},{date},{40 - 3 * n + visit},zznote{n},{age},7654321{n}")
    scores.append(f"{GONE},zzcell,1,,,")
    for name, rows in {"zzpath": files, "people": people, "scores": scores}.items():
        (folder / f"{name}.csv").write_text("\n".join(rows))
    (folder / "zzpath" / f"{GONE}v2.wav").write_text("")
    (folder / "sql").mkdir()
    (folder / "sql/mine.sql").write_text("select participant_id as who, town from participants")
    (folder / "study.toml").write_text(SETTINGS)
    return folder


def contents(path):
    """A file's bytes, and whatever they hold once decompressed."""
    found = [path.name.encode(), path.read_bytes()]
    if path.suffix == ".parquet":
        found.append(repr(pq.read_table(path).to_pydict()).encode())
    elif path.suffix == ".duckdb":
        with duckdb.connect(path.resolve(), read_only=True) as database:
            for (name,) in database.execute("select table_name from duckdb_tables()").fetchall():
                found.append(
                    repr(
                        database.execute(f"select columns(*)::text from {name}").fetchall()
                    ).encode()
                )
    elif path.suffix == ".db":
        with sqlite3.connect(path) as database:
            for (name,) in database.execute("select name from sqlite_master where type = 'table'"):
                for cell in (
                    cell for row in database.execute(f"select * from {name}") for cell in row
                ):
                    with suppress(TypeError, zlib.error):
                        cell = zlib.decompress(cell)
                    found.append(repr(cell).encode())
    return b"".join(found).lower()


def files_holding(folder, *words):
    files = [path for path in folder.rglob("*") if path.is_file()]
    held = {path: contents(path) for path in files if path.exists()}
    return [
        (path.name, word) for path in held for word in words if word.lower().encode() in held[path]
    ]
