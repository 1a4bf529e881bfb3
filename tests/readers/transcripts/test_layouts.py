"""The layouts of other software: the participant's words, or a refusal, and never a wrong count."""

import json

import pytest

from speechmart.problems import InputError
from speechmart.readers.transcripts import READER
from transcript_files import DIALOGUE, SALT, dialogue, elan, read

SAID = ("The boy falls.", "She washes dishes.")
LAYOUTS = [
    "{who}\n0 minutes {a} seconds\n{text}\n\n",
    "{who}\n{a} seconds\n{text}\n\n",
    "{who}\n1 minute {a} seconds1:{a:02}\n{who} 1 minute {a} seconds\n{text}\n",
    "{who}   0:{a:02}\n{text}\n\n",
    "{who} | 00:{a:02}\n{text}\n\n",
    "{who} (00:{a:02}):\n{text}\n\n",
    "{who} [00:00:{a:02}]: {text}\n",
    "{who}: 00:00:{a:02} {text}\n",
    "{who}: 0:{a:02} {text}\n",
    "[{who}] 10:02:{a:02}\n{text}\n\n",
    "00:00:{a:02} {who}\n{text}\n",
    "0:{a:02}\n{who}\n{text}\n",
    "0:0:{a}.0 --> 0:0:{b}.0\n{who}\n{text}\n",
    "00:00:{a:02} - 00:00:{b:02} {who}: {text}\n",
    "[{a}.00s -> {b}.00s] {who}: {text}\n",
    "0:00:{a:02}.000,0:00:{b:02}.000\n{who}: {text}\n\n",
    "{who}: {text} #00:00:{b:02}-4#\n",
    "{who}\n{text}\n\n",
    "**{who}**: {text}\n",
    "{who}\t{text}\n",
    "{who}:\t{text}\n",
    "{n}\t{who}\t{text}\n",
    "{who} - {text}\n",
    "{who}> {text}\n",
    "<{who}> {text}\n",
    "({who}) {text}\n",
    "[{who}]: {text}\n",
    "{who}\t\t00:00:{a:02}.000\t{a}.0\t00:00:{b:02}.000\t{b}.0\t{text}\n",
    "{a}.0\t{b}.0\t{who}\t{text}\n",
    "{a}.000000\t{b}.000000\t{who}: {text}\n",
]


def refusal(name, content, **options):
    with pytest.raises(InputError) as caught:
        read(name, content, **options)
    assert not any(word in str(caught.value) for word in ("Ann", "boy", "Tell"))
    return caught.value.code


@pytest.mark.parametrize("layout", LAYOUTS)
def test_speakers_and_stamps_are_not_words(layout):
    for labels in [("Examiner", "Participant"), ("INV", "PAR")]:
        assert read("a.txt", dialogue(layout, *labels)).utterances == SAID
    for labels in [("Bo Ek", "Ann Lee"), ("Speaker 1", "Speaker 2"), ("Врач", "Анна")]:
        assert refusal("a.txt", dialogue(layout, *labels)) == "ambiguous_speaker"
        assert read("a.txt", dialogue(layout, *labels), speaker=labels[1]).utterances == SAID


@pytest.mark.parametrize("labels", [("E", "C"), ("INV", "PAR"), ("I1", "P07")])
def test_a_bare_code_is_a_label_where_it_starts_most_lines(labels):
    assert read("a.txt", dialogue("{who} {text}\n", *labels)).utterances == SAID


@pytest.mark.parametrize(
    "layout",
    [
        "0:{a:02}\n{a} seconds\n{text}\n",
        "{n}. {text}\n",
        "{a}.5s - {b}.0s: {text}\n",
        "{text} 00:00:{b:02} ",
        "{a}000\t{b}000\t{text}\n",
    ],
)
def test_one_speaker_with_stamps(layout):
    assert list(read("a.txt", dialogue(layout)).utterances) == DIALOGUE


@pytest.mark.parametrize(
    "text",
    [
        "Dog\nCat\nHorse\nDog\nChild\nDoctor",
        "I See it.\nA boy falls.\nI think so.\nA girl too.",
        "We eat at 3:30\nand rest until 4:15",
        "How long was it\n5 seconds",
        "1\n2\n3\n4",
        "2 boys are there.\n1 girl is too.",
        "\tThe boy falls.\n\tShe washes dishes.",
        "Well, yes, he falls.\nNo, wait, she does.",
        "Okay\nthe boy falls\nYes\nshe washes",
        "THE BOY FALLS.\nTHE GIRL LAUGHS.",
        "one two\n[Examiner: go on]\nthree four",
    ],
)
def test_speech_that_looks_like_a_layout_keeps_every_word(text):
    assert read("a.txt", text).word_count == len(text.replace("[Examiner: go on]", "").split())


