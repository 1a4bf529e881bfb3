"""One transcript's features, with NULL and a reason for each that cannot be had."""

import json
import logging
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from speechmart.features.base import Values
from speechmart.features.language import lexical, lexicons, pragmatic, semantic, syntactic
from speechmart.features.language.family import Named
from speechmart.features.language.identify import other_language
from speechmart.features.language.norms import read_norms, unpack_norms
from speechmart.features.language.resources import RESOURCES
from speechmart.features.language.speech import Speech, parse
from speechmart.problems import Problem
from speechmart.readers.transcripts import Transcript

if TYPE_CHECKING:
    from speechmart.settings.study import Study

LIBRARIES = ("spacy", "vaderSentiment", "wordfreq")
FAMILIES = [
    family
    for module in (lexical, lexicons, semantic, syntactic, pragmatic)
    for family in module.FAMILIES
]
CATALOG = [feature for family in FAMILIES for feature in family.features]


def attachments(study: "Study") -> dict[str, bytes]:
    """The norms, and which resources could not be had: values are stale once one arrives."""
    from speechmart.features.language.fetch import fetch

    attached = {}
    if study.language.norms:
        attached["norms"] = read_norms(study.folder, study.language.norms)
    failures = fetch(RESOURCES)
    for name, failure in failures.items():
        report_failure(RESOURCES[name].title, failure)
    return attached | {"missing": json.dumps(sorted(failures)).encode()}


def report_failure(title: str, failure: str) -> None:
    """The cause differs from try to try, so it goes to the log and not into the content key."""
    logging.getLogger(__name__).warning("%s could not be fetched (%s).", title, failure)


def no_values(problem: Problem, reason: str) -> Values:
    values = Values.from_named(CATALOG, {feature.name: reason for feature in CATALOG})
    values.problems.append(problem)
    return values


def measure(
    transcript: Transcript, attached: Mapping[str, bytes], is_automatic: bool = False
) -> Values:
    if language := transcript.other_language or other_language(transcript.utterances):
        evidence = (
            "is marked as" if transcript.other_language and not is_automatic else "seems to be in"
        )
        named = "another language" if language == "other" else f"language `{language}`"
        message = f"The speech {evidence} {named}, and the language features are for English only."
        return no_values(Problem("warning", "not_english", message), "not English")
    if not transcript.utterances:
        message = "The transcript has no words of the participant's."
        return no_values(Problem("warning", "empty_transcript", message), "no words")

    lacking, problems = _missing_resources(attached)
    if not transcript.is_punctuated:
        lacking["sentences"] = "no sentence punctuation"
        message = "Full stops are missing, so the features that need sentences are NULL. Add them."
        problems.append(Problem("warning", "unpunctuated_transcript", message))
    if "norms" not in attached:
        lacking["norms"] = "no word norms; set `norms` under [language]"
    if is_automatic:
        lacking["verbatim"] = "automatic transcription drops and changes fillers"

    utterances = parse(transcript, with_tagger="tagger" not in lacking)
    speech = Speech(transcript, utterances, unpack_norms(attached.get("norms", b"{}")))
    named_values: Named = {}
    for family in FAMILIES:
        if reason := next((lacking[need] for need in family.needs if need in lacking), None):
            named_values |= {feature.name: reason for feature in family.features}
        else:
            named_values |= family.compute(speech)
    values = Values.from_named(CATALOG, named_values)
    values.problems = problems
    values.facts = {
        **{f"{lexicon}_coverage": share for lexicon, share in speech.coverage.items()},
        **{
            f"{name}_version": each.version
            for name, each in RESOURCES.items()
            if name not in lacking
        },
        **_library_versions(),
    }
    return values


@cache
def _library_versions() -> dict[str, str]:
    return {f"{name.lower()}_version": version(name) for name in LIBRARIES}


def _missing_resources(attached: Mapping[str, bytes]) -> tuple[dict[str, str], list[Problem]]:
    """The reason for each one's NULLs, and the problems. A remote worker fetches its own copies."""
    missing = json.loads(attached.get("missing", b"[]"))
    absent = {
        n: each for n, each in RESOURCES.items() if n not in missing and not each.is_present()
    }
    if absent:
        from speechmart.features.language.fetch import fetch

        # NULLs would be stored under a key that says the resource was there, so this stops the run.
        for name, failure in fetch(absent).items():
            resource = RESOURCES[name]
            raise OSError(
                f"A worker lacks {resource.title} ({failure}). There, {resource.how_to_get}."
            )
    reasons = {name: f"{RESOURCES[name].title} is missing" for name in missing}
    advice = "so the features that need it are NULL. Run again with a network, or"
    return reasons, [
        Problem("warning", "resource_missing", f"{reason}, {advice} {RESOURCES[name].how_to_get}.")
        for name, reason in reasons.items()
    ]
