"""What studies usually call their tasks, cohorts and scores."""

import re

from speechmart.settings.tasks import Task

_VOWELS = {"a": "a+h*", "i": "i+|ee+", "u": "u+|oo+", "e": "eh?", "o": "oh?"}
_KINDS = {
    "phonation": r"vowel.*|phonation.*|sustain.*|mpt",
    "ddk": r"ddk.*|diadocho.*|[as]mr|(?:[ptk](?:a|uh))+",
    "connected": r"picture.*|cookie.*|story.*|monolog.*|spont.*|free.*|narrat.*|convers.*",
    "sentence": r"sent.*|phrases?|read.*|passage|bamboo|rainbow|caterpillar|grandfather|sit",
}

COHORT = r"als|pd|pwp|ms|ad|mci|hc|ctr?l|controls?|healthy|patients?|parkinson.*|dysarthri.*"
DEVICE = r"i?phone\w*|android|tablet|ipad|laptop|headset|\w*mic\d*"
SESSION = (
    r"(ses|sess|session|visit|v|week|wk|month|timepoint)[-_ ]?\d+|baseline|follow.?up\d*|pre|post"
)
TAKE_PREFIX = r"(take|rep|repeat|run|trial|try|attempt)[-_ ]?"

SCORE = r"alsfrs|updrs|intelligib|speakingrate|score|severity|moca|mmse|hoehn|vhi"
RATES = {
    "intelligibility_pct": "intelligibility",
    "speaking_rate_wpm": "speakingrate",
    "intelligible_rate_wpm": "intelligible(speaking)?rate",
}


def guess_task(name: str) -> Task:
    words = re.findall(r"[a-z]+", name.lower())
    vowels = [v for v, spelt in _VOWELS.items() if any(re.fullmatch(spelt, w) for w in words)]
    for kind, spelt in _KINDS.items():
        if any(re.fullmatch(spelt, word) for word in words):
            vowel = vowels[0] if vowels and kind == "phonation" else None
            return Task.model_validate({"kind": kind, "vowel": vowel})
    return Task(kind="phonation", vowel=vowels[0]) if vowels and name.isalpha() else Task()
