import pytest

from speechmart.cli.init import init
from speechmart.inventory.scan import take_inventory
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from study_folders import ids, rows, write_files


def proposed(folder):
    init(folder)
    study = load_study(folder)
    return study, take_inventory(study)


def copy_names(source, folder):
    folder.mkdir()
    for file in source.rglob("*.*"):
        name = file.relative_to(source).as_posix()
        write_files(folder, {name: b"" if file.suffix == ".wav" else file.read_bytes()})
    return folder


@pytest.mark.parametrize(
    ("layout", "pattern"),
    [
        ("audio/{p}/2024-03-0{s}/{t}_{n}.wav", "audio/{participant}/{date}/{task}_{take}.wav"),
        (
            "{p}/visit{s}/{p}_{t}_rep{n}.WAV",
            "{participant}/{session}/{participant}_{task}_rep{take}.WAV",
        ),
        ("{c}/{p}/{s}/{t}.flac", "{cohort}/{participant}/{session}/{task}.flac"),
        ("{t}/{p}-2024-03-0{s}.m4a", "{task}/{participant}-{date}.m4a"),
        ("study_{p}_day{s}_{t}.wav", "study_{participant}_day{day}_{task}.wav"),
        (
            "sub-{p}/ses-{s}/beh/sub-{p}_ses-{s}_task-{t}_run-{n}_audio.wav",
            "sub-{participant}/ses-{session}/beh/"
            "sub-{participant}_ses-{session}_task-{task}_run-{take}_audio.wav",
        ),
    ],
)
def test_usual_layouts(tmp_path, layout, pattern):
    people = {"P01": "siteA", "P02": "siteA", "P03": "siteB", "P04": "siteB"}
    paths = {
        layout.format(p=person, c=cohort, s=session, t=task, n=take)
        for person, cohort in people.items()
        for session in (1, 2)
        for task in ("vowel", "pataka", "picture")
        for take in (1, 2)
    }
    write_files(tmp_path, paths)
    study, found = proposed(tmp_path)
    assert [source.path for source in study.recordings] == [pattern]
    assert (len(found.recordings), found.problems) == (len(paths), [])
    assert rows(found.tasks, "kind") == [("ddk",), ("connected",), ("phonation",)]


def test_tasks_of_several_words_and_takes_that_are_sometimes_left_out(tmp_path):
    names = ["vowel", "vowel_2", "free_speech", "free_speech_2"]
    write_files(tmp_path, [f"{p}_{name}.wav" for p in ("P1", "P2") for name in names])
    _, found = proposed(tmp_path)
    assert ids(found)[:4] == [f"P1/1/{t}/1/{n}" for t in ("free_speech", "vowel") for n in (1, 2)]


def test_sheets_are_recognised_and_private_columns_left_alone(tmp_path, capsys):
    write_files(tmp_path, ["sub-01/sub-01_task-a_ses-1.wav", "sub-02/sub-02_task-a_ses-1.wav"])
    sheets = {
        "participants.tsv": "participant_id\tname\tgender\tgroup\n"
        "sub-01\tAnn\tf\tALS\nsub-02\tBo\tm\tHC\n",
        "visits.csv": 'Subject;Visit;Visit date;ALSFRS-R "total";Phone\n'
        "1;1;2024-03-04;40;5551234\n",
    }
    write_files(tmp_path, sheets)
    _, found = proposed(tmp_path)
    assert rows(found.participants, "cohort", "sex") == [("ALS", "F"), ("HC", "M")]
    assert rows(found.sessions, "day") == [(0,), (None,)]
    assert rows(found.scores, "measure", "value") == [("alsfrs_r_total", 40)]
    assert "2 recordings, 2 participants" in capsys.readouterr().out


def test_a_manifest_is_preferred_to_a_guess(tmp_path):
    write_files(
        tmp_path, {"x9.wav": "", "k2.wav": "", "list.csv": "File,Speaker\nx9.wav,A\nk2.wav,B\n"}
    )
    assert ids(proposed(tmp_path)[1]) == ["A/1/speech/1/1", "B/1/speech/1/1"]


def test_a_study_file_is_never_overwritten(tmp_path):
    write_files(tmp_path, {"a.wav": "", "study.toml": "mine"})
    with pytest.raises(InputError, match="exists"):
        init(tmp_path)
    assert (tmp_path / "study.toml").read_text() == "mine"


def test_a_folder_with_no_recordings_gets_no_study_file(tmp_path):
    with pytest.raises(InputError, match="no recordings"):
        init(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_minsk_needs_no_edit(shared, tmp_path):
    _, found = proposed(copy_names(shared / "data/minsk-als", tmp_path / "minsk"))
    assert (len(found.recordings), found.participants["age"].count()) == (128, 64)
    assert rows(found.tasks, "kind", "vowel") == [("phonation", "a"), ("phonation", "i")]


def test_fsdd_needs_no_edit(shared, tmp_path):
    study, found = proposed(copy_names(shared / "data/fsdd", tmp_path / "fsdd"))
    assert study.recordings[0].path == "recordings/{task}_{participant}_{take}.wav"
    assert (len(found.recordings), len(found.participants)) == (1200, 6)
