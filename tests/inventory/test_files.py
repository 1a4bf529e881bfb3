"""From file names and manifests to recordings."""

import os
import sys
import unicodedata

import pytest

from speechmart.inventory.new_file import describe_file
from speechmart.inventory.watched import watched_paths
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from study_folders import ids, inventory_of, messages, rows, write_files

AUDIO = '[[recordings]]\npath = "audio/{participant}/{session}/{task}_{take}.wav"\n'
TEXT = '[[transcripts]]\npath = "text/{participant}/{session}/{task}.cha"\n'
MOVEMENT = """[[articulography]]
path = "ema/{participant}/{session}/{task}_{take}.mat"
sensors = { TT = 1 }
"""
MANIFEST = '[[recordings]]\nmanifest = "lists/files.csv"\ncolumns = { participant = "Who" }\n'


def paths_of(recording):
    return {modality: file.path for modality, file in recording.files.items()}


def test_keys_that_are_left_out_have_defaults(tmp_path):
    found = inventory_of(tmp_path, '[[recordings]]\npath = "{participant}.wav"', ["A.wav"])
    assert ids(found) == ["A/1/speech/1/1"]
    assert rows(found.participants, "cohort") == [("all",)]


def test_names_as_people_save_them(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Zoë")
    paths = ["Иван П/1/Vowel_1.WAV", f"{decomposed}/1/free speech_01.wav", "Zoë/2/vowel_1.wav"]
    paths += ["A/1/._vowel_1.wav", "A/1/.DS_Store", "A/1/~$x_1.wav", "__MACOSX/1/vowel_1.wav"]
    settings = AUDIO + '[tasks]\nvowel = "phonation"'
    found = inventory_of(tmp_path / "мои {data} [1]", settings, [f"audio/{p}" for p in paths])
    assert ids(found) == ["Zoë/1/free speech/1/1", "Zoë/2/vowel/1/1", "Иван П/1/vowel/1/1"]
    assert found.problems == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_in_another_encoding_is_a_problem(tmp_path):
    paths = ["audio/A/1/a_1.wav", os.fsdecode(b"audio/Zo\xeb/1/a_1.wav")]
    found = inventory_of(tmp_path, AUDIO, paths)
    assert [(p.code, p.path) for p in found.problems] == [("bad_name", "audio/Zo?/1/a_1.wav")]


def test_a_name_that_splits_two_ways_is_settled_by_takes_and_tasks_or_refused(tmp_path):
    assert ids(inventory_of(tmp_path / "1", AUDIO, ["audio/A/1/free_speech_2.wav"])) == [
        "A/1/free_speech/1/2"
    ]
    settings = '[[recordings]]\npath = "{participant}_{task}.wav"\n[tasks]\nvowel = "phonation"'
    found = inventory_of(tmp_path / "2", settings, ["ALS_01_vowel.wav", "B_free_speech.wav"])
    assert ids(found) == ["ALS_01/1/vowel/1/1"]
    assert "'B' or 'B_free'" in messages(found, "ambiguous_name")[0]


def test_unmatched_audio_is_listed_but_the_warehouse_is_not_scanned(tmp_path):
    paths = ["audio/A/1/a_1.wav", "audio/A/x.mp3", "late/b.wav", "warehouse/c.wav", "audio/n.txt"]
    found = inventory_of(tmp_path, AUDIO, paths)
    assert sorted(problem.path for problem in found.problems) == ["audio/A/x.mp3", "late/b.wav"]


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    write_files(tmp_path, ["share/1/a_1.wav", "study/audio/B/1/a_1.wav"])
    (tmp_path / "study/audio/A").symlink_to(tmp_path / "share")
    (tmp_path / "study/audio/B/back").symlink_to(tmp_path / "study/audio")
    assert ids(inventory_of(tmp_path / "study", AUDIO)) == ["A/1/a/1/1", "B/1/a/1/1"]


@pytest.mark.parametrize(
    ("paths", "cause"),
    [([], "is missing"), (["audio/.keep"], "is empty"), (["audio/A_1.wav"], "has audio/A_1.wav")],
)
def test_a_source_with_no_files_stops_the_run(tmp_path, paths, cause):
    with pytest.raises(InputError, match=cause):
        inventory_of(tmp_path, AUDIO, paths)


def test_two_files_with_one_identity_are_both_named_and_neither_is_used(tmp_path):
    paths = ["audio/008/1/a_01.wav", "audio/008/1/a_1.wav", "audio/008/1/a_2.wav"]
    found = inventory_of(tmp_path, AUDIO, paths)
    assert ids(found) == ["008/1/a/1/2"]
    assert [problem.path for problem in found.problems] == paths[:2]
    assert all(paths[0] in p.message and paths[1] in p.message for p in found.problems)


def test_the_first_source_that_matches_a_file_has_it(tmp_path):
    settings = AUDIO + AUDIO.replace("_{take}", "")
    found = inventory_of(tmp_path, settings, ["audio/A/1/a_2.wav", "audio/A/1/b.wav"])
    assert ids(found) == ["A/1/a/1/2", "A/1/b/1/1"]


def test_a_manifest(tmp_path):
    manifest = "File,Who,Task,Age,Name\n..\\a.wav,A,na,61,Ann\n../gone.wav,B,na,,\n../a.wav,,na,,\n"
    found = inventory_of(tmp_path, MANIFEST, ["a.wav"], {"lists/files.csv": manifest})
    assert [(r.recording_id, r.path) for r in found.recordings] == [("A/1/na/1/1", "a.wav")]
    assert rows(found.participants, *found.participants) == [("A", "all", 61, None, None)]
    assert "cell A3" in messages(found, "missing_file")[0]
    assert "cell B4" in messages(found, "no_participant")[0]
    watched = watched_paths(load_study(tmp_path), {"b"}.__contains__)
    assert watched == [tmp_path / name for name in ("review.csv", "lists/files.csv", "a.wav")]


def test_a_manifest_whose_files_are_all_gone_stops_the_run(tmp_path):
    with pytest.raises(InputError, match="none of the files"):
        inventory_of(tmp_path, MANIFEST, [], {"lists/files.csv": "path,Who\na.wav,A\n"})


def test_files_pair_by_their_keys_or_stand_alone(tmp_path):
    paths = ["audio/08/1/pic_3.wav", "text/8/01/Pic.cha", "ema/8/1/pic_3.mat"]
    paths += ["text/9/1/pic.cha", "ema/9/1/say_1.mat"]
    found = inventory_of(tmp_path, AUDIO + TEXT + 'speaker = "CHI"\n' + MOVEMENT, paths)
    assert [paths_of(recording) for recording in found.recordings] == [
        {"audio": paths[0], "transcript": paths[1], "movement": paths[2]},
        {"transcript": paths[3]},
        {"movement": paths[4], "audio": paths[4]},  # a Haskins file holds both
    ]
    options = found.recordings[1].files["transcript"].options
    assert options["speaker"] == "CHI" and "path" not in options


def test_watched_paths_cover_folders_and_sheets(tmp_path):
    settings = AUDIO + TEXT + '[[participants]]\npath = "p.csv"\n[language]\nnorms = "n.csv"'
    write_files(tmp_path, {"study.toml": settings})
    watched = watched_paths(load_study(tmp_path))
    assert watched == [
        tmp_path / name for name in ("audio", "text", "p.csv", "n.csv", "review.csv")
    ]


@pytest.fixture
def study(tmp_path):
    paths = ["audio/A/1/pic_1.wav", "text/A/1/pic.cha", "audio/A/1/vowel_1.wav"]
    inventory_of(tmp_path / "study", AUDIO + TEXT, paths)
    return load_study(tmp_path / "study")


def test_a_study_s_own_file_is_described_as_it_is_listed(study):
    (recording,) = describe_file(study, study.folder / "audio/A/1/pic_1.wav", None)
    assert paths_of(recording) == {"audio": "audio/A/1/pic_1.wav", "transcript": "text/A/1/pic.cha"}


def test_a_new_file_takes_its_task_and_partners_from_the_patterns(study, tmp_path):
    write_files(tmp_path, ["new/audio/A/1/pic_1.flac", "new/text/A/1/pic.cha", "new/vowel_2.wav"])
    (recording,) = describe_file(study, tmp_path / "new/audio/A/1/pic_1.flac", None)
    assert recording.task == "pic"
    assert paths_of(recording)["transcript"] == (tmp_path / "new/text/A/1/pic.cha").as_posix()
    assert describe_file(study, tmp_path / "new/vowel_2.wav", None)[0].task == "vowel"


def test_a_new_file_whose_name_says_nothing_needs_its_task(study, tmp_path):
    write_files(tmp_path, ["memo_1.m4a", "memo_1.cha"])
    with pytest.raises(InputError, match="--task with one of pic, vowel"):
        describe_file(study, tmp_path / "memo_1.m4a", None)
    (recording,) = describe_file(study, tmp_path / "memo_1.m4a", "PIC")
    assert (recording.task, set(recording.files)) == ("pic", {"audio", "transcript"})
