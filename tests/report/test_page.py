"""A synthetic table of 100 people, with planted results and gaps, and names like markup."""

import csv
import json
import shutil
from collections import Counter
from html import unescape

import duckdb
import numpy as np
import pytest

from browser import (
    assert_sound,
    choose,
    chromium,
    console_errors,
    figures,
    open_report,
    printed,
    saved,
    search,
    texts,
    unreadable,
    window,
)
from speechmart.pipelines.run import run_study
from speechmart.report import series
from speechmart.report.page import render_report
from speechmart.settings.load import load_study
from studies import query

SCRIPT = "<script>alert(1)</script>"
COHORTS = ("<b>患者</b> &amp; $x$", "здоровые")
STEADY, GROWING, NOISY = "<i>steady</i> %{x} o'clock", "Größe $a_b$", "noisy"
TITLE = "</title><h1>Исследование {{ 7 * 7 }}"
SETTINGS = f"""
name = "{TITLE}"
[[feature_tables]]
name = "table"
path = "table.csv"
assessments = ["band", "score"]
columns = {{ participant = "who", day = "day", cohort = "cohort", site = "site" }}
[[exclusions]]
participant = "П100"
reason = "<i>withdrew</i>"
[repeatability]
window_days = 5
[[models]]
name = "group"
target = "cohort"
candidate = "linear"
protocols = ["paper"]
folds = 3
trees = 5
[[models]]
name = "thirds"
target = "band"
candidate = "linear"
folds = 2
trees = 5
[[models]]
name = "lacking"
target = "age"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("names"), np.random.default_rng(0)
    with (folder / "table.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(
            ["who", "cohort", "day", "site", "band", "score", STEADY, GROWING, NOISY, "flat"]
        )
        for n, who in enumerate([SCRIPT, *(f"П{n:02}" for n in range(1, 101))]):
            level = n / 5 + 30 * (n % 2)
            for day in (0, 1, 2, 60, 120)[: 4 if n in (3, 6, 7) else 5]:
                steady, growing, noisy = random.normal(0, 0.2, 3)
                values = [level + steady - (day == 120) * 3, np.exp(level / 3 + growing), noisy, 1]
                site, band = ("North", "South")[n % 3 > 0], ("low", "mid", "high")[n // 35]
                score = round(level / 2 - day / 60)
                table.writerow([who, COHORTS[n % 2], day, site, band, score, *values])
    (folder / "study.toml").write_text(SETTINGS, encoding="utf-8")
    run_study(folder)
    return folder


@pytest.fixture(scope="module")
def opened(folder):
    with chromium() as browser:
        open_report(browser, folder / "warehouse" / "report.html")
        yield browser
        assert_sound(browser)


@pytest.fixture
def page(opened):
    """Drawing the page takes seconds, so the tests share it, and each clears its filters."""
    yield opened
    opened.execute_script("""
        byId("search").value = byId("table-stratum").value = "";
        byId("only-good").checked = false;
        byId("search").oninput();
    """)


def test_the_findings_are_the_planted_ones(page):
    findings = " ".join(texts(page, "#findings"))
    assert "497 usable recordings from 100 participants in 497 sessions" in findings
    assert "2 of 3 features repeat well" in findings
    assert texts(page, "#findings li code") == [STEADY, GROWING]
    assert "The model of cohort beats its baselines." in findings
    assert "The model of age was not trained." in findings
    assert "ynthetic" not in texts(page, "main")[0]


def test_names_show_as_text(page):
    assert texts(page, "h1") == [TITLE]
    assert page.title.startswith(TITLE)
    assert SCRIPT in texts(page, "#participants td")
    choose(page, "series-stratum", f"speech · {COHORTS[0]}")
    assert SCRIPT in texts(page, "#trajectory-plots svg text")
    assert set(COHORTS) <= set(texts(page, "#icc-by-task svg text"))
    assert set(COHORTS) <= set(texts(page, "#model-0 .predictions svg text"))
    assert texts(page, "#retest-plots .gtitle")[0].startswith(STEADY)
    assert search(page, "<I>STEADY") == [STEADY] * 2
    assert search(page, "größe $") == [GROWING] * 2


def test_the_table_sorts_and_filters(page):
    assert texts(page, "#feature-table tbody code")[::2] == [STEADY, GROWING, NOISY, "flat"]
    heading = page.find_element("xpath", "//*[@id='feature-table']//button[.='ICC']")
    heading.click()
    heading.click()
    assert texts(page, "#feature-table tbody code")[::2] == [NOISY, GROWING, STEADY, "flat"]
    page.find_element("id", "only-good").click()
    choose(page, "table-stratum", f"speech · {COHORTS[0]}")
    assert texts(page, "#feature-table tbody code") == [GROWING, STEADY]
    assert search(page, "nothing like it") == []
    assert texts(page, "#feature-pager span") == ["Nothing matches."]


@pytest.mark.parametrize(("feature", "scale"), [(STEADY, "raw"), (GROWING, "log")])
def test_bands_and_flags_are_those_of_the_changes_view(page, folder, feature, scale):
    choose(page, "table-stratum", f"speech · {COHORTS[0]}")
    search(page, feature)
    page.find_element("link text", "Show its plots").click()
    shapes, traces = [], []
    for _ in range(5):  # pages of 12 participants
        (figure,) = figures(page, "figure:has(#trajectory-plots)")
        shapes, traces = shapes + figure["shapes"], traces + figure["data"]
        page.find_element("css selector", "#trajectory-pager button:last-child").click()
    rows = "from changes where feature = ? and cohort = ? and scale = ?"
    chosen = (feature, COHORTS[0], scale)
    bands = query(
        folder, f"select baseline, threshold {rows} and elapsed_days = 60 order by 1", *chosen
    )
    level, reach = np.array(bands).T
    ends = np.add(level, [-reach, reach]) if scale == "raw" else level * np.exp([-reach, reach])
    drawn = [(shape["y0"], shape["y1"]) for shape in shapes if shape["type"] == "rect"]
    np.testing.assert_allclose(sorted(drawn), ends.T, rtol=1e-6, atol=1e-6)
    flagged = query(folder, f"select value {rows} and is_flagged order by 1", *chosen)
    marked = [y for each in traces if "beyond" in each.get("name", "") for y in each["y"]]
    assert sorted(marked) == pytest.approx([value for (value,) in flagged])
    assert len(marked) >= 49 or feature != STEADY  # everyone's planted fall


def test_retest_plots_are_those_of_the_retest_pairs_view(page, folder):
    choose(page, "stratum", f"speech · {COHORTS[1]}")
    pairs = "select value, next_value from retest_pairs where feature = ? and cohort = ? order by 1"
    names = [title.partition(" (table)")[0] for title in texts(page, "#retest-plots .gtitle")]
    assert sorted(names) == sorted([STEADY, GROWING, NOISY])
    for name, figure in zip(names, figures(page, "#retest-plots"), strict=True):
        drawn = sorted(zip(figure["data"][0]["x"], figure["data"][0]["y"], strict=True))
        np.testing.assert_allclose(drawn, query(folder, pairs, name, COHORTS[1]), rtol=1e-6)


def test_three_classes_get_a_table_of_confusions(page, folder):
    counts = """
        select count(*) filter (predicted_label = 'low'), count(*) from predictions
        where model = 'thirds' and actual_label = 'mid'"""
    ((as_low, total),) = query(folder, counts)
    headings = texts(page, "#model-1 .confusion th")
    (row,) = [row.split() for row in texts(page, "#model-1 .confusion tbody tr") if "mid" in row]
    assert int(row[headings.index("Predicted low")]) == as_low
    assert sum(map(int, row[1:])) == total == 175


def test_the_methods_give_the_settings_in_force(page):
    (methods,) = texts(page, "#methods-text")
    assert "sessions in their first 5 days" in methods
    assert "3-fold cross-validation" in methods
    assert "after leaving out 5 recordings" in methods
    assert "counted as a change beyond error" in methods
    assert "with the baseline of chance" in methods
    assert "random intercept and slope" in methods
    assert "Correlations with score" in methods
    assert [word for word in ("kHz", "aligned", "trimmed", "review") if word in methods] == []


def test_exclusions_and_gaps_are_counted(page):
    (findings,) = texts(page, "#findings")
    assert "5 of 502 recordings were left out." in findings
    assert (
        "received 502 of 505 expected tasks. Something is missing from 3 participants" in findings
    )
    assert "<i>withdrew</i>" in texts(page, "#problems td")
    assert texts(page, "#completeness td") == [
        *("North", "32 of 34", "168 of 170", "168 of 170", "168"),
        *("South", "66 of 67", "334 of 335", "334 of 335", "329"),
    ]
    assert texts(page, "#missing td:first-child") == ["П03", "П06", "П07"]


def test_a_feature_s_other_plots_hold_the_values_of_sql(page, folder):
    choose(page, "table-stratum", f"speech · {COHORTS[0]}")
    search(page, "noisy")
    page.find_element("link text", "Show its plots").click()
    choose(page, "series-colour", "site")
    _, over_time, groups, against_score = figures(page, "#feature-plots")
    rows = """
        from session_features
        inner join sessions using (participant_id, session_id)
        inner join (select participant_id, site from participants) using (participant_id)
        inner join (select * rename (value as score) from assessments where measure = 'score')
            using (participant_id, session_id)
        where feature = 'noisy'"""
    for figure, x in ((over_time, "day"), (against_score, "score")):
        (north,) = [trace for trace in figure["data"] if trace.get("name") == "site: North"]
        sql = f"select {x}, value {rows} and site = 'North' and cohort = ? order by all"
        drawn = sorted(zip(north["x"], north["y"], strict=True))
        np.testing.assert_allclose(drawn, query(folder, sql, COHORTS[0]), rtol=1e-6)
    medians = query(folder, f"select median(value) {rows} and day = 0 group by cohort order by 1")
    assert sorted(line["y0"] for line in groups["shapes"]) == pytest.approx(np.ravel(medians))


def test_a_saved_figure_explains_itself(page, tmp_path):
    choose(page, "table-stratum", f"speech · {COHORTS[1]}")
    search(page, GROWING)
    page.find_element("link text", "Show its plots").click()
    name, words = saved(page, "#trajectory-plots", tmp_path)
    assert name == "Größe-a_b-table-Each-participant-over-time-task-speech-cohort-здоровые.svg"
    for part in (GROWING, "task speech", f"cohort {COHORTS[1]}", "95% band of error"):
        assert part in words


def test_a_narrow_window_is_readable_and_prints_the_same_pages(page):
    assert unreadable(page) == []
    from_wide = printed(page)
    assert len(from_wide) > 5
    with window(page, 720):
        for found, expected in zip(printed(page), from_wide, strict=True):
            np.testing.assert_allclose(found, expected, atol=2.2)  # Plotly rounds to a pixel.
    with window(page, 390):
        assert unreadable(page) == []


def test_a_large_study_is_plotted_from_whole_participants_of_each_cohort(folder, monkeypatch):
    monkeypatch.setattr(series, "MOST_VISITS", 48)
    monkeypatch.setattr(series, "MOST_VALUES", 90)
    with duckdb.connect(folder / "warehouse" / "speechmart.duckdb", read_only=True) as release:
        data = {name: json.loads(text) for name, text in series.series_data(release).items()}
    assert data["sample"] == "A sample of 10 of the study's 100 participants"
    people = {(visit[0], visit[8]) for visit in data["visits"]}
    assert Counter(cohort for _, cohort in people) == dict.fromkeys(COHORTS, 5)
    assert sum(len(values) for *_, values in data["series"]) == 2 * len(data["visits"])


def test_the_methods_count_the_corrections(folder, tmp_path):
    copy = shutil.copyfile(folder / "warehouse" / "speechmart.duckdb", tmp_path / "copy.duckdb")
    with duckdb.connect(copy) as release:
        release.execute("""
            insert into review_decisions
                (recording_id, is_applied, decision, end_s, pitch_floor_hz, channel, reviewer)
            values
                ('a', true, 'exclude', 1, null, null, 'A'), ('b', true, 'keep', 1, 60, null, 'A'),
                ('c', true, null, 2, null, 2, 'B'), ('d', true, 'keep', null, null, null, 'B'),
                ('e', false, 'exclude', null, null, null, 'C')""")
        text = " ".join(render_report(release, load_study(folder)).split())
    assert (
        "In a review of 4 recordings by 2 people, 1 was excluded, 2 were trimmed, 1 was given "
        "another pitch range and 1 was given another channel. 1 review decision was not applied"
    ) in text


def test_the_policy_stops_a_script_that_was_added(browser, folder, tmp_path):
    html = (folder / "warehouse" / "report.html").read_text(encoding="utf-8")
    added = "<script>document.title = 'ran'</script></main>"
    (tmp_path / "edited.html").write_text(html.replace("</main>", added, 1), encoding="utf-8")
    browser.get((tmp_path / "edited.html").as_uri())
    assert browser.title != "ran"
    assert any("Content Security Policy" in error for error in console_errors(browser))
    assert "default-src 'none'" in unescape(html)


def test_undefined_statistics_are_dashes(browser, folder, tmp_path):
    copy = shutil.copyfile(folder / "warehouse" / "speechmart.duckdb", tmp_path / "copy.duckdb")
    with duckdb.connect(copy) as release:
        release.execute("""
            update repeatability set
                icc_low = null, icc_high = null, p_good = null, q_good = null, wscv = null,
                evidence_rank = null, change_limit = null, sem = 'inf';
            update repeatability_shares set n_credibly_good = 0;
            update model_scores set value = null, low = null, high = null where metric = 'auc';
            update baseline_scores set low = null, high = null;
            update feature_catalog set unit = null, description = null;
        """)
        html = render_report(release, load_study(folder))
    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    open_report(browser, tmp_path / "report.html")
    assert "No feature is shown to repeat well." in texts(browser, "#findings b")
    assert_sound(browser)
