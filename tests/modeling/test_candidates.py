"""The arrays that a candidate leaves behind, against scikit-learn's own estimators."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.svm import NuSVR

from model_data import model_settings, simulate
from speechmart.modeling import selection
from speechmart.modeling.candidates import UNTUNED, Grid, Trainer
from speechmart.modeling.folds import assign_folds, subsample
from speechmart.modeling.scaling import Scaler


def trainer_for(widths, **chosen):
    data = simulate(15, widths=widths).dataset()
    trainer = Trainer.for_rows(data, np.arange(48), model_settings(**chosen))
    return trainer, data.target[:48], trainer.scaler.apply(data.values[48:])


@pytest.mark.parametrize("width", [10, 200])
def test_ridge_over_rows_or_columns_is_scikit_learns(width):
    trainer, target, new = trainer_for({"acoustic": width})
    found = trainer.fit(["acoustic"], Grid("linear", 0, (1, 0.01))).apply(new, np.zeros(12, int))
    for column, penalty in zip(found.T, (1, 0.01), strict=True):
        expected = Ridge(penalty * 48 * width).fit(trainer.scaled, target).predict(new)
        np.testing.assert_allclose(column, expected, rtol=1e-4)


def test_the_default_is_ridge_on_the_mean_of_the_sets_kernels():
    trainer, target, new = trainer_for({"acoustic": 200, "external": 3})
    rows, sets = np.vstack([trainer.scaled, new]), (slice(200), slice(200, None))
    kernels = [rows[:, span] @ trainer.scaled[:, span].T for span in sets]
    kernel = np.mean([k / np.diag(k).mean() for k in kernels], axis=0)
    ridge = KernelRidge(alpha=0.5, kernel="precomputed").fit(kernel[:48], target - target.mean())
    found = trainer.fit(["acoustic", "external"], UNTUNED).apply(new, np.zeros(12, int))
    np.testing.assert_allclose(found[:, 0], ridge.predict(kernel[48:]) + target.mean(), rtol=1e-4)


def test_the_shortlist_keeps_straight_and_u_shaped_relations():
    values = np.random.default_rng(0).standard_normal((300, 3000), np.float32)
    target = values[:, [2900]] + np.square(values[:, [2950]])
    kept = selection.shortlist(values, target, np.arange(1, 3000))
    assert len(kept) == selection.SHORTLIST and {2900, 2950} <= set(kept)


def test_the_papers_candidate_is_a_nu_svr_on_all_features_with_any_importance():
    trainer, target, new = trainer_for({"acoustic": 200})
    kept = trainer.gains(["acoustic"]) > 0
    assert 5 < kept.sum() < 200
    standard = (target - target.mean()) / target.std()
    machine = NuSVR(C=10, gamma="auto").fit(trainer.scaled[:, kept], standard)
    expected = machine.predict(new[:, kept]) * target.std() + target.mean()
    found = trainer.fit(["acoustic"], Grid("paper", 1, (10,))).apply(new, np.zeros(12, int))
    np.testing.assert_allclose(found[:, 0], expected, rtol=1e-4)


def test_the_second_pass_thins_the_union_of_the_groups():
    groups = {"acoustic": 100, "lips": 100}
    once, twice = (
        set(np.flatnonzero(trainer_for(groups, second_pass=again)[0].gains(list(groups))))
        for again in (False, True)
    )
    assert twice < once


@given(arrays(np.float32, (7, 3), elements=st.floats(width=32, allow_infinity=False)))
def test_scaling_gives_finite_values_in_the_same_order(values):
    scaled = Scaler.fit(values[:5]).apply(values)
    assert np.isfinite(scaled).all() and not scaled[np.isnan(values)].any()
    for given_values, found in zip(values.T, scaled.T, strict=True):
        known = ~np.isnan(given_values)
        assert (np.diff(found[known][np.argsort(given_values[known])]) >= 0).all()


@given(st.lists(st.integers(0, 30), min_size=1), st.integers(2, 5), st.integers(0, 99))
def test_folds_keep_units_whole_and_spread_each_class(units, count, seed):
    units = np.array(units)
    folds = assign_folds(units, units % 2.0, True, count, seed)
    fold_of = dict(zip(units, folds, strict=True))
    assert [fold_of[unit] for unit in units] == list(folds)
    for odd in (0, 1):
        mine = [fold for unit, fold in fold_of.items() if unit % 2 == odd]
        assert np.ptp(np.bincount(np.array(mine, int), minlength=count)) <= 1


def test_there_are_no_more_folds_than_speakers_in_the_smaller_class():
    folds = assign_folds(np.arange(20), (np.arange(20) < 6).astype(float), True, 10, 0)
    assert sorted(folds[:6]) == sorted(set(folds)) == [*range(6)]


def test_thinning_spares_speakers_with_few_rows():
    speakers = np.repeat([0, 1, 2], [100, 3, 100])
    assert np.bincount(speakers[subsample(np.arange(203), speakers, 23, 0)]).tolist() == [10, 3, 10]


def test_min_icc_sees_the_mean_over_items_however_many_takes_each_has():
    speakers = simulate(12, sessions=3, takes=4, widths={"acoustic": 5})
    is_first_item = np.arange(4) <= np.random.default_rng(0).integers(0, 3, (36, 1))
    speakers.recordings["item"] = np.where(is_first_item.ravel(), "a", "b")
    speakers.values["acoustic"] += 30 * is_first_item.reshape(-1, 1)
    data = speakers.dataset()
    assert Trainer.for_rows(data, np.arange(144), model_settings(min_icc=0.6)).usable.all()
