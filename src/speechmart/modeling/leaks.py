"""Spotting features that are the target under another name."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from speechmart.modeling.columns import Column, Floats, Indices, Mask, Matrix

SAME_CORRELATION = 0.999  # leaves room for rounding, and for a session's mean of its rows
WORTH_RANKING = 0.3  # a rising function of the target correlates at least this well with it
MIN_PAIRS = 10  # fewer values fall into the target's order by chance
BLOCK = 2000  # columns at a time
INGREDIENTS = {"intelligibleratewpm": ("intelligibilitypct", "speakingratewpm")}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _explained(values: Matrix, target: Floats, is_class: bool) -> Floats:
    """Each column's correlation with the target, or its correlation ratio with the classes."""
    known = ~np.isnan(values)
    count = known.sum(axis=0)

    def centred(full: Floats) -> Floats:
        return np.where(known, full - np.where(known, full, 0).sum(axis=0) / count, 0)

    with np.errstate(divide="ignore", invalid="ignore"):
        x = centred(values.astype(float))
        if is_class:
            members = (target == np.unique(target)[:, None]).astype(float)
            shared = np.nansum((members @ x) ** 2 / (members @ known), axis=0)
        else:
            y = centred(target[:, None])
            shared = (x * y).sum(axis=0) ** 2 / (y**2).sum(axis=0)
        return np.where(count >= MIN_PAIRS, np.sqrt(shared / (x**2).sum(axis=0)), np.nan)


def _in_the_same_order(values: Matrix, target: Floats, suspects: Indices) -> Indices:
    pairs = pd.DataFrame(values[:, suspects])
    targets = pd.DataFrame(np.where(pairs.isna(), np.nan, target[:, None]))
    x, y = ((ranks - ranks.mean()).fillna(0).to_numpy() for ranks in (pairs.rank(), targets.rank()))
    agreement = np.abs((x * y).sum(axis=0)) / np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0))
    return np.compress(agreement >= SAME_CORRELATION, suspects)


def find_leaks(
    values: Matrix, columns: Sequence[Column], target: Floats, name: str, is_class: bool
) -> Mask:
    """Columns that are a rescaling or recoding of the target, or imported under its name."""
    names = {_plain(name), *INGREDIENTS.get(_plain(name), ())}
    leaks = np.array([c.group == "external" and _plain(c.feature) in names for c in columns])
    for start in range(0, len(columns), BLOCK):
        block = values[:, start : start + BLOCK]
        explained = _explained(block, target, is_class)
        leaks[start : start + BLOCK] |= explained >= SAME_CORRELATION
        if not is_class:
            suspects = np.flatnonzero(explained >= WORTH_RANKING)
            leaks[start + _in_the_same_order(block, target, suspects)] = True
    return leaks
