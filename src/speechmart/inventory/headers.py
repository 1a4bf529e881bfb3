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
    "age": r"age(years|yrs)?",
    "sex": r"sex|gender",
    "path": r"(audio|wav)?(path|file|filename|filepath)",
    "reason": r"(exclusion)?reason",
}


def plain(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.lower())


def guess_column(header: str) -> str | None:
    return next(
        (ours for ours, spelt in HEADERS.items() if re.fullmatch(spelt, plain(header))), None
    )