@pytest.mark.parametrize(
    "text",
    [
        dialogue("rec1 1 {who} {a}.00 {b}.00 {text}\n"),
        dialogue("{a}000 {b}000 {text}\n"),
        dialogue("rec_01-{n:04} {text}\n"),
        dialogue("speaker={who} text={text}\n"),
        dialogue("{text}\t{who}\tchecked\n"),
        dialogue("{text},{who},checked\n".replace("{text}", "x{n}") + "y,z,{text}\n"),
        dialogue("2024-03-01T10:00:{a:02} {who} {text}\n"),
        dialogue('<Turn speaker="{who}">{text}</Turn>\n'),
        dialogue("Dialogue: 0,0:00:{a:02}.00,{who},,{text}\n", head="[Script Info]\n"),
    ],
)
def test_an_unknown_layout_is_refused(text):
    assert refusal("a.txt", text) == "unknown_layout"


def test_turns_with_no_names_are_refused():
    assert refusal("a.txt", "Tell me. [SPEAKER_TURN] A boy.") == "ambiguous_speaker"
    for lines in (">> Tell me.\n>> A boy.", "- Tell me.\n- A boy."):
        assert refusal("a.srt", captions(lines)) == "ambiguous_speaker"


def test_whisper_cpp():
    text = dialogue("[00:00:{a:02}.000 --> 00:00:{b:02}.000]  (speaker {who}) {text}\n", 0, 1)
    table = dialogue('{a}000,{b}000,{who}," {text}"\n', 0, 1, "start,end,speaker,text\n")
    segments = [
        {"offsets": {"from": 3000 * n, "to": 3000 * n + 3000}, "text": said, "speaker": str(n % 2)}
        for n, said in enumerate(DIALOGUE)
    ]
    result = json.dumps({"result": {"language": "de"}, "transcription": segments})
    for name, content in {"a.txt": text, "a.csv": table, "a.json": result}.items():
        assert refusal(name, content) == "ambiguous_speaker"
        assert read(name, content, speaker="1").utterances == SAID
        assert read(name, content, speaker="speaker 1").utterances == SAID
    assert read("a.csv", table, (9, 12), speaker="1").utterances == SAID[1:]
    phrase = read("a.json", result, (9, 12), speaker="1")
    assert (phrase.utterances, phrase.other_language) == (SAID[1:], "de")
    unsure = READER.decode("a.txt", f"{text}(speaker ?) Yes it is.".encode(), {"speaker": "1"})
    assert unsure.doubtful_words == 3


def test_json_whose_speakers_are_elsewhere_is_not_pooled():
    turns = [{"speaker": "AB"[n % 2], "text": text} for n, text in enumerate(DIALOGUE)]
    result = json.dumps({"text": " ".join(DIALOGUE), "utterances": turns})
    assert refusal("a.json", result) == "unknown_layout"
    assert read("a.json", json.dumps(turns), speaker="B").utterances == SAID


def test_elan_finds_the_participants_tier_of_words():
    tiers = elan(
        ('TIER_ID="A" PARTICIPANT="Interviewer"', ["Tell me more."]),
        ('TIER_ID="B" PARTICIPANT="Ann"', ["", "The boy falls.", "", "She washes dishes."]),
        ('TIER_ID="German" PARTICIPANT="Ann" PARENT_REF="B"', ["", "Der Junge fällt um. " * 3]),
        ('TIER_ID="B gestures" PARTICIPANT="Ann"', ["points at the left of the page twice"]),
    )
    for name, options in [("a.eaf", {}), ("a.txt", {"speaker": "ann"}), ("a.eaf", {"tier": "B"})]:
        assert read(name, tiers, **options).utterances == SAID
    assert read("a.eaf", tiers, (3, 4)).utterances == SAID[1:]
    assert read("a.eaf", elan(('TIER_ID="default"', ["Tom &amp; I don&apos;t."]))).utterances == (
        "Tom I don't.",
    )
    assert refusal("a.eaf", tiers[: tiers.index('<TIER LINGUISTIC_TYPE_REF="lt" TIER_ID="B"')])
    assert refusal("a.eaf", tiers.replace("Interviewer", "Bo")) == "ambiguous_speaker"


