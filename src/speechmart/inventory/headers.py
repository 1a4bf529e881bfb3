"""What studies usually call their columns."""

import re

# Headers, in lower case with letters and digits alone.
HEADERS = {
    "participant": r"id|code|pid|(participant|subj(ect)?|speaker|patient|record)(id|code|no)?",
    "session": r"(session|visit)(id|no|number|label)?|timepoint|redcapeventname",
    "date": r"(session|visit|recording|assessment|test|exam)?date|dateof(visit|assessment)",
    "day": r"(study|visit)?days?|testtime",
    "task": r"task",
    "item": r"item",
    "take": r"take|repetition|trial|recording",
    "cohort": r"cohort|group|diagnosis.*|status|arm",
    "device": r"device",
    "age": r"(participant|patient|subject|speaker)?age(at)?(visit|session|recording|test|baseline)?"
    r"(in)?(years|yrs?|y)?",
    "sex": r"(participant|patient|biological)?(sex|gender)((assigned)?atbirth|mf|fm)?",
    "path": r"(audio|wav)?(path|file|filename|filepath)",
    "reason": r"(exclusion)?reason",
}
_PERSONAL = (
    r"age(at|of|group|months|days).*|.*(onset|diagnosis|enroll?ment)age|(is)?(fe)?male|(sex|gender).*"
    r"|(body)?(height|weight)(cm|m|in|kg|lbs?)?|bmi|race|ethnicity|handedness|smok(er|ing).*"
    r"|(yearsof)?educ(ation)?(years|yrs|level)?|(birth(year|date)|(year|date)ofbirth|dob|yob)"
    r"|(disease|symptom|illness)duration.*|(years|months|days|time)(since|from)(als|pd|symptom)?"
    r"(onset|diagnosis|baseline|enroll?ment).*|(site|cent(re|er)|clinic|hospital)(id|code|no)?"
    r"|week|month|year|index|row(id|no|number)?|unnamed\d+|mrn|class|label"
)
_LIFE_EVENTS = (
    r"birth|\bdob\b|\bborn|onset|diagnos|\bdx\b|symptom|death|died|withdr|discharg|admi[st]s|"
    r"admitted|surgery|\bnext\b|\bdue\b|expir|\bstart|\bstop|\bexport"
)


def plain(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.lower())


def guess_column(header: str) -> str | None:
    return next(
        (ours for ours, spelt in HEADERS.items() if re.fullmatch(spelt, plain(header))), None
    )


def describes_person(header: str) -> bool:
    """Whether a column says who spoke or when, so that it is no measure of speech."""
    return bool(guess_column(header) or re.fullmatch(_PERSONAL, plain(header)))


def is_life_event(name: str) -> bool:
    """Whether a date with this name or label is something other than the day of an assessment."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
    return bool(re.search(_LIFE_EVENTS, words))
