from unittest.mock import Mock

import pytest

from speechmart.assets.extraction import ExtractionConfig, extraction
from speechmart.assets.graph import Graph
from speechmart.features import plan
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.layout import Layout

LAST = "PAT-BRAVO/3/vowel/1/1"


@pytest.fixture
def extract(study, monkeypatch):
    """The open warehouse, and a function that runs the step and gives the IDs that it planned."""
    monkeypatch.setattr("speechmart.warehouse.planned.SAMPLED", 1)
    monkeypatch.setattr("speechmart.assets.extraction.extract_missing", lambda *given: [])
    graph, planned = Graph(Layout(study)), set()

    def job(self, recording, sets, real=plan._Planner.job):
        planned.add(recording.recording_id)
        return real(self, recording, sets)

    monkeypatch.setattr(plan._Planner, "job", job)
    context = Mock(selected_asset_keys=list(map(graph.key, graph.order)))
    with Warehouse(Layout(study)) as warehouse:

        def run():
            planned.clear()
            tables = extraction.call(
                graph.study, context=context, config=ExtractionConfig(), warehouse=warehouse
            )
            return set(planned), {
                n: sorted(t.to_csv(index=False).split()) for n, t in tables.items()
            }

        yield warehouse, run


def test_only_a_sample_of_the_unchanged_recordings_is_planned(extract):
    _, run = extract
    (everyone, fresh), (sample, again) = run(), run()
    assert (len(everyone), len(sample)) == (12, 1)
    assert again == fresh


@pytest.mark.parametrize("change", ["span", "content", "result"])
def test_a_recording_is_planned_again_when_it_or_its_result_changes(extract, change):
    warehouse, run = extract
    run()
    mine, execute = f"where recording_id = '{LAST}'", warehouse.connection.execute
    if change == "span":
        execute(f"update listed_recordings set start_s = 0.1 {mine}")
    elif change == "content":
        execute(
            f"update files set sha256 = 'new' where path in (select path from listed_files {mine})"
        )
    else:
        warehouse.store.drop(execute(f"select content_key from extracted_praat {mine}").fetchone())
    planned, tables = run()
    assert LAST in planned
    assert len(planned) == 2
    assert not [row for row in tables["extracted_praat"] if LAST in row]


def test_all_are_planned_again_when_a_set_changes_unseen(extract, monkeypatch):
    _, run = extract
    run()
    monkeypatch.setattr(plan, "software", lambda name: {"a resource": "new"})
    planned, tables = run()
    assert len(planned) == 12
    assert len(tables["extracted_praat"]) == 1  # the header; nothing was extracted
