"""Random values for a synthetic study, stored under the keys that a run will ask for."""

from collections import defaultdict
from datetime import date, timedelta
from functools import partial
from itertools import groupby

import numpy as np

from speechmart.features.plan import hash_bytes, make_plan
from speechmart.features.registry import feature_set
from speechmart.features.results import Result
from speechmart.inventory.scan import take_inventory
from speechmart.settings.load import load_study
from speechmart.warehouse.batches import LARGE_RECORDINGS, NARROW_FEATURES, BatchStore
from speechmart.warehouse.layout import Layout


def home_trial(count, people):
    """Cohort, participant and date of `count` sessions: a first week daily, then twice a week."""
    for number in range(count):
        visit, person = divmod(number, people)
        cohort, day = (
            "als" if person % 5 else "healthy",
            visit if visit < 7 else visit * 7 // 2 - 14,
        )
        yield cohort, f"{cohort}{person:04}", date(2024, 1, 1) + timedelta(person % 50 + day)


def store_random_values(folder, seconds=4.0):
    """Gives each recording that has no values yet its speaker's level plus noise, in date order."""
    study, layout = load_study(folder), Layout(folder)
    recordings = sorted(take_inventory(study).recordings, key=lambda r: r.session_id)
    hashes = {r.path: hash_bytes((folder / r.path).read_bytes()) for r in recordings}
    jobs = make_plan(study, recordings, hashes, study.features.sets).jobs
    random = np.random.default_rng(0)
    with layout.lock(wait=False):
        store, note = BatchStore(layout.batches), {"facts": {"duration_s": seconds}}
        jobs = [job for job in jobs if job.readings["audio"] not in store.notes]
        store.add("audio", None, {job.readings["audio"]: Result(note) for job in jobs})
        for name in study.features.sets:

            def options(job, name=name):
                return str(job.sets[name].options)

            for _, alike in groupby(sorted(jobs, key=options), options):
                _store(store, name, list(alike), random)
    return len(jobs)


def _store(store, name, jobs, random):
    features = [f.name for f in feature_set(name).catalog(jobs[0].sets[name].options)]
    noise = partial(random.standard_normal, len(features), np.float32)
    levels = defaultdict(noise)
    step = LARGE_RECORDINGS if len(features) > NARROW_FEATURES else len(jobs)
    for start in range(0, len(jobs), step):
        results = {}
        for job in jobs[start : start + step]:
            values = levels[job.recording.participant_id] + noise()
            values[::2] = np.exp(values[::2] / 3)  # half can take the log model too
            results[job.sets[name].key] = Result({}, values.astype(float))
        store.add(name, features, results)
