"""From an English prompt as people type it to the phones that may be said, in ARPAbet."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice, product

from speechmart.features.aligned.model import model_folder

Phones = tuple[str, ...]

MOST_VARIANTS = 4
SPOKEN = {"&": "and", "%": "percent", "+": "plus", "dr": "doctor", "st": "saint"}
CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_WORD = re.compile(
    r"[$£€]?\d+(?:[.,:]\d+)*(?:(?:st|nd|rd|th|'?s)\b)?|[^\W\d_]+(?:'[^\W\d_]+)*|[&%+]", re.I
)
_PHRASE_END = re.compile(r"[.,;:!?…—–()\n]|\s-+\s|--")
_TITLES = ("mr", "mrs", "ms", "dr", "st")  # their full stop ends no phrase

# Spellings and their usual sounds, for words that the dictionary lacks. The first match wins.
_SPELLINGS = """
    tion=SH+AH+N sion=ZH+AH+N ture=CH+ER ough=AO augh=AO eigh=EY igh=AY tch=CH dge=JH sch=S+K
    ch=CH sh=SH th=TH ph=F wh=W ck=K ng=NG qu=K+W ^kn=N ^wr=R ^ps=S gh=G
    ee=IY ea=IY ie=IY ei=EY oo=UW ou=AW ow=OW oa=OW oi=OY oy=OY ai=EY ay=EY ey=IY au=AO aw=AO
    ew=UW ue=UW ah=AA uh=AH oh=OW ar(?![aeiouyr])=AA+R or=AO+R [eiu]r(?![aeiouy])=ER
    (?<=[^aeiou])le$=AH+L a(?=[^aeiou]e$)=EY i(?=[^aeiou]e$)=AY o(?=[^aeiou]e$)=OW
    u(?=[^aeiou]e$)=UW (?<=..[^aeiou])e$= a$=AH [eiy]$=IY o$=OW u$=UW c(?=[eiy])=S g(?=[ey])=JH
    y(?=[aeiou])=Y a=AE e=EH [iy]=IH o=AA u=AH c+=K h=HH j=JH q=K x=K+S
