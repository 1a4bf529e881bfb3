"""Whole runs against the yardstick script, on all cores, with the results compared.

python benchmarks/whole_study.py [SIZE]     # SIZE 1 is Stegmann's study; try 0.1 first
python benchmarks/whole_study.py --year [SIZE]     # the same study, with a year's follow-up
"""

import os
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

import stegmann_study as synthetic
import yardstick
from speechmart import open_study
from speechmart.features.plan import hash_bytes, make_plan
from speechmart.inventory.scan import take_inventory
from speechmart.settings.load import load_study
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.extraction import extract_missing
from timing import SPEECHMART, run, show, timed, typical

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
SAMPLED = 300  # features
DATA = Path(__file__).resolve().parents[2] / "shared/data"
REAL = {
    "fsdd": ("recordings/{task}_{participant}_{session}.wav", "2×"),
    "minsk-als": ("{cohort}/{participant}_{task}.wav", "2×"),
}


def script_values(folder):
    """The seconds that the script takes to extract, its table, and the keys of each row."""
    paths = sorted(folder.glob("audio/*/*/*/*.wav"))
    extracting, table = timed(yardstick.extract, paths, synthetic.SETS, CORES)
    keys = pd.DataFrame(
        [(*path.parts[-4:-1], path.stem) for path in paths],
        columns=["cohort", "participant", "session", "task"],
        index=table.index,
    )
    keys["occasion"] = keys.groupby("participant").session.rank("dense").astype(int)
    dates = pd.to_datetime(keys.session)
    keys["day"] = (dates - dates.groupby(keys.participant).transform("min")).dt.days
    return extracting, table, keys.assign(month=keys.day / 30.4375)


def script(folder):
    extracting, table, keys = script_values(folder)
    joined = pd.concat([keys[yardstick.KEYS], table], axis=1)
    fitting, fits = timed(yardstick.repeatability, joined, CORES)
    print(f"  the script: {extracting:.0f} s extracting, {fitting:.0f} s in lme4")
    return table, fits


def compare(folder, table, fits):
    with open_study(folder) as study:
        wide = study.wide().merge(study.sql("select recording_id, path from recordings"))
        ours = study.sql("select *, feature_set || ':' || feature as name from repeatability")
    wide = wide.set_index(wide.path.map(lambda path: str(folder / path)))
    found = wide.loc[table.index, [name.replace(":", ".", 1) for name in table.columns]]
    printed = table.columns.isin([f"praat:{name}" for name in yardstick.REPORT_ONLY])
    slack = np.where(printed, 5.1e-4, 0)  # Praat prints these to three decimals
    assert np.allclose(found, table, rtol=1e-7, atol=slack, equal_nan=True), "features differ"
    both = fits.merge(
        ours, left_on=["cohort", "task", "feature"], right_on=["cohort", "task", "name"]
    )
    gap = (both.icc_x - both.icc_y).abs().dropna()
    print(
        f"  {table.size:,} values equal; of {len(gap):,} ICCs, {(gap < 1e-3).mean():.2%} within "
        f"0.001 of lme4's at its default tolerance (median gap {gap.median():.0e})"
    )
    assert gap.median() < 1e-4, "ICCs differ"


