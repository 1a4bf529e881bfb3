"""Transcripts for tests: the same turns written in each format, and their features."""

import json

from speechmart.features.language import measure
from speechmart.features.language.fetch import fetch
from speechmart.features.language.resources import RESOURCES
from speechmart.readers.transcripts import READER

TURNS = [
    ("INV", "tell me what you see ."),
    ("PAR", "um the boy is taking a cookie while his mother washes the dishes ."),
    ("PAR", "he doesn't see that the stool is falling ."),
    ("INV", "anything else ?"),
    ("PAR", "well , I think the uh girl wants one because she is reaching up !"),
    ("PAR", "is the water running over ?"),
]


def read(name, content, span=None, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return READER.select(READER.decode(name, data, options), span, options).signal


def by_name(values):
    """Each feature's value, or the reason why it has none."""
    return {f.name: values.reasons.get(n, values.values[n]) for n, f in enumerate(measure.CATALOG)}


def features(text, name="a.txt", **attached):
    return by_name(measure.measure(read(name, text), attached))


def require_resources():
    assert fetch(RESOURCES) == {}


def textgrid(**tiers):
    """Each tier is a list of labels, one a second."""
    end = max(map(len, tiers.values()))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, end, "<exists>"]
    lines.append(len(tiers))
    for name, labels in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, end, len(labels)]
        for start, label in enumerate(labels):
            lines += [start, start + 1, f'"{label}"']
    return "\n".join(map(str, lines)) + "\n"


def six_formats(turns=TURNS):
    """Each with its own habits. Cues hold four words, so they cut across sentences."""
    typed = []
    for who, text in turns:
        for mark in ",.?!":
            text = text.replace(f" {mark}", mark)
        typed.append((who, text[0].upper() + text[1:]))
    cues = [
        (who, " ".join(text.split()[start : start + 4]))
        for who, text in typed
        for start in range(0, len(text.split()), 4)
    ]
    role = {"PAR": "Participant", "INV": "Examiner"}
    chat = "".join(f"*{who}:\t{text}\n%com:\ta remark\n" for who, text in turns)
    segments = [
        {"start": n, "end": n + 1, "text": f" {text}", "speaker": who}
        for n, (who, text) in enumerate(cues)
    ]
    return {
        "a.txt": "".join(f"{role[who]}: {text} [laughs]\n" for who, text in typed),
        "a.cha": "@Begin\n@Participants:\tPAR Participant, INV Investigator\n"
        + chat.replace("\tum ", "\t&-um &=laughs ").replace(" uh ", " &-uh (.) &+gi ")
        + "@End\n",
        "a.TextGrid": textgrid(
            **{role[tier]: [text * (who == tier) for who, text in cues] for tier in role}
        ),
        "a.srt": "".join(
            f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{who}: <i>{text}</i>\n\n"
            for n, (who, text) in enumerate(cues)
        ),
        "a.vtt": "WEBVTT\n\n"
        + "".join(
            f"cue-{n}\n00:{n:02}.000 --> 00:{n + 1:02}.000 align:start\n<v {role[who]}>{text}</v>\n"
            "\nNOTE checked twice\n\n"
            for n, (who, text) in enumerate(cues)
        ),
        "a.json": json.dumps({"language": "en", "segments": segments}),
    }


def elan(*tiers):
    """Each tier is its attributes and a list of labels, one a second."""
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="ts{n}" TIME_VALUE="{n}000"/>' for n in range(20))
    body = ""
    for number, (attributes, labels) in enumerate(tiers):
        body += f'<TIER LINGUISTIC_TYPE_REF="lt" {attributes}>\n'
        for n, label in enumerate(labels):
            body += (
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{number}{n}" '
                f'TIME_SLOT_REF1="ts{n}" TIME_SLOT_REF2="ts{n + 1}"><ANNOTATION_VALUE>{label}'
                "</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>\n"
            )
        body += "</TIER>\n"
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT VERSION="3.0">\n'
        f'<HEADER TIME_UNITS="milliseconds"/>\n<TIME_ORDER>{slots}</TIME_ORDER>\n{body}'
        "</ANNOTATION_DOCUMENT>\n"
    )


DIALOGUE = ["Tell me more.", "The boy falls.", "What else?", "She washes dishes."]


def dialogue(turn, examiner="Examiner", participant="Participant", head=""):
    """Four turns of three seconds each, laid out by a format string."""
    return head + "".join(
        turn.format(who=(examiner, participant)[n % 2], text=text, n=n + 1, a=3 * n, b=3 * n + 3)
        for n, text in enumerate(DIALOGUE)
    )


SALT = """$ Child, Examiner
+ Language: English
+ Context: Nar
- 0:00
E Tell me about it.
C (Um the the) the baby/s are run/ing {points}.
; :03
C He chase/ed *a dog/z X ball[EW:toy] and wash/3s <it>
and (f*) goed|go home>
= a comment
that runs on
E <Okay>.
C It/'s fall/*ing :02 and she cry/ed.
"""
