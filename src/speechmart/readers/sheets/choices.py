"""Whether a choice's codes are amounts, as 0 to 4 are on a scale, or only stand for categories."""

import re

from speechmart.readers.sheets.sheet import Sheet, name_words

LABEL_FOR_MISSING = re.compile(
    r"unknown|missing|refus|declin|n/a|^na$|no (answer|response)|n[o'’]t know|unable"
    r"|not (done|applicable|assessed|asked|answered|available|known|rated|reported|tested)",
    re.IGNORECASE,
)
_SCALE_NAME = re.compile(r"\b(score|scale|stage|grade|severity|rating|item)\b|frs|updrs")
_CATEGORY = (
    "site|cent(re|er)|clinic|hospital|country|region|onset|side|sex|gender|race|ethnicity|language"
    "|diagnosis|dx|cohort|group|arm|(sub|pheno|geno)?type|reason|cause|device|rater|examiner"
)
_CATEGORY_NAME = re.compile(rf"\b({_CATEGORY})( id| code| \d+)?$|^({_CATEGORY}) (of|for)\b")
_DEGREE = re.compile(
    r"\b((ab)?normale?|no(ne|t)?|never|rarely|sometimes|occasional|often|frequent|always"
    r"|absent|minimal|slight|mild|moderate|marked|severe|profound|extreme|very|somewhat|little"
    r"|(dis)?agree|(dis)?satisfied|poor|fair|good|worse|better|low|high|less|more|partial|unable"
    r"|impaired|independent|daily|weekly)(ly)?\b",
    re.IGNORECASE,
)
_ABSENT = re.compile(r"(not?|none|absent|false)\b", re.IGNORECASE)
_ALIKE_COLUMNS, _SCALE_STEPS = 3, 5


def holds_categories(sheet: Sheet, column: str, name: str = "") -> bool:
    """Whether every number in the column has a label, and nothing shows the labels to be in order.

    `name` is what the study calls the column.
    """
    labels = sheet.value_labels.get(column)
    if not labels or column in sheet.ordinal:
        return False
    if not all(code in labels for code in sheet.text(column, coded=True) if code):
        return False
    steps = {code: text for code, text in labels.items() if not LABEL_FOR_MISSING.search(text)}
    texts = {text.lower() for text in steps.values()}
    names = [name_words(each) for each in (name, column)]
    if texts == {"yes", "no"}:  # As 1 and 0, their mean is a share. As 1 and 2, it misleads.
        return steps.keys() != {"0", "1"} or "2" in labels
    if labels.keys() == {"0", "1"} and _ABSENT.match(labels["0"]):
        return False  # Something is absent or present, as a checkbox is.
    if any(map(_SCALE_NAME.search, names)):
        return False
    if any(map(_CATEGORY_NAME.search, names)) or "other" in texts:
        return True
    if any(map(_DEGREE.search, texts)) or sum(bool(re.search(r"\d", t)) for t in texts) > 1:
        return False
    # In any language, a questionnaire's items share their labels, or a long run of codes.
    alike = [
        other
        for other in sheet.value_labels.values()
        if other == labels or (other.keys() == labels.keys() and len(steps) >= _SCALE_STEPS)
    ]
    return len(alike) < _ALIKE_COLUMNS