def whole_study(folder, size):
    synthetic.write_settings(folder)
    synthetic.write_audio(folder, synthetic.sessions(size))
    cold, _ = run(SPEECHMART, "run", folder)
    theirs, results = timed(script, folder)
    show(f"Cold, {len(results[0]):,} recordings", cold, theirs, f"{theirs / cold:.2f}×", "6×")
    compare(folder, *results)
    unchanged = typical(run, SPEECHMART, "run", folder)
    show("Nothing changed, against cold", unchanged, cold, f"{unchanged / cold:.1%}", "3%")
    # Spread over every cohort, so that every estimate has to be made again.
    cohorts = [*synthetic.COHORTS] * 4
    new = [(cohorts[n], f"new{n % 6}", date(2024, 1, 1 + n // 6)) for n in range(10)]
    synthetic.write_audio(folder, new)
    added, _ = run(SPEECHMART, "run", folder)
    show("20 new recordings, against cold", added, cold, f"{added / cold:.1%}", "6 s")
    floor = typical(run, sys.executable, "-c", "import duckdb, typer, rich.console, rich.table")
    small = ["sql", "select count(*) from recordings", "--study", folder]
    for arguments in (["--help"], ["status", folder], small):
        ours = typical(run, SPEECHMART, *arguments)
        show(f"{arguments[0]}, against bare imports", ours, floor, f"{ours / floor:.2f}×", "≤ 2×")


def a_years_follow_up(folder, size):
    """R's two loops are timed on a random sample of the features, and scaled to all of them."""
    synthetic.write_settings(folder)
    synthetic.write_audio(folder, synthetic.a_years_follow_up(size))
    cold, _ = run(SPEECHMART, "run", folder)
    extracting, table, keys = script_values(folder)
    sample = table.sample(max(20, round(SAMPLED * min(1, size))), axis=1, random_state=0)
    retests = pd.concat([keys[yardstick.KEYS], sample], axis=1)[keys.day < 14]
    followed = pd.concat([keys[yardstick.SLOPE_KEYS], sample], axis=1)
    fits = yardstick.repeatability(retests, CORES)
    slopes = yardstick.slopes(followed[keys.cohort.isin(synthetic.FOLLOWED)], CORES)
    lme4, lmertest = (f.attrs["loop_s"] * table.shape[1] / sample.shape[1] for f in (fits, slopes))
    print(
        f"  the script: {extracting:.0f} s extracting, {lme4:.0f} s in lme4 and {lmertest:.0f} s "
        f"in lmerTest; those two are scaled from {sample.shape[1]} of {table.shape[1]:,} features"
    )
    theirs = extracting + lme4 + lmertest
    show(f"A year, cold, {len(table):,} recordings", cold, theirs, f"{theirs / cold:.1f}×", "15×")
    compare(folder, table, fits)
    with open_study(folder) as study:
        ours = study.sql("""
            select cohort, task, feature_set || ':' || feature as feature, slope_per_month
            from progression where scale = 'raw' and status = 'ok'
        """)
    both = slopes.merge(ours).dropna()
    gap = (both.slope - both.slope_per_month).abs() / both.se
    print(
        f"  of {len(gap):,} slopes on the raw scale, {(gap < 0.01).mean():.1%} are within 0.01 "
        f"standard errors of lmerTest's (median gap {gap.median():.0e})"
    )
    assert gap.median() < 1e-3, "slopes differ"


def one_more_recording(folder):
    """In a small study, where the fixed cost of a run is nearly all of it."""
    synthetic.write_settings(folder)
    *first, last = synthetic.sessions(0.04)
    synthetic.write_audio(folder, first)
    run(SPEECHMART, "run", folder)
    synthetic.write_audio(folder, [last])
    synthetic.path_of(folder, *last, "sentence").unlink()
    ours, _ = run(SPEECHMART, "run", folder)
    floor = typical(run, sys.executable, "-c", "import dagster, pandas", repeats=3)
    show("One more recording, against bare imports", ours, floor, f"{ours / floor:.1f}×", "≤ 4×")


def extract(folder):
    """As a run does it: hashing, starting the workers, extracting and writing Parquet."""
    study = load_study(folder)
    recordings = take_inventory(study).recordings
    files = {}
    for recording in recordings:
        data = (folder / recording.path).read_bytes()
        files[recording.path] = hash_bytes(data), len(data)
    hashes = {path: sha256 for path, (sha256, _) in files.items()}
    plan = make_plan(study, recordings, hashes, study.features.sets)
    done = extract_missing(folder, study.extraction, plan, files, BatchStore(folder), len)
    assert len(done) == len(recordings)


def extraction_alone(folder, name):
    pattern, target = REAL[name]
    sets = [*synthetic.SETS, "compare"]
    (folder / "study.toml").write_text(
        f'name = "x"\n[[recordings]]\npath = "{DATA / name / pattern}"\n[features]\nsets = {sets}'
    )
    paths, before = sorted((DATA / name).rglob("*.wav")), time.process_time()
    ours, _ = timed(extract, folder)
    own_s = time.process_time() - before
    theirs, _ = timed(yardstick.extract, paths, sets, CORES)
    show(f"Extraction alone, {name}", ours, theirs, f"{theirs / ours:.2f}×", target)
    each = f"{1000 * own_s / len(paths):.1f} ms a recording"
    print(f"  the coordinator's CPU: {each}, or {own_s / (ours * CORES):.1%} of the cores' time")


def main(size=1.0, year=False):
    print(f"{CORES} cores{'ours':>50}{'other':>11}")
    with tempfile.TemporaryDirectory() as folder:
        (a_years_follow_up if year else whole_study)(Path(folder).resolve(), size)
    if year:
        return
    with tempfile.TemporaryDirectory() as folder:
        one_more_recording(Path(folder).resolve())
    for name in REAL if DATA.is_dir() else ():
        with tempfile.TemporaryDirectory() as folder:
            extraction_alone(Path(folder), name)


if __name__ == "__main__":
    main(*(float(word) for word in sys.argv[1:] if word != "--year"), year="--year" in sys.argv)
