import pytest

from speechmart.inventory.new_file import describe_file
from speechmart.settings.load import load_study
from study_folders import inventory_of, messages, textgrid, write_files

AUDIO = '[[recordings]]\npath = "{participant}/{task}_{take}.wav"\n'
GRIDS = '[[phrases]]\npath = "{participant}/{task}_{take}.TextGrid"\ntier = "Phrases"\n'
TABLE = '[[phrases]]\npath = "times.csv"\n'
GRID = textgrid(
    {
        "words": [(0, 1, "x")],
        "phrases": [(0, 1, "Hi/there"), (1, 2, ""), (2, 3, "bye"), (3, 4, "bye ")],
    }
)


def cuts(recordings):
    return [(r.item, r.take, r.span, r.path) for r in recordings]


def test_labels_become_items_and_repeats_takes_for_audio_and_movement(tmp_path):
    movement = (
        '[[articulography]]\npath = "{participant}/{task}_{take}.pos"\nsensors = { TT = 1 }\n'
    )
    grids = {"A/say_2.TextGrid": GRID, "A/say_10.TextGrid": textgrid({"phrases": [(5, 6, "bye")]})}
    paths = ["A/say_2.wav", "A/say_2.pos", "A/say_10.wav", "A/vowel_1.wav"]
    found = inventory_of(tmp_path, AUDIO + movement + GRIDS, paths, grids)
    assert cuts(found.recordings) == [
        ("bye", "1", (2, 3), "A/say_2.wav"),
        ("bye", "2", (3, 4), "A/say_2.wav"),
        ("bye", "3", (5, 6), "A/say_10.wav"),
        ("Hi/there", "1", (0, 1), "A/say_2.wav"),
        ("1", "1", None, "A/vowel_1.wav"),
    ]
    assert set(found.recordings[0].files) == {"audio", "movement"}
    assert found.problems == []


def test_a_label_for_silence_is_no_phrase(tmp_path):
    labels = ["sp", "one", "silent", "<p:>", "sounding", "SIL", "[pause]", "#", "spa"]
    grid = textgrid({"phrases": [(n, n + 1, label) for n, label in enumerate(labels)]})
    times = "participant,start,end,label\nB,0,1,sil\nB,1,2,one\n"
    sheets = {"A/say_1.TextGrid": grid, "times.csv": times}
    found = inventory_of(tmp_path, AUDIO + GRIDS + TABLE, ["A/say_1.wav", "B/say_1.wav"], sheets)
    assert [r.item for r in found.recordings] == ["one", "sounding", "spa", "one"]


def test_a_table_finds_its_recordings_by_keys_or_by_file(tmp_path):
    times = "participant;file;start;end;label\n"
    times += "8;;0,5;1,5;hi\n;B/say_1.wav;2;3;hi\n8;;4;3;no\nC;;0;1;x\n"
    found = inventory_of(
        tmp_path, AUDIO + TABLE, ["008/say_1.wav", "B/say_1.wav"], {"times.csv": times}
    )
    assert [r.span for r in found.recordings] == [(0.5, 1.5), (2, 3)]
    assert "cell C4" in messages(found, "bad_cell")[0]
    assert "row 5" in messages(found, "unmatched_phrases")[0]


def test_an_item_column_labels_the_phrases_where_there_is_no_label(tmp_path):
    times = "participant,item,start,end\nA,hi,0,1\nA,bye,1,2\n"
    found = inventory_of(tmp_path, AUDIO + TABLE, ["A/say_1.wav"], {"times.csv": times})
    assert [(r.item, r.span) for r in found.recordings] == [("bye", (1, 2)), ("hi", (0, 1))]


def test_a_table_for_each_recording(tmp_path):
    settings = AUDIO + '[[phrases]]\npath = "{participant}/{task}.csv"'
    found = inventory_of(
        tmp_path, settings, ["A/say_3.wav"], {"A/say.csv": "tmin,text,tmax\n1,hi,2\n"}
    )
    assert cuts(found.recordings) == [("hi", "1", (1, 2), "A/say_3.wav")]


def test_a_recording_without_usable_times_is_not_pooled_with_phrases(tmp_path):
    grids = {"A/say_1.TextGrid": GRID, "B/say_1.TextGrid": textgrid({"words": [(0, 1, "x")]})}
    found = inventory_of(tmp_path, AUDIO + GRIDS, [f"{p}/say_1.wav" for p in "ABC"], grids)
    assert [r.participant_id for r in found.recordings if r.excluded] == ["B", "C"]
    assert "one of: words" in messages(found, "missing_tier")[0]


@pytest.mark.parametrize("times", ["start,end\n7,2,0.5,3", "start,end,label\n7,2,0.5,3,steady"])
def test_trimming_one_recording_leaves_the_others_alone(tmp_path, times):
    paths = [f"{person}/ah_{take}.wav" for person in range(20) for take in (1, 2)]
    found = inventory_of(tmp_path, AUDIO + TABLE, paths, {"times.csv": f"participant,take,{times}"})
    assert [r.path for r in found.recordings if not r.excluded] == paths
    assert cuts(r for r in found.recordings if r.span) == [("1", "2", (0.5, 3), "7/ah_2.wav")]
    assert found.problems == []


def test_a_phrase_can_be_excluded(tmp_path):
    settings = AUDIO + GRIDS + '[[exclusions]]\nitem = "bye"\ntake = 2\nreason = "cough"'
    found = inventory_of(tmp_path, settings, ["A/say_1.wav"], {"A/say_1.TextGrid": GRID})
    assert [r.span for r in found.recordings if r.excluded] == [(3, 4)]


def test_a_new_file_is_cut_by_the_textgrid_beside_it(tmp_path):
    inventory_of(tmp_path / "study", AUDIO + GRIDS, ["A/say_1.wav"], {"A/say_1.TextGrid": GRID})
    write_files(tmp_path, {"new.wav": "", "new.TextGrid": GRID})
    found = describe_file(load_study(tmp_path / "study"), tmp_path / "new.wav", None)
    assert [(r.task, r.span) for r in found] == [("say", (0, 1)), ("say", (2, 3)), ("say", (3, 4))]
