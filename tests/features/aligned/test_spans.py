from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from praatio import textgrid

from read_speech import CAPE_V, RATE, aligned, cut, emur, overlap, pvqd, quiet, read
from speechmart.features.aligned.cepstra import Spectra
from speechmart.features.aligned.measures import measure
from speechmart.features.extract import extract_recording
from speechmart.features.spans.finding import Target, find_tasks
from speechmart.features.spans.trimming import trim
from speechmart.inventory.new_file import describe_file
from speechmart.inventory.scan import take_inventory
from speechmart.modeling import new_files
from speechmart.pipelines.run import run_study
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from studies import command, query

ITEMS = ", ".join(f'{name} = "{text}"' for name, text in CAPE_V.items())
TASKS = f"""
[tasks]
a = {{ kind = "phonation", vowel = "a" }}
i = {{ kind = "phonation", vowel = "i" }}
capev = {{ kind = "sentence", items = {{ {ITEMS} }} }}
"""


def sentence(shared, person, item):
    samples, spans = pvqd(shared, person)
    return cut(samples, *spans[item])


def test_other_speech_is_cut_off_and_a_clean_reading_is_not(shared):
    own, examiner = sentence(shared, "BL04", "blue"), emur(shared, "010")[0]
    assert trim(aligned(own, CAPE_V["blue"])) is None
    start_s, end_s = examiner.size / RATE, (examiner.size + own.size) / RATE
    span = trim(aligned(np.r_[examiner, own, examiner], CAPE_V["blue"]))
    assert span == pytest.approx((start_s, end_s), abs=0.25)


def two_learners(shared):
    """The samples and the text of one sentence by each."""
    folder = shared / "data/speechocean"
    texts = pd.read_csv(folder / "sentences.csv", index_col="path").text
    paths = "audio/2208/022080028.flac", "audio/1336/013360001.flac"
    return [(read(folder / path), texts[path]) for path in paths]


def test_an_accented_reading_does_not_spread_over_a_second_voice(shared):
    (own, text), (other, _) = two_learners(shared)
    alone, mixed = aligned(own, text), aligned(np.r_[own, other], text)
    assert alone.second_voice == [] and mixed.second_voice[0][0] > own.size / RATE
    starts_s = [word.start_s for word in alone.words]
    assert [word.start_s for word in mixed.words] == pytest.approx(starts_s, abs=0.1)
    assert trim(mixed)[1] < own.size / RATE


def test_a_voice_that_takes_over_part_of_the_prompt_is_listed_and_not_cut(shared):
    (own, text), (other, rest) = two_learners(shared)
    mixed = aligned(np.r_[own, other], f"{text} {rest}")
    assert mixed.share_said == 1 and trim(mixed) is None
    [(start_s, end_s)] = mixed.second_voice
    assert not start_s < own.size / RATE < end_s


def test_a_sentence_that_the_examiner_reads_first_is_the_second_reading(shared):
    model, own = sentence(shared, "LA9026", "peter"), sentence(shared, "BL05", "peter")
    start_s, end_s = trim(aligned(np.r_[model, quiet(0.5), own], CAPE_V["peter"]))
    assert start_s == pytest.approx(model.size / RATE + 0.5, abs=0.25)
    assert end_s - start_s >= own.size / RATE - 0.1


def test_a_sentence_that_is_said_over_and_over_is_kept_whole(shared):
    once = sentence(shared, "BL04", "peter")
    one, five = (aligned(np.tile(np.r_[once, quiet(0.2)], n), CAPE_V["peter"]) for n in (1, 5))
    assert trim(five) is None and five.word_count == 30
    for name in ("timing_alignment_pct", "within_phrase_pause_count", "repeated_word_count"):
        assert measure(five)[name] == pytest.approx(measure(one)[name], rel=0.1)


def test_a_misread_last_word_stays_in(shared):
    own = sentence(shared, "LA9018", "lemon")  # ends in "jam"
    alignment = aligned(own, CAPE_V["lemon"])
    assert trim(alignment) is None and len(alignment.syllables_s) in (7, 8)


def test_vowels_syllables_and_a_sentence_are_found_in_any_order(shared):
    samples, text, _ = emur(shared, "003")
    minsk = shared / "data/minsk-als/ALS"
    parts = {
        Target("phonation", vowel="i"): cut(read(minsk / "020_i.wav"), 0, 3),
        None: emur(shared, "010")[0],
        Target("ddk"): cut(read(shared / "data/voiceome/pa.wav"), 0.3, 4),
        Target(text=text): samples,
        Target("phonation", vowel="a"): cut(read(minsk / "020_a.wav"), 0, 3),
    }
    levelled = [np.r_[2000 / part.std() * part, quiet(1)] for part in parts.values()]
    starts = np.cumsum([0, *map(len, levelled)]) / RATE
    truth = {target: (starts[n], starts[n + 1] - 1) for n, target in enumerate(parts) if target}
    spectra = Spectra.measure(np.concatenate(levelled).astype(np.int16), RATE)
    *found, absent = find_tasks(spectra, [*truth, Target(text=CAPE_V["lemon"])])
    assert absent == []
    for spans, true in zip(found, truth.values(), strict=True):
        assert overlap(spans[0], true) > 0.8


