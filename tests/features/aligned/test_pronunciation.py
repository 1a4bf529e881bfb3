import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechmart.features.aligned.model import PHONES
from speechmart.features.aligned.pronunciation import Prompt, pronounce, readings


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("7", "seven"),
        ("1,200", "one thousand two hundred"),
        ("1984", "nineteen eighty four"),
        ("21ST", "twenty first"),
        ("3.05", "three point zero five"),
        ("10:30", "ten thirty"),
        ("$1", "one dollar"),
        ("007", "zero zero seven"),
        ("Café", "cafe"),
    ],
)
def test_digits_are_read_as_words(written, spoken):
    assert " ".join(readings(written)[0]) == spoken


def test_a_word_outside_the_dictionary_is_built_from_its_parts_or_letters():
    assert " ".join(pronounce("spotfinch's")[0]) == "S P AA T F IH N CH IH Z"
    assert " ".join(pronounce("zabe")[0]) == "Z EY B"
    assert ("EY", "EH", "L", "EH", "S", "EH", "F") in pronounce("ALSF")


def test_a_prompt_is_the_same_however_it_was_typed():
    plain = Prompt.of("Dr. Lee's well-known dog, sat.")
    assert Prompt.of("“Dr. Lee’s\u00a0well‑known\r\ndog , sat…” ") == plain
    assert plain.words == ("Dr", "Lee's", "well", "known", "dog", "sat")
    assert plain.ends_phrase == (False, False, False, False, True, True)


@given(st.text() | st.text("0123456789$.,:'stndh a"))
def test_any_text_gives_only_phones_that_the_model_has(text):
    for ways in Prompt.of(text).sounds:
        assert all(way and set(way) <= set(PHONES) for way in ways)
