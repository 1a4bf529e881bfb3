"""Sharing jobs out, on a pool that only pretends to work."""

from concurrent.futures import Future

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechmart.features import dispatch
from speechmart.features.extract import Parcel


class PretendPool:
    """Finishes one parcel each time that it is counted."""

    def __init__(self, sizes, outcome):
        self.sizes, self.outcome, self.held, self.most_held = list(sizes), outcome, [], 0

    def size(self):
        if self.held:
            future, jobs = self.held.pop(0)
            future.set_result(self.outcome(jobs))
        return self.sizes.pop(0) if self.sizes[1:] else self.sizes[0]

    def submit(self, parcel):
        self.held.append((Future(), parcel.jobs))
        self.most_held = max(self.most_held, len(self.held))
        return self.held[-1][0]


def run(pool, count, per_parcel):
    parcels = (list(range(count))[at : at + per_parcel] for at in range(0, count, per_parcel))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatch, "RECOUNT_S", 0)
        patch.setattr(dispatch, "crashed", lambda job: "crashed")
        return sorted(dispatch.dispatch(pool, parcels, lambda jobs: Parcel(jobs, {}, {})))


def test_the_parcels_in_flight_follow_a_cluster_that_grows():
    pool = PretendPool([1, 1, 1, 8], lambda jobs: ["done"] * len(jobs))
    assert run(pool, 60, 1) == [(job, "done") for job in range(60)]
    assert 8 < pool.most_held <= 16


@given(*[st.sets(st.integers(0, 29), max_size=5)] * 3, st.integers(1, 12))
def test_only_the_recordings_that_always_fail_are_blamed(crashing, deadly, unlucky, per_parcel):
    def outcome(jobs):
        for at, job in enumerate(jobs):
            if job in deadly:  # it takes the whole worker with it
                return None
            if job in crashing or job in unlucky:
                unlucky.discard(job)
                return ["done"] * at
        return ["done"] * len(jobs)

    found = run(PretendPool([3], outcome), 30, per_parcel)
    assert found == [(job, "crashed" if job in crashing | deadly else "done") for job in range(30)]
