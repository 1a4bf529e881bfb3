import random
import shutil
import uuid
from itertools import product

import pytest

from naming_habits import generate
from speechmart.cli.init import init, match_scores
from speechmart.inventory.scan import take_inventory
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from study_folders import ids, rows, workbook, write_files


def proposed(folder):
    init(folder)
    study = load_study(folder)
    return study, take_inventory(study)


def copy_names(source, folder):
    folder.mkdir()
    for file in source.rglob("*.*"):
        name = file.relative_to(source).as_posix()
        write_files(folder, {name: b"" if file.suffix in (".wav", ".flac") else file.read_bytes()})
    return folder


@pytest.mark.parametrize(
    ("layout", "pattern"),
    [
        ("audio/{p}/2024-03-0{s}/{t}_{n}.wav", "audio/{participant}/{date}/{task}_{take}.wav"),
        (
            "{p}/visit{s}/{p}_{t}_rep{n}.WAV",
            "{participant}/{session}/{participant}_{task}_rep{take}.WAV",
        ),
        ("{c}/{p}/{s}/{t}.flac", "{site}/{participant}/{session}/{task}.flac"),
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


def scores_of(found):
    matches = match_scores(found)
    used = matches[matches["reason"].isna()]
    return {
        row[:3]: row[3]
        for row in rows(used, "participant_id", "matched_session_id", "measure", "value")
    }


def groups_alike(truth, found):
    """Whether two labellings of the same files put the same files together."""
    pairs = {(label, found.get(path)) for path, label in truth.items()}
    return truth.keys() == found.keys() and len(pairs) == len(set(truth.values())) == len(
        set(found.values())
    )


def test_pvqds_own_names_need_no_edit(shared, tmp_path, capsys):
    names = (shared / "cases/layouts/pvqd.txt").read_text().splitlines()
    write_files(tmp_path, [f"Audio Files/{name}" for name in names])
    for sheet in ("demographics.csv", "ratings.csv"):
        shutil.copy(shared / "data/pvqd" / sheet, tmp_path)
    _, found = proposed(tmp_path)
    assert (len(found.recordings), len(found.sessions), len(found.tasks)) == (143, 143, 1)
    assert (found.participants["age"].count(), set(found.participants["cohort"])) == (143, {"all"})
    scores = scores_of(found)
    assert (len(scores), scores["BL04", "1", "CAPE-V Severity"]) == (142 * 6, 9.5)
    said = capsys.readouterr().out
    assert "852 reach a session" in said and "not made the cohort" in said
    assert "ST2004 in ratings.csv could be SJ2004" in said


def test_speechocean_and_pvqd_need_no_edit(shared, tmp_path):
    study, found = proposed(copy_names(shared / "data/speechocean", tmp_path / "a"))
    assert (study.recordings[0].manifest, study.task("speech").kind) == (
        "sentences.csv",
        "sentence",
    )
    assert (len(found.recordings), found.participants["age"].count()) == (536, 67)
    _, found = proposed(copy_names(shared / "data/pvqd", tmp_path / "b"))
    assert (len(found.recordings), len(found.participants)) == (1059, 143)
    assert rows(found.tasks, "task", "vowel") == [("a", "a"), ("i", "i"), ("speech", None)]


def test_a_workbook_that_lists_whole_names(tmp_path):
    rng = random.Random(1)
    codes = [
        f"AH_{rng.randrange(10**8, 10**9)}-{uuid.UUID(int=rng.getrandbits(128))}" for _ in range(12)
    ]
    cells = {"A1": "Sample_ID", "B1": "Label", "C1": "Age"}
    for row, code in enumerate(codes, 2):
        cells |= {f"A{row}": code, f"B{row}": ["PwPD", "HC"][row % 2], f"C{row}": 50 + row}
    write_files(tmp_path, [f"{['PD', 'HC'][n % 2]}_AH/{code}.wav" for n, code in enumerate(codes)])
    write_files(tmp_path, {"info.xlsx": workbook(Notes={"A1": "Read me", "A2": "x"}, People=cells)})
    _, found = proposed(tmp_path)
    assert rows(found.participants, "participant_id", "cohort") == sorted(
        (code, ["PwPD", "HC"][n % 2]) for n, code in enumerate(codes)
    )
    assert (len(found.tasks), found.problems) == (1, [])


def test_dated_folders_and_a_redcap_export(tmp_path, capsys):
    dictionary = (
        "field_name,form_name,section_header,field_type,field_label,select_choices_or_calculations,"
        "text_validation_type_or_show_slider_number,text_validation_min,text_validation_max,"
        "identifier\nrecord_id,enrol,,text,Record ID,,,,,\nname,enrol,,text,Name,,,,,y\n"
        "dob,enrol,,text,Born,,date_ymd,,,y\nfrs_date,frs,,text,Date,,date_ymd,,,\n"
        "alsfrs_total,frs,,text,Total,,integer,0,48,\n"
    )
    export = "record_id,redcap_event_name,name,dob,frs_date,alsfrs_total\n"
    for person, (month, event) in product(range(1, 7), [(1, "baseline"), (4, "month_3")]):
        export += (
            f"{person},{event}_arm_1,PRIVATE,1960-01-01,2024-0{month}-12,{50 - person - month}\n"
        )
        write_files(
            tmp_path / "a", [f"P{person:03}/2024-0{month}-10/{t}.wav" for t in ("a", "ddk")]
        )
    write_files(tmp_path / "a", {"ALS_DATA_2024-05-01.csv": export})
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    write_files(tmp_path / "b", {"ALS_DataDictionary.csv": dictionary})
    for folder in ("a", "b"):
        study, found = proposed(tmp_path / folder)
        assert len(study.redcap) == (folder == "b")
        scores = scores_of(found)
        assert (len(scores), scores["002", "2024-04-10", "alsfrs_total"]) == (12, 44)
        assert "12 reach a session" in capsys.readouterr().out
        (tmp_path / folder / "study.toml").unlink()
        for dated in (tmp_path / folder).glob("P*/2024*"):
            dated.rename(dated.with_name("M3" if "-04-" in dated.name else "Baseline"))
        assert len(scores_of(proposed(tmp_path / folder)[1])) == 12


def test_a_bridge2ai_tree_needs_no_edit(tmp_path):
    rng, expected = random.Random(2), {}
    tasks = ["Prolonged-vowel", "Diadochokinesis-(v2)-puh", "Free-speech-1", "Talk-favorite_food"]
    people = "participant_id\tage\tsex_at_birth\tzipcode\n"
    vhi = "participant_id\tvhi_session_id\tvhi_duration\tstrain_voice\tvhi_10_calc_score\n"
    for n in range(4):
        person, sessions = (
            uuid.UUID(int=rng.getrandbits(128)),
            "session_id\tsession_status\tacq_time\n",
        )
        people += f"{person}\t{60 + n}\tFemale\t3360{n}\n"
        for visit in range(1 + n % 2):
            session = str(uuid.UUID(int=rng.getrandbits(128))).upper()
            sessions += f"{session}\tCompleted\t2024-0{visit + 1}-01T10:00:00\n"
            vhi += f"{person}\t{session}\t31\tSometimes\t{n + visit}\n"
            expected[str(person), session, "vhi_10_calc_score"] = n + visit
            stem = f"sub-{person}/ses-{session}/audio/sub-{person}_ses-{session}_task-"
            write_files(tmp_path, [f"{stem}{t}{end}" for t in tasks for end in (".wav", ".json")])
        write_files(tmp_path, {f"sub-{person}/sessions.tsv": sessions})
    write_files(tmp_path, {"participants.tsv": people, "phenotype/questionnaire/vhi10.tsv": vhi})
    _, found = proposed(tmp_path)
    assert (len(found.recordings), found.problems, scores_of(found)) == (24, [], expected)
    assert sorted(found.sessions["day"]) == [0, 0, 0, 0, 31, 31]
    assert list(found.participants["sex"]) == ["F"] * 4 and "zipcode" not in found.participants
    assert rows(found.tasks, "kind") == [("ddk",), ("connected",), ("phonation",), (None,)]


def test_names_that_say_nothing_give_a_manifest_to_correct(tmp_path, capsys):
    write_files(tmp_path, [*(f"ZOOM{n:04}.WAV" for n in range(1, 9)), "recordings.csv"])
    study, _ = proposed(tmp_path)
    assert study.recordings[0].manifest == "recordings-2.csv"
    assert "Unsure: The participants" in capsys.readouterr().out
    manifest = tmp_path / "recordings-2.csv"
    manifest.write_bytes(manifest.read_bytes().replace(b",0002,", b",0001,2"))
    assert len(take_inventory(study).participants) == 7


def test_october_is_not_taken_for_a_time_and_ids_may_give_the_cohort(tmp_path):
    write_files(tmp_path, [f"{p}/1{n}Oct2023/a.wav" for p in ("PD01", "HC01") for n in (0, 7)])
    _, found = proposed(tmp_path)
    assert list(found.sessions["day"]) == [0, 7, 0, 7]
    assert rows(found.participants, "participant_id", "cohort") == [("HC01", "HC"), ("PD01", "PD")]


def test_files_named_for_tasks_alone_are_one_participants(tmp_path):
    write_files(tmp_path, ["pataka.wav", "vowel.wav"])
    assert ids(proposed(tmp_path)[1]) == ["1/1/pataka/1/1", "1/1/vowel/1/1"]


def test_each_cohort_may_have_its_own_layout(tmp_path):
    write_files(tmp_path, [f"ALS/A0{p}/v{v}/{t}.wav" for p, v, t in product(range(8), "12", "ai")])
    write_files(tmp_path, [f"controls/2023/C0{p}_{t}.wav" for p, t in product(range(8), "ai")])
    _, found = proposed(tmp_path)
    assert (len(found.recordings), len(found.participants), len(found.sessions)) == (48, 16, 24)
    assert set(found.participants["cohort"]) == {"ALS", "controls"}


def test_a_sheet_with_a_row_for_each_file_does_not_make_each_a_person(tmp_path, capsys):
    names = [f"P0{p}_{task}.wav" for p in range(8) for task in ("lesen", "bild")]
    write_files(tmp_path, names)
    write_files(tmp_path, {"ratings.csv": "file,severity\n" + "".join(f"{n},3\n" for n in names)})
    assert len(proposed(tmp_path)[1].participants) == 8
    assert "Not used, as no column has these participants: ratings.csv" in capsys.readouterr().out


def test_columns_of_people_and_visits_are_known_by_their_cells(tmp_path):
    write_files(tmp_path, [f"K{p}_V{v}.wav" for p in (11, 12, 13) for v in (1, 2)])
    lines = "".join(f"K{p},V{v},{p + v}\n" for p in (11, 12, 13) for v in (1, 2))
    write_files(tmp_path, {"a.csv": f"Proband,Besuch,UPDRS\n{lines}"})
    assert scores_of(proposed(tmp_path)[1])["K12", "V2", "updrs"] == 14


def test_a_sheet_of_bare_file_names_says_whose_each_is(tmp_path):
    write_files(tmp_path, [f"card/ZOOM{n:04}.WAV" for n in range(8)])
    log = "".join(f"ZOOM{n:04},{'AB'[n % 2]},{n // 4 + 1},{'ai'[n // 2 % 2]}\n" for n in range(8))
    write_files(tmp_path, {"log.csv": "Recording name,Speaker,Visit,Task\n" + log})
    expected = [f"{p}/{s}/{t}/1/1" for p in "AB" for s in "12" for t in "ai"]
    assert ids(proposed(tmp_path)[1]) == expected


def test_ids_and_visits_take_the_sheets_spelling(tmp_path):
    write_files(tmp_path, [f"p-{p}_V{v}.wav" for p in range(1, 7) for v in (1, 2)] + ["test.wav"])
    lines = [f"P{p:03},Visit {v},{40 - p - v}\n" for p in range(1, 7) for v in (1, 2)]
    sheet = "ID,Visit,ALSFRS-R\n" + "".join(lines[:-2]) + "P006,Visit 1,-99\nP006,Visit 2,ND\n"
    write_files(tmp_path, {"scores.csv": sheet})
    study, found = proposed(tmp_path)
    assert (len(scores := scores_of(found)), scores["P003", "Visit 2", "alsfrs_r"]) == (10, 35)
    [source] = study.assessments
    assert (source.missing, source.ranges) == ([-99, "ND"], {"alsfrs_r": (0, 48)})
    assert [problem.path for problem in found.problems] == ["test.wav"]


@pytest.mark.parametrize(
    ("header", "cell", "cohorts"),
    [
        ("Diagnosis", lambda person, visit: ["ALS", "none"][person % 2], 2),
        ("Diagnosis", lambda person, visit: f"free text {person}", 1),
        ("Group", lambda person, visit: "AB"[visit], 1),
        ("Status", lambda person, visit: ["active", "withdrawn"][person % 2], 1),
    ],
)
def test_a_cohort_is_constant_within_a_person_and_has_few_levels(tmp_path, header, cell, cohorts):
    write_files(tmp_path, [f"P{p}_{task}.wav" for p in range(12) for task in "ai"])
    lines = "".join(f"P{p},F,{cell(p, v)}\n" for p in range(12) for v in (0, 1))
    write_files(tmp_path, {"people.csv": f"ID,Sex,{header}\n{lines}"})
    assert proposed(tmp_path)[1].participants["cohort"].nunique() == cohorts


def test_a_stata_file_gives_participants_and_scores(tmp_path):
    import pandas as pd
    import pyreadstat

    write_files(tmp_path, [f"{p:03}_vowel.wav" for p in range(1, 5)])
    frame = pd.DataFrame({"id": [1, 2, 3, 4], "group": [1, 1, 2, 2], "updrs": [30, 20, 1, 2]})
    labels = {"group": {1: "PD", 2: "Control"}}
    pyreadstat.write_dta(frame, str(tmp_path / "a.dta"), variable_value_labels=labels)
    _, found = proposed(tmp_path)
    assert list(found.participants["cohort"]) == ["PD", "PD", "Control", "Control"]
    assert scores_of(found)["002", "1", "updrs"] == 20


# Synthetic names in the manner of public corpora. {p} is a person, and {k} counts their files.
CORPORA = [
    "data/{p:02}/{k}_{p:02}_{take}.wav",
    "Actor_{p:02}/03-01-0{k}-01-0{take}-01-{p:02}.wav",
    "speaker{p}/s{p}_{task}{take}.wav",
    "{sex}/{sex}{p:02}/Session{take}/wav_headMic/000{k}.wav",
    "audio/{sex}{p:02}/{sex}{p:02}_B{take}_UW{k}_M5.wav",
    "Vowels/{group}/{vowel}/AVPEPUDEA{mark}{p:04}{vowel}{take}.wav",
    "{code}-{vowel}_{pitch}.wav",
    "wav/1{p:03}_{word}_{mood}_XX.wav",
    "train/{code}/{code}{take}7/{code}-{code}{take}7-000{k}.flac",
    "wav48/p2{p:02}/p2{p:02}_00{k}_mic{take}.flac",
    "{task}/{cohort}/ID{p:02}_{cohort}_{grade}_0_{grade}.wav",
    "audios/{cohort}_{vowel}{take}_{p:04}.wav",
    "{group}/cookie/{p:03}-{k}.mp3",
    "{p:02}a0{k}{mood[0]}{vowel}.wav",
    "TRAIN/DR{grade}/{sex}{initials}0/SX{p}{k}.WAV",
    "{group}/{name}/B{take}{initials}5{grade}M1003201711{k}{take}.wav",
    "{task}/{cohort}{p:03}_{task}.wav",
    "{cohort}{p}{vowel}{take}.wav",
    "3{p:02}_P/3{p:02}_AUDIO.wav",
    "{name}/New Recording {k}.m4a",
    "site{grade}/{p:03}_{sex}_6{grade}_{task}.wav",
]


@pytest.mark.parametrize("layout", CORPORA)
def test_people_are_found_with_no_sheet(tmp_path, layout):
    truth = {}
    for p, k, take in product(range(1, 15), range(3), (1, 2)):
        initials = "".join(random.Random(p).sample("BCDGHJKLNRTZ", 3))
        person = {"p": p, "code": 37 * p + 90, "sex": "FM"[p % 2], "grade": p % 3 + 1}
        person |= {"initials": initials, "name": f"{initials.title()}ana K", "mark": "C" * (p > 7)}
        person |= {"cohort": ["PD", "HC"][p > 7], "group": ["Patients", "Control"][p > 7]}
        file = {"k": k + 1, "take": take, "vowel": "aiu"[k], "pitch": "nh"[take - 1]}
        file |= {"task": ["ReadText", "Dialogue", "pataka"][k], "word": ["DFA", "IEO", "TSI"][k]}
        truth[layout.format(**person, **file, mood=["ANG", "SAD"][take - 1])] = p
    write_files(tmp_path, list(truth))
    _, found = proposed(tmp_path)
    assert groups_alike(truth, {r.path: r.participant_id for r in found.recordings})


def is_read_rightly(folder, generated):
    write_files(folder, dict.fromkeys(generated.truth, "") | generated.sheets)
    try:
        _, found = proposed(folder)
    except InputError:
        return False
    read = {r.path: (r.participant_id, r.session_id) for r in found.recordings}
    for size in (1, 2):
        truth = {path: keys[:size] for path, keys in generated.truth.items()}
        if not groups_alike(truth, {path: keys[:size] for path, keys in read.items()}):
            return False
    if "demographics.csv" in generated.sheets and found.participants["age"].isna().any():
        return False
    planted = {(*read[path], "alsfrs_r"): keys[2] for path, keys in generated.truth.items()}
    return "clinic/visits.csv" not in generated.sheets or scores_of(found) == planted


@pytest.mark.parametrize("count", [10, pytest.param(200, marks=pytest.mark.long)])
def test_generated_layouts_are_right_or_flagged(tmp_path, capsys, count):
    wrong = []
    for seed in range(5000, 5000 + count):
        is_right = is_read_rightly(tmp_path / str(seed), generate(seed))
        said = capsys.readouterr().out
        if not is_right:
            wrong.append(seed)
            assert "Unsure:" in said or "needs an edit" in said, seed
    assert len(wrong) <= count / 10, wrong
