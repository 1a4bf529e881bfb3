import os
import shutil

import pytest

from speechmart import open_study
from speechmart.pipelines.run import run_study
from speechmart.problems import InputError
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.forget import erase, erase_newly_listed, foreign_files
from speechmart.warehouse.layout import Layout
from speechmart.warehouse.study_files import without_people
from speechmart.warehouse.traces import find_traces
from studies import SETTINGS, command, query, record
from study_folders import inventory_of, messages
from traces import GONE, files_holding

THEIRS = f"select content_key from recording_features where recording_id like '{GONE}/%'"


def test_a_code_that_two_people_share_is_refused_and_erasing_twice_loses_nothing(tmp_path):
    for seed, (cohort, code) in enumerate([("ALS", "024"), ("HC", "024"), ("HC", "025")]):
        record(tmp_path / cohort, code, 1, seed)
    (tmp_path / "study.toml").write_text(SETTINGS.replace('"audio/', '"{cohort}/audio/'))
    run_study(tmp_path)
    assert "ALS-024 or HC-024" in command("forget", "24", "--study", tmp_path, "--yes").stderr
    layout = Layout(tmp_path)
    for _ in range(2):
        with layout.lock(wait=False):
            erase(layout, ["ALS-024"])
    assert run_study(tmp_path) == 0
    assert query(tmp_path, "select distinct cohort from features") == [("HC",)]
    assert query(tmp_path, "select count(*) from feature_values") == [(2 * 114,)]


def test_forget_leaves_the_id_only_in_the_list_and_in_what_is_frozen(marked_copy):
    study, layout = marked_copy, Layout(marked_copy)
    keys = [key for (key,) in query(study, THEIRS)]
    store = BatchStore(layout.batches)
    store.compact(store.notes.keys() - {keys[0]})  # so that an unused result lingers in a batch
    assert files_holding(layout.batches, keys[0])
    assert foreign_files(layout) == []
    others = "from features where participant_id != ? order by all"
    before = query(study, others, GONE)

    assert command("forget", GONE, "--study", study, input="n\n").returncode == 1
    assert not layout.forgotten.exists()
    assert "Check the ID" in command("forget", GONE[:-1], "--study", study, "--yes").stderr
    done = command("forget", GONE.lower(), "--study", study, input="y\n")

    assert (done.returncode, done.stderr) == (1, "")
    assert "Erased" not in done.stdout
    assert "not finished" in done.stdout.splitlines()[-1]
    assert "v1" in done.stdout.splitlines()[-1]
    for said in (f"zzpath/{GONE}_0.wav", f"{GONE}v2.wav", "people.csv", "Extracted 0 recordings"):
        assert said in done.stdout
    assert "erasure is not finished" in command("status", study).stdout
    refused = command(
        "export", study / "x.csv", "--study", study, "--deidentify", "--release", "v1"
    )
    assert "forgotten participant" in refused.stderr
    assert files_holding(layout.frozen, GONE)
    shutil.rmtree(layout.frozen)
    assert files_holding(layout.root, GONE, "zzreason", "zztown0", *keys) == []
    assert layout.forgotten.read_text() == f"{GONE.lower()}\n"
    assert query(study, "from features order by all") == before
    assert (study / "zzpath" / f"{GONE}_0.wav").exists()


