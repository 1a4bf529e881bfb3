import json
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from speechmart.features.language import measure, pragmatic
from speechmart.features.language.identify import other_language
from speechmart.features.language.measure import CATALOG
from speechmart.features.language.resources import CACHE_SETTING, FOLDER_SETTING, SOURCE_SETTING
from speechmart.settings.study import Study
from transcript_files import TURNS, by_name, features, read, six_formats

TEXT = six_formats()["a.txt"]


def measured(text, name="a.txt", **attached):
    values = measure.measure(read(name, text), attached)
    assert set(np.flatnonzero(~np.isfinite(values.values))) == set(values.reasons)
    return by_name(values), [problem.code for problem in values.problems]


def test_the_catalogue():
    counts = {"lexical": 92, "semantic": 45, "syntactic": 149, "pragmatic": 119}
    assert Counter(feature.category for feature in CATALOG) == counts
    fidelity = {"same": 85, "approximate": 186, "substitute": 134}
    assert Counter(feature.fidelity for feature in CATALOG) == fidelity
    assert len({f.name.lower() for f in CATALOG}) == len({f.paper_name for f in CATALOG}) == 405
    assert all(f.name != f.paper_name for f in CATALOG if f.fidelity == "substitute")
    assert sum("not the speaker" in feature.description for feature in CATALOG) == 9


def test_the_six_formats_give_the_same_features():
    first, *others = [features(text, name) for name, text in six_formats().items()]
    assert first["W"] == 38 and first["S"] == 4
    assert others == [first] * 5


def test_empty():
    found, codes = measured("[coughs] um\n")
    assert (set(found.values()), codes) == ({"no words"}, ["empty_transcript"])
    assert measured("") == (found, codes)


def test_one_word():
    found, codes = measured("Cookie.")
    assert (found["W"], found["nouns"], codes) == (1, 1, [])
    assert (found["nvratio"], found["MATTR_10"]) == ("no verbs", "under 10 words")


@pytest.mark.parametrize("ending", ["", "."])
def test_unpunctuated_text_keeps_only_what_needs_no_sentences(ending):
    words = " ".join(text[:-2] for _, text in TURNS * 2)
    found, codes = measured(words + ending)
    assert codes == ["unpunctuated_transcript"]
    assert {found[name] for name in ("S", "MLT", "flesch", "cue_joint")} == {
        "no sentence punctuation"
    }
    assert 0 < found["TTR"] < 1


@pytest.mark.parametrize(
    "text",
    [
        "Bonjour, je vois un garçon.",
        "El niño toma una galleta y la madre lava los platos.",
        "Der Junge nimmt einen Keks.",
        "De jongen is op een kruk en pakt een koekje.",
        "Мальчик берёт печенье.",
        "男孩在拿饼干。",
        "Mae'r bachgen yn cymryd bisged tra bod ei fam yn golchi'r llestri yn y gegin.",
    ],
)
def test_other_languages_get_a_problem_and_nulls(text):
    found, codes = measured(text)
    assert (set(found.values()), codes) == ({"not English"}, ["not_english"])


@pytest.mark.parametrize(
    "text",
    [
        "Zebra, giraffe, koala, panda, llama, gorilla.",
        "Taco.",
        "Boy. Cookie. Fall.",
        "Mama.",
        "42.",
    ],
)
def test_sparse_english_is_english(text):
    assert other_language([text]) is None


def test_a_declared_language_is_believed():
    assert measured(json.dumps({"text": "A boy.", "language": "fr"}), "a.json")[1] == [
        "not_english"
    ]


@pytest.mark.parametrize(
    ("resource", "count"), [("wordnet_ic", 12), ("wordnet", 41), ("cmudict", 7), ("tagger", 371)]
)
def test_a_missing_resource_takes_only_its_own_features(resource, count):
    whole, _ = measured(TEXT)
    found, codes = measured(TEXT, missing=json.dumps([resource]).encode())
    lost = {name for name, value in found.items() if str(value).endswith("is missing")}
    assert (len(lost), codes) == (count, ["resource_missing"])
    assert all(found[name] == whole[name] for name in found.keys() - lost)


def test_a_worker_that_cannot_get_what_the_coordinator_has_stores_no_nulls(monkeypatch, tmp_path):
    monkeypatch.setenv(CACHE_SETTING, str(tmp_path))
    monkeypatch.setenv(SOURCE_SETTING, "folder")
    monkeypatch.delenv(FOLDER_SETTING, raising=False)
    with pytest.raises(OSError, match=FOLDER_SETTING):
        measured(TEXT, missing=b"[]")
    attached = measure.attachments(Study(folder=tmp_path, name="a"))
    assert measured(TEXT, **attached)[1] == ["resource_missing"] * 4


def test_word_clusters():
    words = [word for cluster in pragmatic.CLUSTERS for word in cluster]
    assert (len(pragmatic.CLUSTERS), len(set(words))) == (100, 10_000)
    found = features("A car, a truck, a rifle and a doctor.")
    cars = next(n for n, cluster in enumerate(pragmatic.CLUSTERS) if "car" in cluster)
    assert found[f"word_cluster_{cars}"] == 0.5
    assert found["entropy_word_cluster"] == approx(1.5)


WORDS = [*TEXT.split()[1:], "'s", "gonna", "1,000", "é", "o'clock", "-", "x_y", "½", "cannot"]


@given(st.lists(st.sampled_from(WORDS), max_size=30))
def test_word_salad_has_a_value_or_a_reason(words):
    found, _ = measured(" ".join(words) + ".")
    assert all(isinstance(value, str) or math.isfinite(value) for value in found.values())
