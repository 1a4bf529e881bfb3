"""Parts that a study lacks are left out."""

from importlib import metadata

from browser import assert_sound, open_report, search, texts
from speechmart.pipelines.run import run_study
from studies import record, write_study


def parts(browser, folder):
    open_report(browser, folder / "warehouse" / "report.html")
    assert_sound(browser)
    return [section.get_attribute("id") for section in browser.find_elements("tag name", "section")]


def test_a_study_with_no_model_and_no_dates(browser, published):
    assert "models" not in parts(browser, published)
    assert "no limit in days" in texts(browser, "#findings")[0]
    assert "over sessions of unknown date" in texts(browser, "#findings")[0]
    assert "undated sessions" in texts(browser, "#shares")[0]
    (methods,) = texts(browser, "#methods-text")
    assert "analysed at 16 kHz" in methods
    assert "first 7 sessions, with no limit in days" in methods
    assert f"Parselmouth {metadata.version('praat-parselmouth')}" in methods


def test_one_recording_and_then_none(browser, tmp_path):
    run_study(write_study(tmp_path, people=["A"], sessions=1))
    assert set(parts(browser, tmp_path)) - {"problems"} == {
        "findings", "study", "features", "methods"
    }  # fmt: skip
    assert "1 usable recording from 1 participant in 1 session" in texts(browser, ".lead")[0]
    assert search(browser, "praat jitter rap") == ["jitter_rap_pct"]

    record(tmp_path, "A", 1).write_bytes(b"")
    run_study(tmp_path)
    assert not {"study", "repeatability", "methods"} & set(parts(browser, tmp_path))
    assert "1 of 1 recording was left out." in texts(browser, "#findings b")
    assert "audio/A/1/vowel.wav" in texts(browser, "#problems code")
