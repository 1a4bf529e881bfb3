import json

import pytest

from speechmart.problems import InputError
from speechmart.readers.transcripts import READER
from speechmart.readers.transcripts.formats import MAX_BYTES
from speechmart.readers.transcripts.transcript import MAX_WORDS
from transcript_files import read, six_formats, textgrid

FILES = six_formats()
SAID = (
    "The boy is taking a cookie while his mother washes the dishes.",
    "He doesn't see that the stool is falling.",
    "Well, I think the girl wants one because she is reaching up!",
    "Is the water running over?",
)


def refusal(name, content, span=None, **options):
    with pytest.raises(InputError) as caught:
        read(name, content, span, **options)
    return caught.value


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: text.replace("'", "’").encode("cp1252"),
    ],
)
def test_every_format_gives_the_participants_words(name, save):
    transcript = read(name, save(FILES[name]))
    assert transcript.utterances == SAID
    assert (transcript.fillers, transcript.word_count) == (("um", "uh"), 37)
    assert read(f"{name}.txt", save(FILES[name])) == transcript


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("Dr. Lee has 2.5 jars.He fell", ["Dr Lee has 2.5 jars.", "He fell."]),
        ("He... um... fell... The end.", ["He fell.", "The end."]),
        ("The, um, boy [points (left)] is xxx fa- falling (2 s).", ["The boy is falling."]),
        ('She said "stop!" Uh-oh. Hmm.', ["She said stop!", "Uh-oh."]),
        ("THE BOY AND I FELL.", ["The boy and I fell."]),
        ("A boy [points to\nthe left] falls.", ["A boy falls."]),
        ("a boy\nfalls (be)cause it tips.", ["A boy falls because it tips."]),
        ("A jar.\nLook: a dog.", ["A jar.", "Look: a dog."]),
        ("Participant: P01\nDate: 2 May\n\nA boy.", ["A boy."]),
        ("Picture task\nINTERVIEWER: Go.\nAnn Lee: A boy.\nHe falls.", ["A boy.", "He falls."]),
        ("1. Examiner: Go.\n2. Patient: A boy.", ["A boy."]),
        ("Interviewer - Go.\nParticipant\nA boy.", ["A boy."]),
        ("Q: Ready? \nA: A boy.", ["A boy."]),
        ("examiner: Go. patient: A boy. examiner: Good.", ["A boy."]),
        ("[00:01] Interviewer: Go.\n[00:03] Speaker 2: A boy.", ["A boy."]),
        ("Interviewer  0:01\nGo.\n\nSpeaker 2  0:03\nA boy.", ["A boy."]),
        ("[00:00.000 --> 00:02.000]  A boy.\n", ["A boy."]),
        ("3:30 pm is tea time.", ["3:30 pm is tea time."]),
    ],
)
def test_text_as_people_type_it(typed, said):
    assert list(read("a.txt", typed).utterances) == said


def test_a_speaker_is_never_guessed_and_never_named():
    text = "Annabel: A secret.\nBartholomew: A boy.\n"
    errors = [
        refusal("a.txt", text),
        refusal("a.txt", text, speaker="Cy"),
        refusal("a.txt", "Examiner: A secret.\nA boy."),
        refusal("a.TextGrid", textgrid(Annabel=["secret"], Bartholomew=["boy"])),
    ]
    codes = ["ambiguous_speaker", "no_participant", "no_participant", "ambiguous_speaker"]
    assert [error.code for error in errors] == codes
    assert not any(word in str(errors) for word in ("Annabel", "Bartholomew", "secret"))
    transcript = read("a.txt", text, speaker="bartholomew")
    assert transcript.utterances == ("A boy.",)
    assert "boy" not in repr(transcript)


def test_a_mistyped_label_is_matched_or_warned_of():
    text = b"Examiner: Go.\nPatient: A boy.\nPATIENT.: A jar.\nPateint: A big dog.\n"
    reading = READER.select(READER.decode("a.txt", text, {}), None, {})
    assert reading.facts == {"word_count": 4}
    (problem,) = reading.problems
    assert (problem.code, problem.message[:7]) == ("unknown_speaker", "3 words")


