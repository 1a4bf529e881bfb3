"""Every part of the demo's report, in headless Chromium."""

import base64
import gzip
import re

import pytest

from browser import (
    assert_sound,
    choose,
    chromium,
    figures,
    open_report,
    saved,
    search,
    texts,
    unreadable,
    window,
)
from speechmart.report.wording import number
from studies import query

NOT_VALID = "not valid for new speakers"


@pytest.fixture(scope="module")
def page(demo):
    with chromium() as browser:
        open_report(browser, demo / "warehouse" / "report.html")
        yield browser


def test_every_part_is_drawn_with_no_error_and_no_request(page):
    assert "Synthetic data." in texts(page, "header b")
    assert [title for title in texts(page, "h2") if not title.startswith("Left out")] == [
        "Findings", "The study", "Repeatability", "Features", "Plots of one feature", "Models",
        "Methods",
    ]  # fmt: skip
    for figure in page.find_elements("tag name", "figure"):
        assert figure.find_elements("css selector", "svg .point, svg .box")
    for picker in ("stratum", "series-stratum"):
        for label in texts(page, f"#{picker} option"):
            choose(page, picker, label)
    assert_sound(page)


def test_the_findings_are_the_warehouse_s(page, demo):
    (findings,) = texts(page, "#findings")
    shares = "select n_credibly_good, n_features from repeatability_shares order by 1 desc"
    good, tested = query(demo, shares)[0]
    assert f"{good:,} of {tested:,} features repeat well" in findings
    best = "select feature from repeatability qualify rank() over (order by q_good) = 1"
    assert (texts(page, "#findings li code")[0],) in query(demo, best)
    assert all(verdict in findings for (verdict,) in query(demo, "select verdict from models"))


def test_search_finds_a_language_feature_with_its_fidelity(page, demo):
    assert set(search(page, "mattr_10")) == {"MATTR_10"}
    ((fidelity,),) = query(demo, "select fidelity from feature_catalog where feature = 'MATTR_10'")
    assert f"fidelity: {fidelity}" in texts(page, "#feature-table .tag")
    search(page, "kinematics")
    ((n,),) = query(demo, "select count(*) from repeatability where feature_set = 'kinematics'")
    assert texts(page, "#feature-pager span") == [f"Rows 1–12 of {n}"]


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("jitter vowel", "vowel"),
        ("lips", "lip"),
        ("tongue tip", "TT (tongue tip)"),
        ("fundamental frequency", "pitch"),
    ],
)
def test_search_knows_the_words_that_people_use(page, words, shown):
    assert search(page, words)
    assert all(shown.lower() in row.lower() for row in texts(page, "#feature-table tbody tr"))


def test_interpretable_measures_have_their_plots_and_others_say_how_to_get_them(page, demo):
    plotted = page.execute_script("""
        return loadData().then(({ series }) => series.map(
            ({ cohort, task, feature }) => [cohort, task, feature.set, feature.name]))""")
    interpretable = """
        select distinct cohort, task, feature_set, feature from session_features
        where feature_set in ('aligned', 'clinical', 'kinematics', 'language', 'praat')
            and value is not null"""
    assert set(query(demo, interpretable)) <= set(map(tuple, plotted))
    search(page, "jitter")
    page.find_element("link text", "Show its plots").click()
    titles = texts(page, "#feature-plots .gtitle")
    kinds = ("Test and retest", "Over time", "First sessions by cohort", "Against bulbar_score")
    for title, kind in zip(titles, kinds, strict=True):
        assert "jitter" in title
        assert kind in title
    choose(page, "table-set", "compare")
    assert set(texts(page, "#feature-table .tag")) == {"compare"}
    assert "speechmart review, then Explore" in texts(page, "#feature-table tbody tr")[-1]
    choose(page, "table-set", "all")


def test_rank_means_the_same_in_both_tables(page, demo):
    choose(page, "stratum", "vowel · dysarthric")
    ranks, names = (
        texts(page, f".stacked:not([hidden])[data-stratum] {part}")
        for part in ("td:first-child", "code")
    )
    in_sql = """
        select evidence_rank from repeatability
        where cohort = 'dysarthric' and task = 'vowel' and feature = ?"""
    choose(page, "table-stratum", "vowel · dysarthric")
    found = search(page, names[-1])
    assert texts(page, "#feature-table td:first-child")[found.index(names[-1])] == ranks[-1]
    assert (int(ranks[-1].replace(",", "")),) in query(demo, in_sql, names[-1])
    choose(page, "table-stratum", "all")


def test_one_sentence_says_which_inputs_help(page, demo):
    (sentence,) = texts(page, "#model-0 .inputs-that-help")
    assert sentence in texts(page, "#findings")[0]
    differences = """
        select low, high from score_differences semi join models using (model, level, metric)
        where protocol = 'speaker' and inputs = ? and against = 'acoustic'"""
    for part in ("lips", "tongue"):
        ((low, high),) = query(demo, differences, f"acoustic+{part}")
        verb = "helps" if high < 0 else "does worse" if low > 0 else "does not clearly help"
        assert f"adding the {part} {verb}" in sentence
        assert f"{number(low)} to {number(high)}" in sentence


def test_every_score_lies_inside_its_interval(page):
    cells = [cell.replace("−", "-") for cell in texts(page, "#model-0 td.n") if " to " in cell]
    assert len(cells) > 50
    for cell in cells:
        value, low, high = map(float, re.findall(r"-?[\d.]+(?:e[-+]\d+)?", cell.replace(",", "")))
        assert low <= value <= high


def test_the_methods_tell_all_that_was_done(page):
    (methods,) = texts(page, "#methods-text")
    for part in (
        "aligned with their prompts", "change beyond error", "a linear model of age and sex",
        "To compare inputs", "arm active against placebo", "adjusted for age and sex",
        "-1 in bulbar_score", "A composite",
    ):  # fmt: skip
        assert part in methods


def test_a_saved_figure_says_that_it_is_synthetic(page, tmp_path):
    assert "Synthetic data" in saved(page, "#icc-histogram", tmp_path)[1]


def test_it_is_readable_on_a_phone(page):
    with window(page, 390):
        assert unreadable(page) == []


def test_the_paper_s_scores_are_labelled_beside_the_speaker_wise_ones(page, demo):
    for selector in (".predictions .gtitle .line:first-child", ".inputs .legendtext", "th.span"):
        speaker, paper = texts(page, f"#model-0 {selector}")[:2]
        assert speaker == "New speakers"
        assert NOT_VALID in paper
    held_out = """
        select predicted from predictions
        where model = (select min(model) from models) and inputs = 'all' and protocol = ?
        order by recording_id"""
    drawn = figures(page, "#model-0 .predictions")
    for protocol, figure in zip(("speaker", "paper"), drawn, strict=True):
        assert figure["data"][0]["y"] == [value for (value,) in query(demo, held_out, protocol)]
    assert "Acoustic + lips" in texts(page, "#model-0 .inputs svg text")
    assert texts(page, "#model-0 .top-features code")


def test_it_holds_no_transcript_text(page, demo):
    (packed,) = texts(page, "#data")
    held = texts(page, "main")[0] + gzip.decompress(base64.b64decode(packed)).decode()
    said = [
        " ".join(line.split()[1:5])
        for path in demo.rglob("*.cha")
        for line in path.read_text(encoding="utf-8").splitlines()
        if line.startswith("*") and len(line.split()) > 5
    ]
    assert said
    assert [words for words in set(said) if words in held] == []
