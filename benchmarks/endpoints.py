"""How often the endpoint statistics are right, on synthetic studies whose truth is known.

Name parts to run only those: intervals, discoveries, power, composite.
"""

import os
import sys
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np

import simulated_trials as trials
from simulated_trials import PRECISION, RATE, simulate, table, tables

CASES = [
    (f"{name}, {'t(3) tails' if tails else 'normal'}", truth, tails)
    for name, truth in {"precision": PRECISION, "rate": RATE}.items()
    for tails in (None, 3)
]
MONTHS = [0, 3, 6, 9, 12]


def intervals(rng):
    for people in (65, 15):
        for name, truth, tails in CASES:
            visits = trials.irregular(rng, people)
            frame = table(visits, f=simulate(rng, visits, truth, 4000, tails))
            fit = tables(frame, scale="raw")["progression"]
            covered = ((fit.low < truth.slope) & (truth.slope < fit.high)).mean()
            flagged = fit[["is_curved", "has_selective_dropout"]].eq(True).sum().tolist()
            print(
                f"{people} people, {name}: {covered:.1%} covered; of 4,000, "
                f"{fit.p.isna().sum()} not fitted and {flagged} flagged as curved, selective"
            )


def discoveries(rng, studies=25):
    for name, truth, tails in CASES:
        shares = []
        for _ in range(studies):
            visits = trials.irregular(rng)
            stable = simulate(rng, visits, truth._replace(slope=0), 900, tails)
            frame = table(visits, real=simulate(rng, visits, truth, 100, tails), stable=stable)
            found = tables(frame, scale="raw")["progression"].query("q < 0.05").feature
            shares.append(found.str.startswith("stable").mean())
        print(f"{name}: {np.mean(shares):.1%} of discoveries were false, in {studies} studies")


def power(rng):
    """Each of 1,000 pilot studies plans a trial, and trials of the median size are simulated."""
    for name, truth, tails in CASES:
        visits = trials.irregular(rng)
        pilots = table(visits, f=simulate(rng, visits, truth, 1000, tails))
        sizes = tables(pilots, scale="raw", visit_months=MONTHS)["endpoints"].n_per_arm
        size = int(sizes.median())
        visits = trials.scheduled(2 * size, MONTHS)
        slopes = truth.slope * np.repeat([1, 0.5], size)[:, None]
        values = simulate(rng, visits, truth._replace(slope=slopes), 4000, tails)
        frame = table(visits.assign(arm=visits.who // size), f=values)
        found = tables(frame, scale="raw", compare={"arm": "0"})["slope_differences"]
        print(f"{name}: {size} an arm has a power of {(found.p < 0.05).mean():.1%}")


def composite(rng, studies=20):
    for people, slope, shared in [(80, -0.03, 0), (80, -0.03, 0.3), (200, -0.018, 0)]:
        sizes = []
        for _ in range(studies):
            frame = trials.weak_signals(rng, trials.irregular(rng, people), slope, shared=shared)
            found = tables(frame, visit_months=MONTHS)
            (row,) = found["composites"].itertuples()
            if row.status == "ok":
                weights = found["composite_weights"].set_index("feature").weight.to_dict()
                true = [
                    trials.true_size(each, MONTHS, slope, shared)
                    for each in (weights, {row.best_feature: 1})
                ]
                sizes.append([row.n_per_arm, true[0], row.best_feature_n_per_arm, true[1]])
        reported, true, reported_single, single = np.array(sizes).T
        print(
            f"{people} people, shared rate SD {shared}: offered in {len(sizes)} of {studies}. "
            f"It needs {true.mean():.0f} an arm, and reports {reported.mean():.0f}. The best "
            f"feature needs {np.median(single):.0f}, and reports "
            f"{np.nanmedian(reported_single):.0f} (medians). "
            f"The worst ratio is {(true / single).max():.2f}."
        )
    noise = (trials.weak_signals(rng, trials.irregular(rng, 80, 5, 91), 0) for _ in range(100))
    offered = sum(tables(frame)["composites"].status.eq("ok").sum() for frame in noise)
    print(f"On pure noise, a composite was offered in {offered} of 100 studies")


if __name__ == "__main__":
    for part in (intervals, discoveries, power, composite):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part(np.random.default_rng(0))
