"""One recipe says what is stale, for tables, values, models and `predict`."""

import pandas as pd
import pytest

from speechmart import recipe
from speechmart.assets.graph import Graph
from speechmart.digest import digest
from speechmart.features.plan import make_plan
from speechmart.inventory.scan import take_inventory
from speechmart.modeling.new_files import require_same_method
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from speechmart.warehouse.layout import Layout
from studies import write_study


@pytest.fixture
def edit_source(monkeypatch):
    """Pretends that a module's source has been edited."""

    def forget():
        recipe.source_version.cache_clear()
        recipe.code_versions.cache_clear()

    def edit(module):
        monkeypatch.setitem(recipe._sources(), module, recipe._sources()[module] + b"# edited")
        forget()

    yield edit
    monkeypatch.undo()
    forget()


def methods(folder):
    graph = Graph(Layout(folder))
    return {name: graph.recipe(name).method for name in graph.order}


def test_a_table_follows_the_code_that_it_calls_and_the_settings_that_it_declares(
    tmp_path, edit_source
):
    study = write_study(tmp_path, people=["P1"], sessions=1)
    model_code = recipe.source_version("speechmart.modeling.experiment")
    before = methods(study)
    edit_source("speechmart.repeatability.reml")
    edited = methods(study)
    changed = {name for name in before if before[name] != edited[name]}
    assert {"repeatability", "models"} <= changed  # `min_icc` fits mixed models
    assert not {"participants", "features", "extracted_praat"} & changed
    assert recipe.source_version("speechmart.modeling.experiment") != model_code

    with (study / "study.toml").open("a") as settings:
        settings.write("[repeatability]\nmax_sessions = 2\n")
    changed = {name for name, method in methods(study).items() if method != edited[name]}
    assert "repeatability" in changed
    assert not {"models", "participants", "features", "extracted_praat"} & changed


def test_a_step_cannot_read_a_setting_that_it_did_not_declare(tmp_path):
    study = load_study(write_study(tmp_path, people=["P1"], sessions=1))
    assert study.only("features").features.sets == ["egemaps", "praat"]
    with pytest.raises(AttributeError):
        _ = study.only("features").models
    assert study.models == []


def test_predict_notices_edited_word_norms(tmp_path, monkeypatch):
    monkeypatch.setattr("speechmart.features.language.fetch.fetch", lambda resources: {})
    (tmp_path / "p1.txt").write_text("The boy takes a cookie.")
    (tmp_path / "norms.csv").write_text("word,imageability\nboy,6.1\ncookie,6.5\n")
    (tmp_path / "study.toml").write_text(
        '[[transcripts]]\npath = "{participant}.txt"\n[language]\nnorms = "norms.csv"\n'
    )
    study = load_study(tmp_path)
    (recording,) = take_inventory(study).recordings
    (job,) = make_plan(study, [recording], {"p1.txt": "hash"}, ["language"]).jobs
    used = dict(job.sets["language"].provenance) | {
        "feature_set": "language",
        "task": recording.task,
    }
    require_same_method(study, recording, ["language"], pd.DataFrame([used]))
    (tmp_path / "norms.csv").write_text("word,imageability\nboy,1.1\ncookie,6.5\n")
    with pytest.raises(InputError, match="resource behind it changed"):
        require_same_method(study, recording, ["language"], pd.DataFrame([used]))


def test_keys_that_start_alike_are_the_plain_digests():
    code, settings, inputs = {"a": "1"}, [{"é": None}, 0.5], {"z": "x", "b": None}
    assert recipe.Recipe(code, settings, inputs).key == digest(code, settings, inputs)