"""


@dataclass(frozen=True)
class Prompt:
    """The words of a text that can be said in English."""

    words: tuple[str, ...]  # as they are written
    sounds: tuple[tuple[Phones, ...], ...]  # the ways to say each
    ends_phrase: tuple[bool, ...]

    @classmethod
    def of(cls, text: str) -> "Prompt":
        kept = [(word, ends) for word, ends in split_prompt(text) if pronounce(word)]
        words = tuple(word for word, _ in kept)
        return cls(words, tuple(map(pronounce, words)), tuple(ends for _, ends in kept))


def split_prompt(text: str) -> list[tuple[str, bool]]:
    """Each word as it is written, and whether punctuation ends a phrase after it.

    >>> split_prompt("Well, it’s 9 o'clock.")
    [('Well', True), ("it's", False), ('9', False), ("o'clock", True)]
    """
    text = re.sub("[’‘ʼ`´]", "'", text.replace("\N{SOFT HYPHEN}", ""))
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"(?<!\n)\r?\n(?!\r?\n)", " ", text)  # a wrapped line ends no phrase
    found = list(_WORD.finditer(text))
    gaps = _WORD.split(text)[1:]
    return [
        (word[0], bool(_PHRASE_END.search(gap)) and word[0].lower() not in _TITLES)
        for word, gap in zip(found, gaps, strict=True)
    ]


def readings(word: str) -> list[list[str]]:
    """The ways to read one written word aloud, as plain lower-case words; the usual one first.

    >>> readings("1990")[0]
    ['nineteen', 'ninety']
    """
    word = unicodedata.normalize("NFKD", word.casefold())
    word = "".join(letter for letter in word if not unicodedata.combining(letter))
    ways = _read_number(word) if re.search(r"\d", word) else [SPOKEN.get(word, word)]
    return [re.findall(r"[^\s,-]+", way) for way in dict.fromkeys(ways)]


def _read_number(word: str) -> list[str]:
    from num2words import num2words

    if unit := CURRENCIES.get(word[0]):
        whole, _, cents = word[1:].partition(".")
        unit += "" if whole == "1" else "s"
        rest = _read_number(cents)[0] if cents.strip("0") else ""
        return [f"{way} {unit} {rest}" for way in _read_number(whole)]
    digits = re.sub(r",(?=\d{3})", "", word).rstrip("'stndrh")
    if ":" in digits or "," in digits:
        parts = [part for part in re.split("[:,]", digits) if part != "00"] or ["0"]
        return [" ".join(_read_number(part)[0] for part in parts)]
    if "." in digits:
        whole, *decimals = digits.split(".")
        spelt = [" ".join(num2words(int(digit)) for digit in part) for part in decimals]
        return [" point ".join([_read_number(whole)[0], *spelt])]
    one_by_one = " ".join(num2words(int(digit)) for digit in digits)
    if len(digits) > 12 or digits.startswith("0"):
        return [one_by_one, one_by_one.replace("zero", "oh")]
    number = int(digits)
    if word.endswith(("st", "nd", "rd", "th")):
        return [num2words(number, to="ordinal")]
    ways = [num2words(number).replace(" and ", " "), num2words(number), one_by_one]
    if len(word.rstrip("'s")) == 4 and 1100 <= number < 2100:
        ways.insert(0, num2words(number, to="year"))
    return [f"{ways[0]}'s"] if word.endswith("s") else ways


@cache
def _dictionary() -> dict[str, str]:
    lines = (model_folder() / "cmudict-en-us.dict").read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)


def _look_up(word: str) -> list[Phones]:
    entries = (word, f"{word}(2)", f"{word}(3)", f"{word}(4)")
    return [tuple(_dictionary()[entry].split()) for entry in entries if entry in _dictionary()]


@lru_cache(maxsize=10_000)
def pronounce(word: str) -> tuple[Phones, ...]:
    """The ways to say one written word; none if it is in another alphabet.

    >>> pronounce("42")[0]
    ('F', 'AO', 'R', 'T', 'IY', 'T', 'UW')
    """
    ways = readings(word)
    each = max(MOST_VARIANTS // len(ways), 1)
    variants = [
        sum(parts, ())
        for way in ways
        for parts in islice(product(*(_look_up(w) or [_guess(w)] for w in way)), each)
    ]
    if word.isupper() and word.isalpha() and len(word) < 6 and not _look_up(word.lower()):
        variants.append(_spell_out(word.lower()))
    return tuple(filter(None, dict.fromkeys(variants)))


def _spell_out(word: str) -> Phones:
    return tuple(phone for letter in word for way in _look_up(letter)[-1:] for phone in way)


def _guess(word: str) -> Phones:
    """A known word with an ending, or two known words, or else the usual sounds of the letters."""
    if stem := re.fullmatch(r"(.{3,}?)(?:'s|s)", word):
        phones = (_look_up(stem[1]) or [_guess(stem[1])])[0]
        if phones and phones[-1] in ("S", "Z", "SH", "ZH", "CH", "JH"):
            return (*phones, "IH", "Z")
        return phones and (*phones, "S" if phones[-1] in ("P", "T", "K", "F", "TH") else "Z")
    for cut in range(len(word) - 2, 3, -1):
        if head := _look_up(word[:cut]):
            tail = _look_up(word[cut:]) if len(word) - cut > 3 else []
            return head[0] + (tail[0] if tail else _sound_out(word, cut))
    return _sound_out(word) if re.search("[aeiouy]", word) else _spell_out(word)


def _sound_out(word: str, position: int = 0) -> Phones:
    rules = [rule.rpartition("=") for rule in _SPELLINGS.split()]
    rules += [(f"{letter}+", "=", letter.upper()) for letter in "bdfgklmnprstvwz"]
    phones: list[str] = []
    while position < len(word):
        for spelling, _, sounds in rules:
            if match := re.compile(spelling).match(word, position):
                phones += filter(None, sounds.split("+"))
                position = match.end()
                break
        else:
            position += 1
    return tuple(phones)
