"""What studies usually call their people, visits, tasks, cohorts and scores."""

import re
from functools import lru_cache

from speechmart.settings.tasks import Task

_VOWELS = {"a": "a+h*", "i": "i+|ee+", "u": "u+|oo+", "e": "eh?", "o": "oh?"}
_KINDS = {
    "phonation": r"vowel.*|vo[ck]al(?:es|e)?|phonation.*|sustain.*|prolonged|mpt",
    "ddk": r"ddk.*|diadocho.*|[as]mr|(?:[ptk](?:a|uh|ah))+|buttercup",
    "connected": r"picture.*|cookie.*|story.*|monolog.*|spont.*|free(?:speech)?|narrat.*|convers.*"
    r"|interview|dialog.*|retell.*|cinderella|descri(?:be|ption)",
    "sentence": r"sent(?:ences?|s)?|phrases?|read(?:ing|text)?|passage|bamboo|rainbow|caterpillar"
    r"|grandfather|sit|capev|northwind",
}
_OTHER_TASKS = r"cough.*|breath.*|count.*|glides?|words?|digits?|fluency|naming|sing.*|loudness"

PERSON = (
    r"p|pt|pp|pat|patient|par|participant|s|su|sub|subj|subject|sp|spk|speaker|talker|actor|id"
    r"|pid|case|user|vp"
)
COHORT = (
    r"als|pd|pwpd?|ms|ad|hd|mci|hc|ctr?l|con|controls?|healthy|normal|patients?|cases?|parkinson.*"
    r"|dysarthri.*|dysphoni.*|patholog.*|dementia|aphasi.*|stroke|disorder.*|placebo|treat.*"
)
SITE = r"(?:site|cent(?:re|er)|clinic|hospital)[-_ ]?\w*"
SEX = r"[fm]|(?:fe)?males?|(?:wo)?m[ae]n"
SPLIT = r"train(?:ing)?|test(?:ing)?|dev|val(?:id(?:ation)?)?|(?:batch|part|set|disk)[-_ ]?\w{0,2}"
DEVICE = r"(?:i|smart)?phone|android|tablet|ipad|laptop|headset|[a-z]*mic"
RECORDER = r"zoom|rec|recording|audio|track|file|img|utt|utterance|clip|memo|tascam|dr|ds"
VISIT = r"ses|sess|session|visit|vis|week|wk|month|mo|year|timepoint|tp|wave|follow[-_ ]?up|fu"
SESSION = (
    rf"(?:{VISIT})[-_ ]?\d{{1,3}}|[vtswm]\d\d?|\d\d?[-_ ]?(?:months?|weeks?|mo|wk)(?!\d)"
    r"|baseline|bl|screening|follow[-_ ]?up|(?:pre|post)(?:[-_ ]?(?:op|test|treatment))?|retest"
)
TAKE = r"take|rep|repeat|repetition|run|trial|try|attempt"

# Headers, in lower case with letters and digits alone.
SCORE = (
    r"alsfrs|updrs|intelligib|speakingrate|score|severity|moca|mmse|hoehn|^hy|vhi|fvc|grbas|capev"
    r"|rating|total$|phq|gad7|edss|ecas|roughness|breathiness"
)
NOT_A_SCORE = (
    r"id$|phone|mobile|zip|postal|postcode|mrn|ssn|nhs|number$|birth|dob|^age|year|date|time$"
    r"|duration|size|instance|complete|index$|version|^site|rater|^unnamed|^(row|no|n|sessions)$"
    r"|height|weight|income|room"
)
SCALES = {  # the highest total of each
    r"alsfrsr?(total)?(score)?": 48,
    r"(moca|mmse)(total)?(score)?": 30,
    r"vhi10(total|calc)?(score)?": 40,
    r"phq9(total)?(score)?": 27,
}
RATES = {
    "intelligibility_pct": "intelligibility",
    "speaking_rate_wpm": "speakingrate",
    "intelligible_rate_wpm": "intelligible(speaking)?rate",
}


def is_like(shape: str, text: str) -> bool:
    return re.fullmatch(shape, text, re.IGNORECASE) is not None


def words_in(name: str) -> list[str]:
    """The runs of letters in a name, split where a capital begins a new word."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_a_cohort(name: str) -> bool:
    return any(is_like(COHORT, word) for word in [name, *words_in(name)])


@lru_cache(maxsize=10_000)
def names_a_task(name: str) -> bool:
    return bool(guess_task(name).kind) or any(is_like(_OTHER_TASKS, w) for w in words_in(name))


def guess_task(name: str) -> Task:
    words = words_in(name)
    vowels = [v for v, spelt in _VOWELS.items() if any(is_like(spelt, word) for word in words)]
    for kind, spelt in _KINDS.items():
        if any(is_like(spelt, word) for word in words):
            vowel = vowels[0] if vowels and kind == "phonation" else None
            return Task.model_validate({"kind": kind, "vowel": vowel})
    is_vowel = vowels and len(words) <= 2 and any(is_like(s, words[0]) for s in _VOWELS.values())
    return Task(kind="phonation", vowel=vowels[0]) if is_vowel else Task()