def test_elan_annotations_that_refer_to_others_take_their_times_but_may_not_circle():
    child = (
        '<TIER LINGUISTIC_TYPE_REF="lt" TIER_ID="tx@A" PARENT_REF="ref@A"><ANNOTATION>'
        '<REF_ANNOTATION ANNOTATION_ID="r1" ANNOTATION_REF="a01"><ANNOTATION_VALUE>The boy falls.'
        "</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"
    )
    text = elan(('TIER_ID="ref@A"', ["s1", "s2"])).replace("</ANNOTATION_DOCUMENT>", child)
    assert read("a.eaf", text, (1, 2)).utterances == SAID[:1]
    assert refusal("a.eaf", text.replace('REF="a01"', 'REF="r1"')) == "bad_elan"


def test_a_tables_tiers_and_mistyped_speakers():
    rows = dialogue("{who}\t{a}.0\t{b}.0\t{text}\n", "INV", "PAR").replace("PAR", "Par.", 1)
    assert read("a.tsv", rows).utterances == SAID
    assert READER.decode("a.tsv", f"{rows}PRA\t12.0\t13.0\tA jar.".encode(), {}).doubtful_words == 2
    noted = f"{rows}PAR-notes\t12.0\t13.0\tpoints at it\n"
    assert read("a.tsv", noted).utterances == SAID
    assert read("a.tsv", noted, tier="PAR-notes").word_count == 3


def test_salt():
    transcript = read("a.slt", SALT)
    assert transcript.utterances == (
        "The the the babies are running.",
        "He chased dog's ball and washes it and goed home.",
        "It's fall and she cried.",
    )
    dropped = read("a.txt", SALT, retracings="drop")
    assert (dropped.utterances[0], dropped.fillers) == ("The babies are running.", ("um",))
    assert read("a.slt", SALT, speaker="E").word_count == 5
    assert refusal("a.slt", SALT + "M Come here.\n") == "bad_salt"


def captions(*cues):
    return "".join(
        f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{text}\n\n"
        for n, text in enumerate(cues)
    )


@pytest.mark.parametrize(
    ("cues", "said"),
    [
        (
            ["no no", "no no\nno no", "no no\nhe falls", "he falls\ndown"],
            "no no no no he falls down",
        ),
        (["he", "he falls", "he falls down", "and", "and cries"], "he falls down and cries"),
        (["a b c d", "b c d e f", "d e f g"], "a b c d e f g"),
        (["no", "no", "no", "he falls"], "no no no he falls"),
        (
            ["the boy", "the boy falls", "and cries", "a lot"],
            "the boy the boy falls and cries a lot",
        ),
        (["he is\n42", "or\n43"], "he is 42 or 43"),
        (["7", "3:30 then", "9"], "7 3:30 then 9"),
    ],
)
def test_captions_give_each_spoken_word_once(cues, said):
    srt = captions(*cues)
    for name, text in {"a.srt": srt, "a.vtt": "WEBVTT\n\n" + srt.replace(",", ".")}.items():
        assert read(name, text).utterances == (f"{said.capitalize()}.",)


def test_rolling_webvtt_with_a_time_for_each_word():
    text = (
        "WEBVTT\nKind: captions\nLanguage: en\n\n"
        "00:00:00.000 --> 00:00:01.990 align:start position:0%\n \n"
        "the<00:00:00.500><c> boy</c><00:00:01.000><c> falls</c>\n\n"
        "00:00:01.990 --> 00:00:02.000 align:start position:0%\nthe boy falls\n \n\n"
        "00:00:02.000 --> 00:00:04.000\nthe boy falls\noff<00:00:03.000><c> it</c>\n"
    )
    assert read("a.vtt", text).utterances == ("The boy falls off it.",)


def test_the_shared_cases(shared):
    names = "elan-eaf elan-tab-text rolling-captions salt-text timestamp-lines whispercpp-json"
    for name in [*names.split(), "whispercpp-speakers"]:
        [path] = (shared / "cases" / name / "text").iterdir()
        options = {"speaker": "1"} if name == "whispercpp-speakers" else {}
        assert read(path.name, path.read_bytes(), **options).utterances == (
            "A girl is flying a kite near the lake.",
            "Her dog runs after a red ball.",
        )
    assert refusal(path.name, path.read_bytes()) == "ambiguous_speaker"