def test_every_set_measures_the_trimmed_span_unless_a_person_gives_one(shared, tmp_path):
    own, examiner = sentence(shared, "BL04", "blue"), emur(shared, "010")[0]
    for name, samples in {"clean": own, "mixed": np.r_[examiner, own]}.items():
        soundfile.write(tmp_path / f"{name}.wav", samples, RATE)
    settings = 'recordings = [{ path = "{participant}.wav", task = "capev", item = "blue" }]'
    (tmp_path / "study.toml").write_text(settings + TASKS)
    study = load_study(tmp_path)
    clean, mixed = take_inventory(study).recordings

    def pitch(recording):
        catalog, found = extract_recording(study, recording, ["praat"])["praat"]
        return found.values, found.values[[f.name for f in catalog].index("pitch_mean_hz")]

    np.testing.assert_array_equal(pitch(clean)[0], pitch(replace(clean, text=None))[0])
    assert pitch(mixed)[1] == pytest.approx(pitch(clean)[1], rel=0.01)
    assert pitch(replace(mixed, span=(0, 5.7)))[1] < 0.9 * pitch(clean)[1]
    rows = [extract_recording(study, r, ["aligned"])["aligned"][1].rows for r in (clean, mixed)]
    ends = [each["aligned_words"]["end_s"].to_numpy() for each in rows]
    assert ends[1] - ends[0] == pytest.approx(examiner.size / RATE, abs=0.04)
    german = extract_recording(study, replace(mixed, language="de"), ["aligned"])["aligned"][1]
    assert set(german.reasons.values()) == {"English only; the language is de"}
    assert np.isnan(german.values).all() and german.problems == []


def test_predict_measures_the_tasks_that_a_new_visit_holds(shared, tmp_path):
    samples, spans = pvqd(shared, "NYU1024")
    soundfile.write(tmp_path / "new.wav", cut(samples, 0, spans["blue"][1] + 0.5), RATE)
    settings = 'recordings = [{ path = "{participant}.flac", contains = ["a", "i", "capev"] }]'
    (tmp_path / "study.toml").write_text(settings + TASKS)
    study = load_study(tmp_path)
    listed = describe_file(study, tmp_path / "new.wav")
    recipes = pd.DataFrame({"feature_set": ["aligned"], "task": ["other"]})
    found, extracted, absent = new_files._extract(study, listed, ["praat", "aligned"], recipes)
    assert [(r.task, r.item) for r in found] == [("a", "1"), ("capev", "blue")]
    assert list(absent.values()) == [["i", "hard", "away", "egg", "lemon", "peter"]]
    assert extracted[1]["aligned"][1].rows["aligned_words"].num_rows == 8
    with pytest.raises(InputError, match="Add --text"):
        new_files._extract(study, [replace(found[0], task="other")], ["aligned"], recipes)


def test_a_run_finds_the_tasks_of_a_visit_and_lists_what_to_listen_to(shared, tmp_path):
    samples, spans = pvqd(shared, "NYU1024")  # who has no /i/
    soundfile.write(tmp_path / "p.flac", samples, RATE)
    (tmp_path / "p").mkdir()
    other, text, _ = emur(shared, "010")
    own = sentence(shared, "NYU1024", "blue")
    files = {
        "away": sentence(shared, "NYU1024", "egg"),
        "blue": np.r_[cut(own, 0, 0.9), other, cut(own, 0.9)],
        "hard": np.r_[other, sentence(shared, "NYU1024", "hard")],
        "emur": other,
    }
    for item, content in files.items():
        soundfile.write(tmp_path / f"p/{item}.wav", content, RATE)
    settings = """
features = { sets = ["aligned"] }
recordings = [
    { path = "{participant}.flac", session = "1", contains = ["a", "i", "capev"] },
    { path = "{participant}/{item}.wav", session = "2", task = "capev" },
]"""
    (tmp_path / "study.toml").write_text(
        f"{settings}{TASKS.rstrip()}".replace('sentence",', f'sentence", text = "{text}",')
    )
    run_study(tmp_path)

    found = "select if(task = 'capev', item, task), start_s, end_s from recordings"
    found = query(tmp_path, f"{found} where session_id = '1' and status = 'ok'")
    assert {name: overlap(span, spans[name]) > 0.75 for name, *span in found} == dict.fromkeys(
        spans, True
    )
    listed = "select code, path from problems where code similar to '.*_(text|voice|speech|found)'"
    assert set(query(tmp_path, listed)) == {
        ("task_not_found", "p.flac"),
        ("wrong_text", "p/away.wav"),
        ("second_voice", "p/blue.wav"),
        ("other_speech", "p/hard.wav"),
        ("unlike_voice", "p/emur.wav"),
    }
    assert query(tmp_path, "select task from recordings where status <> 'ok'") == [("i",)]

    done = command("export", tmp_path / "grids", "--textgrids", "--study", tmp_path)
    assert done.returncode == 0, done.stderr
    grid = textgrid.openTextgrid(str(tmp_path / "grids/p.TextGrid"), False)
    words = "select start_s, end_s, label from aligned_words where recording_id like 'p/1/%'"
    assert list(map(tuple, grid.getTier("words").entries)) == sorted(query(tmp_path, words))
    assert len(grid.getTier("recordings").entries) == 7