def test_an_erasure_that_is_killed_at_any_step_is_finished(marked_copy, tmp_path, monkeypatch):
    """A kill leaves the disk as it is, so a copy is taken before each step that changes it."""
    layout, moments = Layout(marked_copy), []
    keys = [key for (key,) in query(marked_copy, THEIRS)]
    with open_study(marked_copy, "v1") as frozen:
        others = frozen.sql("from features where participant_id != ? order by all", [GONE])
        iccs = frozen.sql("select feature, icc from repeatability order by all")
    shutil.rmtree(layout.dagster / "history" / "runs")  # many files that are all alike
    layout.sharing_key.write_text(f"participant_id,shared_id\n{GONE},BBBB\nZZID17,CCCC\n")

    def copying_first(change):
        def step(*arguments, **options):
            if layout.erasing.exists() and "dir_fd" not in options:
                copy = tmp_path / str(len(moments))
                moments.append(shutil.copytree(marked_copy, copy, symlinks=True))
            return change(*arguments, **options)

        return step

    with monkeypatch.context() as patch, layout.lock(wait=False):
        for name in ("replace", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        erase(layout, [GONE], from_frozen=True)
    assert len(moments) >= 10
    for study in [marked_copy, *(moments[n * (len(moments) - 1) // 9] for n in range(10))]:
        with pytest.raises(InputError, match="Nothing is published"):
            open_study(study)
        assert (
            files_holding(study / "warehouse", GONE, "zzreason", "zztown0", "zzcell", *keys) == []
        )
        assert not list(study.glob("warehouse/**/models"))
        assert (study / "forgotten.txt").read_text() == f"{GONE}\n"
        assert Layout(study).sharing_key.read_text().split()[1:] == ["ZZID17,CCCC"]
        assert len(BatchStore(Layout(study).batches).notes) == 2 * 14
    with open_study(marked_copy, "v1") as frozen:
        assert frozen.sql("from features order by all").equals(others)
        assert frozen.sql("select feature, icc from repeatability order by all").equals(iccs)
    assert find_traces(layout, GONE).frozen == []


def test_an_id_that_is_typed_into_the_list_is_erased_by_the_next_run(marked_copy):
    layout = Layout(marked_copy)
    keys = [key for (key,) in query(marked_copy, THEIRS)]
    layout.forgotten.write_text(f"{GONE}\n")
    with layout.lock(wait=False):
        erase_newly_listed(layout)
    assert files_holding(layout.batches, *keys) == []
    assert not layout.published.exists()


def test_an_unmatched_file_is_not_theirs_for_having_their_number(tmp_path):
    others = ["audio/002/extra/2024-03-09/reading_001.wav", "audio/loose/x/2024-01-01/cough.wav"]
    sure, maybe = "audio/001/extra/2024-03-09/reading_002.wav", "audio/reading_1.wav"
    own = ["audio/001/2024-03-01/a.wav", "audio/002/2024-03-01/a.wav"]
    settings = '[[recordings]]\npath = "audio/{participant}/{date}/{task}.wav"\n'
    found = inventory_of(tmp_path, settings, [*own, *others, sure, maybe], forgotten=["1"])
    assert (found.forgotten_paths, found.doubtful_paths) == ([own[0], sure], [maybe])
    assert sorted(p.path for p in found.problems if p.code == "unmatched_file") == others


@pytest.mark.parametrize(
    ("cohorts", "expected"), [(["ALS"], []), (["HC"], ["HC-024"]), (["ALS", "HC"], ["HC-024"])]
)
def test_a_forgotten_code_can_be_given_out_in_another_cohort(tmp_path, cohorts, expected):
    settings = '[[recordings]]\npath = "{cohort}/{participant}.wav"\n'
    inventory_of(tmp_path, settings, ["ALS/024.wav", "ALS/025.wav", "HC/001.wav"])
    forgotten = [name.lower().lstrip("0") for name in find_traces(Layout(tmp_path), "024").names]
    (tmp_path / "ALS/024.wav").unlink()
    found = inventory_of(tmp_path, settings, [f"{c}/024.wav" for c in cohorts], forgotten=forgotten)
    assert sorted(found.participants.participant_id) == ["001", "025", *expected]
    assert len(messages(found, "reissued_code")) == len(expected)


def test_kept_settings_lose_what_they_say_of_a_person_and_nothing_else():
    kept = '[extraction]\nworkers = 1\n[[exclusions]]\nparticipant = "2"\ntake = "1"\n'
    for theirs in ('participant = "001"', "participant = 1"):
        text = f"[[exclusions]]\n{theirs}\nreason = 'ill'\n{kept}"
        assert without_people("study.toml", text, {"1"}) == kept
    decisions = 'session;participant;reason\n1;2;noise\n2;01;"two\nlines"\n'
    assert (
        without_people("review.csv", decisions, {"1"}) == "session;participant;reason\n1;2;noise\n"
    )
