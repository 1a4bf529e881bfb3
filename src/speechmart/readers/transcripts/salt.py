"""SALT, the format of the Systematic Analysis of Language Transcripts."""

import re

from speechmart.problems import InputError
from speechmart.readers.base import Options
from speechmart.readers.transcripts.speakers import choose_speaker, fold, is_examiner
from speechmart.readers.transcripts.transcript import Document, Passage, check_length
from speechmart.readers.transcripts.words import is_filler, words_of

_NOT_UTTERANCES = ("+", "-", ":", ";", "=")  # headers, times, pauses and comments
_NOT_WORDS = re.compile(
    r"""\{[^{}]*+\} | \(\([^()]*+\)\)               # {a comment}, ((an aside))
    | (?<![\w/])[*%][\w/']++ | (?<!\w)\w++\*(?!\w)  # *omitted, %sound, broken-o*
    | \bX{1,3}\b | (?<!\d)\d*+:\d++                 # unintelligible, a pause's length
    """,
    re.VERBOSE,
)
_NOT_SAID = re.compile(r"\[[^\[\]]*+\]|\|[\w/']++|/\*[\w']++")  # word[code], went|go, go/*3s


def read_salt(text: str, options: Options) -> Document:
    check_length([text])
    first, *lines = filter(None, map(str.strip, text.split("\n")))
    speakers = [name for name in map(fold, first[1:].split(",")) if name]
    if not first.startswith("$") or not speakers:
        raise InputError("not SALT: it must begin with a line like $ Child, Examiner", "bad_salt")
    codes = {name[0]: name for name in reversed(speakers)}
    entries: list[tuple[str | None, list[str]]] = [(None, [])]
    for line in lines:
        starts = re.match(r"(\w):?\s", line)
        is_open = entries[-1][0] and not entries[-1][1][-1].endswith(tuple('.?!~^>}]"'))
        if line.startswith(_NOT_UTTERANCES):
            entries.append((None, []))
        elif starts and starts[1].casefold() in codes:
            entries.append((codes[starts[1].casefold()], [line[starts.end() :]]))
        elif starts and entries[-1][0] and not is_open:
            message = "an utterance starts with a letter that is no speaker's in the $ line"
            raise InputError(message, "bad_salt")
        else:
            entries[-1][1].append(line)
    # SALT lists the speaker who is studied first.
    wanted = options.get("speaker") or next((s for s in speakers if not is_examiner(s)), None)
    wanted = wanted and codes.get(fold(wanted), wanted)
    participant = choose_speaker({name: name for name in speakers}, wanted)
    keep_mazes = options.get("retracings") != "drop"
    language = re.search(r"^\+ *+Language: *+(\w+)", text, re.MULTILINE | re.IGNORECASE)
    return Document(
        [Passage(_spoken(" ".join(own), keep_mazes)) for who, own in entries if who == participant],
        language[1] if language else None,
        has_utterance_lines=True,
    )


def _spoken(utterance: str, keep_mazes: bool) -> str:
    """A maze, in round brackets, holds fillers and repeated or revised words."""
    text = _NOT_WORDS.sub(" ", _NOT_SAID.sub("", utterance))
    if not keep_mazes:
        text = re.sub(r"\([^()]*+\)", lambda m: " ".join(filter(is_filler, words_of(m[0]))), text)
    text = re.sub(r"(?<![\w'])[\w']++(?:/[\w']++)++", lambda word: _inflect(word[0]), text)
    return re.sub(r"[()<>_~^]", " ", text)


def _inflect(marked: str) -> str:
    """Spells a root and its endings, such as baby/s or run/ing, by the regular rules of English."""
    word, *endings = marked.split("/")
    for ending in endings:
        if ending == "z":
            word += "'" if word.endswith("s") else "'s"
        elif ending in ("s", "3s"):
            word = re.sub(r"(?<=[^aeiou])y$", "ie", word)
            word += "es" if re.search(r"(?:[sxz]|[cs]h|^[gd]o)$", word) else "s"
        elif ending in ("ing", "ed", "en"):
            if re.fullmatch(r"(?i)(?:qu|[^aeiou])*+[aeiou][^aeiouwxy]", word):
                word += word[-1]
            elif ending == "ing":
                word = re.sub(r"(?<=\w[^eoy])e$", "", re.sub(r"ie$", "y", word))
            else:
                word = re.sub(r"(?<=[^aeiou])y$", "i", word).removesuffix("e")
            word += ending
        else:  # a contraction; h's and d's stand for has and does
            word += re.sub(r"^[hd](?=')", "", ending)
    return word
