import pytest

from speechmart.features.base import Sample
from speechmart.features.language import LANGUAGE
from speechmart.inventory.new_file import describe_file
from speechmart.inventory.prompts import english_prompt, not_english
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from speechmart.settings.plain import is_english
from study_folders import ids, inventory_of, messages, write_files

TASKS = """
[tasks]
a = { kind = "phonation", vowel = "a" }
capev = { kind = "sentence", items = { blue = "The blue spot.", hard = "How hard?" } }
"""
VISITS = '[[recordings]]\npath = "{participant}.wav"\n'
CONTAINS = 'contains = ["a", "capev"]\n'
TIMES = '[[phrases]]\npath = "times.csv"\n'


def test_a_manifest_s_text_comes_before_the_item_s_and_the_task_s(tmp_path):
    settings = f'[[recordings]]\nmanifest = "m.csv"\n{TASKS}read = {{ text = "Good day." }}'
    manifest = """path,participant,task,item,Text
1.wav,p,capev,BLUE,
2.wav,p,capev,hard,"No, none."
3.wav,p,capev,hrad,
4.wav,p,read,,
5.wav,p,read,x,None
"""
    found = inventory_of(tmp_path, settings, [f"{n}.wav" for n in range(1, 6)], {"m.csv": manifest})
    texts = [recording.text for recording in found.recordings]
    assert texts == ["The blue spot.", "No, none.", None, "Good day.", "None"]
    assert "hrad" in messages(found, "no_prompt")[0]


def test_a_task_s_language_comes_before_the_participant_s(tmp_path):
    settings = """
recordings = [{ path = "{participant}/{task}.wav" }]
participants = [{ path = "people.csv" }]
tasks = { own = { text = "Hallo." }, shared = { text = "Hello.", language = "en-GB" } }
"""
    paths = [f"{person}/{task}.wav" for person in "pq" for task in ("own", "shared")]
    people = {"people.csv": "participant,Language\np,German\nq,\n"}
    recordings, study = (
        inventory_of(tmp_path, settings, paths, people).recordings,
        load_study(tmp_path),
    )
    assert [english_prompt(study, r) for r in recordings] == [None, "Hello.", "Hallo.", "Hello."]
    assert not_english(recordings[0]) == "English only; the language is German"
    write_files(tmp_path, ["new/P/own.wav"])
    assert describe_file(study, tmp_path / "new/P/own.wav")[0].language == "German"


def test_english_is_known_by_its_usual_names():
    assert all(map(is_english, ["en", "EN ", "eng", "en_US", "English", "Australian English"]))
    assert not any(map(is_english, ["de", "French", "enm", "Bengali", "es"]))


@pytest.mark.parametrize(
    "times",
    [
        "participant,label,start,end\np,A,0,1\np,blue,2,3\np,a,4,5\n",
        "participant,task,item,start,end\np,a,,0,1\np,capev,Blue,2,3\np,a,,4,5\n",
        "participant,task,start,end\np,a,0,1\np,blue,2,3\np,a,4,5\n",
    ],
)
def test_a_table_of_times_names_tasks(tmp_path, times):
    found = inventory_of(tmp_path, VISITS + TIMES + TASKS, ["p.wav"], {"times.csv": times})
    assert ids(found) == ["p/1/a/1/1", "p/1/a/1/2", "p/1/capev/blue/1"]
    assert [r.span for r in found.recordings] == [(0, 1), (4, 5), (2, 3)]
    assert found.recordings[2].text == "The blue spot."
    assert found.problems == []


def test_contains_lists_each_task_and_given_times_win(tmp_path):
    times = {"times.csv": "participant,label,start,end\np,hard,2,3\n"}
    found = inventory_of(tmp_path, VISITS + CONTAINS + TIMES + TASKS, ["p.wav", "q.wav"], times)
    each = ["a/1/1", "capev/blue/1", "capev/hard/1"]
    assert ids(found) == [f"{person}/1/{rest}" for person in "pq" for rest in each]
    assert [r.span for r in found.recordings if r.span or not r.contains] == [(2, 3)]
    assert found.problems == []
    write_files(tmp_path, ["elsewhere/new.mp3"])
    new = describe_file(load_study(tmp_path), tmp_path / "elsewhere/new.mp3", "capev")
    assert [(r.text, bool(r.contains)) for r in new] == [("The blue spot.", 1), ("How hard?", 1)]


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ("", "not in \\[tasks\\]"),
        ('x = "connected"', "give it a text"),
        ('x = { text = "Hallo", language = "de" }', "only English"),
        ('x = "phonation"', "cannot tell 'x' from 'a'"),
    ],
)
def test_contains_refuses_a_task_that_cannot_be_found(tmp_path, task, cause):
    with pytest.raises(InputError, match=cause):
        inventory_of(tmp_path, f'{VISITS}contains = ["a", "x"]\n{TASKS}{task}', ["p.wav"])


def test_the_language_set_is_null_for_a_task_in_another_language(tmp_path):
    settings = """transcripts = [{ path = "{participant}/{task}.txt" }]
tasks = { story = { kind = "connected", language = "nl" } }"""
    (recording,) = inventory_of(tmp_path, settings, ["p/story.txt"]).recordings
    found = LANGUAGE.extract(Sample({}), LANGUAGE.options(load_study(tmp_path), recording))
    assert list(found.reasons.values()) == ["English only; the language is nl"] * 405
