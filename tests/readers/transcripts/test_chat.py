import pytest

from transcript_files import read


def said(line, **options):
    return " ".join(read("a.cha", f"*PAR:\t{line}\n", **options).utterances)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("+< &=coughs the (1.5) bo:y 0is fall(ing) [* m:0] +...", "The boy falling."),
        ("<the boy> [//] the girl [=! laughs] &+fa fell . [+ gram]", "The boy the girl fell."),
        ("dere [: there] is xxx a cookie+jar [% a note] ?", "There is a cookie jar?"),
        ("no [x 3] ‡ doggy@c &*INV:mhm ↫r-r↫ran ⇗", "No no no, doggy ran."),
        ("⌈2 a ⌉2 °quiet° <side remark> [e] word . \x15100_900\x15", "A quiet word."),
        ("is that all ? [+ exc]", ""),
        ("he fell &-you_know\n\tdown.", "He fell down."),
        ("www .", ""),
        ("a flibber@u [: x@n] [* n:uk] and a tup [: xxx] .", "A flibber and a tup."),
    ],
)
def test_codes_never_become_words(line, words):
    assert said(line) == words


def test_retracings_can_be_dropped_and_their_fillers_still_count():
    line = "*PAR:\t<the &-um boy> [//] the girl [/] girl &uh fell er@fp .\n"
    transcript = read("a.cha", line, retracings="drop")
    assert transcript.utterances == ("The girl fell.",)
    assert transcript.fillers == ("um", "uh", "er")


def test_roles_decide_before_codes():
    lines = "*CHI:\tone .\n*ABC:\ttwo words .\n"
    assert read("a.cha", lines).word_count == 1
    declared = f"@Participants:\tCHI Child,\n\tABC Al Participant\n{lines}"
    assert read("a.cha", declared).word_count == 2
    assert read("a.cha", declared, speaker="chi").word_count == 1


def test_languages():
    text = "@Languages:\teng, spa\n*PAR:\tI see a dog .\n*PAR:\t[- spa] un perro .\n"
    mixed = read("a.cha", text)
    assert (mixed.utterances, mixed.word_count) == (("I see a dog.",), 6)
    assert mixed.other_language is None
    assert read("a.cha", text.replace("eng, spa", "fra")).other_language == "fra"
    assert read("a.cha", text.replace("eng, spa", "fra"), language="en-GB") == mixed
