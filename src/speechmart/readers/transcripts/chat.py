"""TalkBank's CHAT format: the participant's main lines, without codes."""

import re

from speechmart.problems import InputError
from speechmart.readers.base import Options
from speechmart.readers.transcripts.speakers import (
    choose_speaker,
    fold,
    is_examiner,
    is_participant,
)
from speechmart.readers.transcripts.transcript import Document, Passage, check_length
from speechmart.readers.transcripts.words import is_filler

MAX_REPEATED_WORDS = 500
_MAIN_LINE = re.compile(r"\*([^\s:]+) ?:(.*)")
_BULLET = re.compile(r"[\x15•][^\x15•]*?(?<!\d)(\d{1,10})_(\d{1,10})-?[\x15•]")
_ITEM = re.compile(r"\[[^\[\]]*\]|\+<|[<>]|[^\s<>\[\]]+")
_RETRACING = ("[/]", "[//]", "[///]", "[/-]", "[/?]")
# In `word [: x@n]` nobody knows which word was meant, so the one that was said stands.
_UNKNOWN_TARGET = re.compile(r"(?:x{1,3}|yyy|\?*)(?:@(?!l)\S*)?")
_TARGET_ROLES = ("target_child", "target_adult", "participant", "subject", "patient")
# Stutters between ↫, numbered overlaps, and the marks of conversation analysis that are letters.
_SOUND_MARKS = re.compile(r"↫[^↫]*↫|[⌈⌉⌊⌋]\d?|[ˈˌːἩΫʔʕ]")


def read_chat(text: str, options: Options) -> Document:
    lines = re.sub(r"\n[ \t]+(?![*%@]\S+:)", " ", "\n".join(text.splitlines())).split("\n")
    headers: dict[str, str] = {}
    main_lines: list[tuple[str, str]] = []
    for line in map(str.strip, lines):
        if match := _MAIN_LINE.match(line):
            main_lines.append((fold(match[1]), match[2]))
        elif line.startswith("@"):
            name, _, value = line.partition(":")
            headers[name.lower()] = value
        elif line and not line.startswith("%") and main_lines:
            raise InputError(
                f"a line after utterance {len(main_lines)} starts with none of *, % and @; "
                "indent it if it continues the line above",
                "bad_chat",
            )
    if not main_lines and "@begin" not in headers:
        raise InputError("not CHAT: it has no @Begin and no line such as *PAR:", "bad_chat")
    check_length(line for _, line in main_lines)
    roles = _roles(headers.get("@participants", ""), [code for code, _ in main_lines])
    participant = choose_speaker(roles, options.get("speaker")) if roles else None
    keep_retracings = options.get("retracings") != "drop"
    return Document(
        [_passage(line, keep_retracings) for code, line in main_lines if code == participant],
        next(iter(re.findall(r"[\w-]+", headers.get("@languages", ""))), None),
        has_utterance_lines=True,
    )


def _roles(header: str, codes: list[str]) -> dict[str, str]:
    """A declared role decides, and failing that the usual codes, such as PAR and INV."""
    entries = [entry.casefold().split() for entry in header.split(",") if entry.strip()]
    roles = {code: code for code in codes} | {fold(entry[0]): entry[-1] for entry in entries}
    if any(role in _TARGET_ROLES for role in roles.values()):
        return {code: "participant" if roles[code] in _TARGET_ROLES else "" for code in roles}
    return {
        code: "examiner" if is_examiner(role) else code if is_participant(code) else role
        for code, role in roles.items()
    }


def _passage(line: str, keep_retracings: bool) -> Passage:
    times = [int(time) / 1000 for bullet in _BULLET.findall(line) for time in bullet]
    language = re.search(r"\[- *(\w+)\]", line)
    line = re.sub(r"\x15[^\x15]*\x15", " ", _BULLET.sub(" ", line))
    words = [] if "[+ exc]" in line else _apply_codes(line, keep_retracings)
    return Passage(
        " ".join(map(_plain_word, words)),
        (min(times), max(times)) if times else None,
        language=language[1] if language else None,
    )


def _apply_codes(line: str, keep_retracings: bool) -> list[str]:
    """A code in square brackets acts on the word, or the <group of words>, before it."""
    words: list[str] = []
    open_groups: list[int] = []
    scope = 0
    for item in _ITEM.findall(line):
        if item == "<":
            open_groups.append(len(words))
        elif item == ">":
            scope = open_groups.pop() if open_groups else scope
        elif not item.startswith("["):
            scope = len(words)
            words.append(item)
        elif item.startswith("[: "):
            if not _UNKNOWN_TARGET.fullmatch(item[3:-1].strip()):
                words[scope:] = item[3:-1].split()
        elif item == "[e]":
            del words[scope:]
        elif item in _RETRACING and not keep_retracings:
            words[scope:] = [word for word in words[scope:] if is_filler(_plain_word(word))]
        elif keep_retracings and (repeats := re.fullmatch(r"\[x (\d\d?)\]", item)):
            words += words[scope:] * (int(repeats[1]) - 1)
            if len(words) > MAX_REPEATED_WORDS:
                raise InputError(
                    f"[x N] makes a line of over {MAX_REPEATED_WORDS} words", "too_long"
                )
    return words


def _plain_word(item: str) -> str:
    if item.startswith("+"):  # a linker, or a terminator such as +...
        return item[-1] if item[-1] in ".?!" else ""
    if item in ("‡", "„", ";"):
        return ","
    item = _SOUND_MARKS.sub("", re.sub(r"\([\d:.]+\)", "", item)).lstrip('“"‹〔')
    closing = item[-1] if item.endswith((".", "?", "!", ",")) else ""
    word = re.split(r"[@$]", item.replace("’", "'"))[0]
    word = re.sub(r"[^\w\u0300-\u036f'+~-]", "", word)
    if item.startswith(("&", "0")):  # events, fragments, omitted words; &-um, and the older &um
        is_pause = not item.startswith(("&=", "&+", "&*", "&{", "&}")) and is_filler(
            word.lstrip("-")
        )
        word = word.lstrip("-") if is_pause else ""
    return re.sub(r"[+_~]", " ", word) + closing
