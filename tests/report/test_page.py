"""A synthetic feature table with planted results, and names that look like markup."""

import csv
import shutil
from html import unescape

import duckdb
import numpy as np
import pytest

from browser import assert_sound, choose, console_errors, figures, open_report, search, texts
from speechmart.pipelines.run import run_study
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
assessments = ["band"]
columns = {{ participant = "who", day = "day", cohort = "cohort" }}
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
        table.writerow(["who", "cohort", "day", "band", STEADY, GROWING, NOISY, "flat"])
        for n, who in enumerate([SCRIPT, *(f"П{n:02}" for n in range(1, 20))]):
            level = n + 30 * (n % 2)
            for day in (0, 1, 2, 60, 120):
                steady, growing, noisy = random.normal(0, 0.2, 3)
                values = [level + steady - (day == 120) * 3, np.exp(level / 3 + growing), noisy, 1]
                table.writerow([who, COHORTS[n % 2], day, ("low", "mid", "high")[n // 7], *values])
    (folder / "study.toml").write_text(SETTINGS, encoding="utf-8")
    run_study(folder)
    return folder


@pytest.fixture
def page(browser, folder):
    open_report(browser, folder / "warehouse" / "report.html")
    yield browser
    assert_sound(browser)


def test_the_findings_are_the_planted_ones(page):
    findings = " ".join(texts(page, "#findings"))
    assert "100 usable recordings from 20 participants in 100 sessions" in findings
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
    assert STEADY in texts(page, "#retest-plots code")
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
    page.find_element("link text", "plot").click()
    (figure,) = figures(page, "#trajectories")
    rows = "from changes where feature = ? and cohort = ? and scale = ?"
    chosen = (feature, COHORTS[0], scale)
    bands = query(
        folder, f"select baseline, threshold {rows} and elapsed_days = 60 order by 1", *chosen
    )
    level, reach = np.array(bands).T
    ends = np.add(level, [-reach, reach]) if scale == "raw" else level * np.exp([-reach, reach])
    drawn = [(shape["y0"], shape["y1"]) for shape in figure["shapes"] if shape["type"] == "rect"]
    np.testing.assert_allclose(sorted(drawn), ends.T, rtol=1e-6, atol=1e-6)
    flagged = query(folder, f"select value {rows} and is_flagged order by 1", *chosen)
    marked = [y for each in figure["data"] if "beyond" in each.get("name", "") for y in each["y"]]
    assert sorted(marked) == pytest.approx([value for (value,) in flagged])
    assert len(marked) >= 10 or feature != STEADY  # everyone's planted fall


def test_retest_plots_are_those_of_the_retest_pairs_view(page, folder):
    choose(page, "stratum", f"speech · {COHORTS[1]}")
    pairs = "select value, next_value from retest_pairs where feature = ? and cohort = ? order by 1"
    names = texts(page, "#retest-plots code")
    assert names == [STEADY, GROWING, NOISY]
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
    assert sum(map(int, row[1:])) == total == 35


def test_the_methods_give_the_settings_in_force(page):
    (methods,) = texts(page, "#methods-text")
    assert "sessions in their first 5 days" in methods
    assert "3-fold cross-validation" in methods
    assert "kHz" not in methods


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
