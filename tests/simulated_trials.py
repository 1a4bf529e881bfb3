"""Synthetic follow-up studies whose truth is known."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from speechmart.endpoints import analyse
from speechmart.settings.endpoints import EndpointSettings

MONTH = 30.4375


class Truth(NamedTuple):
    start: float = 0.0
    slope: float = 0.0
    sd_start: float = 1.0
    sd_slope: float = 0.05
    correlation: float = 0.0
    sd_residual: float = 0.4


# Stegmann et al. 2020 (npj Digital Medicine), Table 3, for bulbar onset.
PRECISION = Truth(9.94, -0.15, 2.54, 0.10, -0.67, 0.33)
RATE = Truth(4.21, -0.053, 1.57, 0.04, -0.70, 0.25)


def scheduled(people, months):
    """Everyone comes to every visit."""
    who, month = np.repeat(np.arange(people), len(months)), np.tile(months, people)
    return pd.DataFrame({"who": who, "day": np.round(month * MONTH)})


def irregular(rng, people=65, visits=13, every_days=30):
    """Visits come early or late, a tenth are missed, and a third of the people leave."""
    who, visit = np.divmod(np.arange(people * visits), visits)
    day = np.round(every_days * (visit + (visit > 0) * rng.uniform(-0.3, 0.3, len(who))))
    last = np.where(rng.random(people) < 1 / 3, rng.integers(visits, size=people), visits)
    kept = (visit == 0) | ((visit <= last[who]) & (rng.random(len(who)) > 0.1))
    return pd.DataFrame({"who": who[kept], "day": day[kept]})


def simulate(rng, visits, truth, count=1, tails=None):
    """Visits × features. `truth.slope` may have a row a person; `tails` is Student's df."""

    def draw(rows):
        if tails:
            return rng.standard_t(tails, (rows, count)) * np.sqrt(1 - 2 / tails)
        return rng.normal(size=(rows, count))

    who, people = visits.who.to_numpy(), visits.who.max() + 1
    level, own = draw(people), draw(people)
    tilt = truth.correlation * level + np.sqrt(1 - truth.correlation**2) * own
    lines = (truth.slope + truth.sd_slope * tilt)[who] * (visits[["day"]].to_numpy() / MONTH)
    return truth.start + truth.sd_start * level[who] + lines + truth.sd_residual * draw(len(who))


def table(visits, **groups):
    """The visits beside some matrices, whose columns are named like `noise0`."""
    parts = [pd.DataFrame(values).add_prefix(name) for name, values in groups.items()]
    return pd.concat([visits, *parts], axis=1)


def tables(frame, cohort=None, scores=(), **settings):
    chosen = EndpointSettings(**settings)
    return analyse(frame, "who", "day", cohort=cohort, scores=scores, settings=chosen).tables


def weak_signals(rng, visits, slope=-0.03, weak=20, total=2000, shared=0.0):
    """A few features decline slightly. `shared` is the SD of each person's rate of decline."""
    rates = slope * (1 + shared * rng.normal(size=(visits.who.max() + 1, 1)))
    return table(
        visits,
        weak=simulate(rng, visits, Truth(slope=rates), weak),
        noise=simulate(rng, visits, Truth(), total - weak),
    )


def true_size(weights, months, slope=-0.03, shared=0.0):
    """The participants an arm that some weights of `weak_signals` need, for a 50% slowing."""
    signal = slope * sum(weight for name, weight in weights.items() if "weak" in name)
    each = Truth().sd_slope ** 2 + Truth().sd_residual ** 2 / (len(months) * np.var(months))
    variance = each * sum(weight**2 for weight in weights.values()) + (shared * signal) ** 2
    return 2 * 2.8016**2 * variance / (signal / 2) ** 2 + 1 if signal else np.inf