def test_the_tier_of_words_is_found_or_named():
    words = ["sil", "a", "boy", "sp", "falls"]
    assert read("a.TextGrid", textgrid(phones=["AH0"] * 9, words=words)).word_count == 3
    assert read("a.TextGrid", textgrid(words=words, sentence=["s1"])).word_count == 3
    assert read("a.TextGrid", textgrid(words=words, sentence=["A boy. Falls."])).is_punctuated
    two = textgrid(**{"Ann - words": ["one"], "Bo - words": words, "Bo - phones": ["B"] * 9})
    for options in ({"speaker": "bo"}, {"tier": "2"}, {"tier": "BO - words"}):
        assert read("a.TextGrid", two, **options).word_count == 3
    assert read("a.TextGrid", textgrid(Participant=[""], Ann=words)).word_count == 0
    assert refusal("a.TextGrid", textgrid(Ann=words), speaker="Bo").code == "no_participant"
    assert refusal("a.TextGrid", two, tier="9").code == "no_word_tier"


def test_a_phrase_takes_its_words_by_time():
    for name in ("a.srt", "a.vtt", "a.json", "a.TextGrid"):
        assert read(name, FILES[name], (6, 8)).utterances == SAID[1:2]
        assert refusal(name, FILES[name], (6.5, 8)).code == "transcript_untimed"
    for name in ("a.txt", "a.cha"):
        assert refusal(name, FILES[name], (6, 8)).code == "transcript_untimed"
    chat = "*PAR:\ta boy . \x150_900\x15\n*PAR:\the falls . \x151000_2000\x15\n"
    assert read("a.cha", chat, (1, 2)).utterances == ("He falls.",)


def test_whispers_timed_words_are_used_unless_the_text_was_corrected():
    words = [{"word": " A", "start": 0, "end": 1}, {"word": " toy.", "start": 1, "end": 2}]
    segment = {"start": 0, "end": 2, "text": " A toy.", "words": words}
    assert read("a.json", json.dumps({"segments": [segment]}), (1, 2)).utterances == ("Toy.",)
    corrected = json.dumps({"segments": [segment | {"text": "A boy."}]})
    assert read("a.json", corrected).utterances == ("A boy.",)


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.docx", "A boy.", "unknown_format"),
        ("a.txt", "{\\rtf1 A boy.}", "not_text"),
        ("a.txt", "A boy.".encode("utf-16-le"), "not_text"),
        ("a.json", '{"segments": [', "bad_json"),
        ("a.json", '{"results": "A boy."}', "bad_json"),
        ("a.srt", "A boy.", "bad_subtitles"),
        ("a.srt", FILES["a.srt"].replace("00:00:03,000 -->", "3 -->"), "bad_subtitles"),
        ("a.vtt", FILES["a.vtt"] + "A boy.\n", "bad_subtitles"),
        ("a.cha", "A boy.", "bad_chat"),
        ("a.cha", "*PAR:\ta boy\nfalls .\n", "bad_chat"),
        pytest.param("a.txt", "boy " * (MAX_WORDS + 1), "too_long", id="words"),
        pytest.param("a.txt", "a\n" * 10**6, "too_long", id="characters"),
        pytest.param("a.txt", "a-" * 1000, "unreadable", id="one word"),
        pytest.param("a.cha", "*PAR:\ta" + " [x 99]" * 9, "too_long", id="repeats"),
        pytest.param("a.txt", b" " * (MAX_BYTES + 1), "too_long", id="bytes"),
    ],
)
def test_refusals(name, content, code):
    assert refusal(name, content).code == code


def test_every_shared_file_is_read_or_refused_with_its_cause(shared):
    refused, counts = {}, {}
    for path in (shared / "data/transcripts").rglob("*"):
        if path.suffix in (".cha", ".TextGrid", ".srt", ".vtt", ".json"):
            try:
                counts[path.name] = read(path.name, path.read_bytes()).word_count
            except InputError as error:
                refused[path] = error.code
    assert len(counts) > 140
    assert (counts["rep001.cha"], counts["mary.TextGrid"]) == (56, 4)
    assert counts["bobby_words_with_newlines.TextGrid"] == 4
    for path, code in refused.items():
        if path.suffix == ".cha":  # each is read once the study says who the participant is
            assert code in ("ambiguous_speaker", "no_participant")
            speaker = path.read_text().partition("\n*")[2].partition(":")[0]
            read(path.name, path.read_bytes(), speaker=speaker)
        elif code == "bad_textgrid":
            assert "test-data" in path.parts
        else:
            assert path.suffix == ".TextGrid" and code in ("ambiguous_speaker", "no_word_tier")
