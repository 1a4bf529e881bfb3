import pytest

from speechmart.problems import InputError
from speechmart.text import decode_text

WESTERN = "José Søren Zoë Peña Größe naïve µV 20°C £5 €5 doesn’t “hi” – Hélène ±3 Šimon ÅÄÖ Núñez"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_one_western_word_is_never_taken_for_another_script(encoding):
    for word in [*WESTERN.split(), "", "\x15100_900\x15"]:
        for text in (word, f"id,name\n1,{word}\n2,Bo\n"):
            assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id;group\n1;БАС\n2;контроль\n", "cp1251"),
        ("Мальчик берёт печенье.", "cp1251"),
        ("Το αγόρι παίρνει ένα μπισκότο.", "cp1253"),
        ("男の子がクッキーを取る", "cp932"),
    ],
)
def test_other_scripts(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_bytes_that_their_own_mark_belies_are_refused():
    with pytest.raises(InputError, match="save it as UTF-8"):
        decode_text("abc".encode("utf-16")[:-1])
