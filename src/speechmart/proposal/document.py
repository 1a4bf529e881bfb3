"""The text of a proposed study.toml."""

import json
import re
import textwrap

from speechmart.keys import DEFAULTS, natural_order, spellings
from speechmart.proposal.study import Proposal
from speechmart.proposal.words import guess_task

_NOTES = {
    "recordings": "Placeholders: participant, session, date, day, task, item, take, cohort, "
    "device.\nRepeatability compares sessions: if takes are your retests, make {take} {session}.",
    "transcripts": "Transcripts join the recordings that have the same keys.",
    "articulography": "To use these, say which channel is on which articulator, and remove the #.",
    "phrases": "Times that cut long recordings. For TextGrids, name the tier and remove the #.",
    "participants": "`columns` maps our names to the sheet's. Any other column stays private.",
    "redcap": "A REDCap project. Identifiers and free text stay private.",
    "sessions": "When each session was.",
    "assessments": "Scores, matched to sessions by label, or else to the nearest by date or day.",
    "exclusions": "Recordings to leave out.",
    "feature_tables": "Features computed elsewhere, one row a recording. List any numeric column\n"
    'that is not a feature, as in ignore = ["weight"].',
}
_MANIFEST_NOTE = "A sheet with a row for each file. Correct a key there, and add each new file."
_ENDING = """\
[features]
# sets = ["egemaps", "praat"]  # by default, every set that applies

[repeatability]
# window_days = 14  # for sessions with dates or days: the retests, from each first session
# max_sessions = 7  # for sessions with neither

# [[models]]
# name = "severity"
# target = "cohort"  # an assessment, or a column of participants
"""


def study_text(proposal: Proposal) -> str:
    parts = [f"name = {_toml(proposal.folder.name)}\n"]
    if proposal.doubts:
        parts.append("".join(_comment(textwrap.fill(f"Unsure: {d}", 98)) for d in proposal.doubts))
    order, noted = list(_NOTES), set()
    for section, keys, is_used in sorted(proposal.blocks, key=lambda b: order.index(b.section)):
        text = f"[[{section}]]\n" + "".join(f"{k} = {_toml(v)}\n" for k, v in keys.items())
        note = _MANIFEST_NOTE if "manifest" in keys else _NOTES[section]
        parts.append(
            _comment(note) * (section not in noted) + (text if is_used else _comment(text))
        )
        noted.add(section)
    return "\n".join([*parts, _tasks(proposal), _ENDING])


def _tasks(proposal: Proposal) -> str:
    lines = [
        _comment('Kinds: "phonation", "sentence", "ddk" or "connected"; {} for none.'),
        "[tasks]\n",
    ]
    for name in sorted(spellings(proposal.tasks or [DEFAULTS["task"]]).values(), key=natural_order):
        task = guess_task(name)
        if proposal.has_prompts and not task.kind:
            task = guess_task("sentence")
        # Listed even with no kind, since declared tasks settle how names split.
        keys = task.model_dump(exclude_defaults=True)
        lines.append(f"{_key(name)} = {_toml(task.kind if len(keys) == 1 else keys)}\n")
    return "".join(lines)


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in text.splitlines())


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: object) -> str:
    if isinstance(value, dict) and value:
        return "{ " + ", ".join(f"{_key(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
