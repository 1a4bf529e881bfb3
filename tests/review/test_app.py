"""The real command, in a real browser."""

import io
import shutil
import wave

import numpy as np
import pytest
import requests
from selenium.webdriver import ActionChains, Keys

from browser import chromium, console_errors
from review_app import ask, serving, text, until, visit
from speechmart.demo.synthesis import vowel, wav_bytes
from speechmart.pipelines.run import run_study
from studies import query, record, write_study

ODD = "<img src=x onerror=alert(1)>&'\"é"
SPOILT = "PAT-BRAVO/2/vowel/1/1"


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One recording starts with another, higher voice, and one is not audio at all."""
    people = ["PAT-ALPHA", "PAT-BRAVO", "PAT-CHARLIE", ODD]
    folder = write_study(
        tmp_path_factory.mktemp("review"), '[tasks]\nvowel = "phonation"\n', people, 4
    )
    settings = folder / "study.toml"
    settings.write_text(settings.read_text().replace('"egemaps", "praat"', '"clinical"'))
    for person in people:
        for session in range(1, 5):
            record(folder, person, session, seconds=1.0)
    both = np.concatenate([vowel(290, 2.0, 1), vowel(110, 1.0, 2)])
    (folder / "audio/PAT-BRAVO/2/vowel.wav").write_bytes(wav_bytes(both))
    (folder / f"audio/{ODD}/4/vowel.wav").write_bytes(b"not audio" * 99)
    (folder / "secret.wav").write_bytes(wav_bytes(both[:9000]))
    run_study(folder)
    return folder


@pytest.fixture(scope="module")
def app(study):
    with serving(study) as address:
        yield address


@pytest.fixture(scope="module")
def demo_app(demo, tmp_path_factory):
    copy = shutil.copytree(demo, tmp_path_factory.mktemp("reviewed") / "demo", symlinks=True)
    with serving(copy) as address:
        yield address


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def measure(browser, name):
    """Its published value, and its value with the corrections on the page."""
    (row,) = [row for row in text(browser, "#measures tbody tr") if row.split()[0] == name]
    return row.split("\t")[1:3]


def test_only_the_starter_is_admitted_and_only_recordings_are_served(app, study):
    root, wanted = app.partition("?")[0], {"id": SPOILT}
    assert ask(app, "api/audio", wanted).status_code == 200
    for path in (
        "",
        "app.js",
        "api/overview",
        "api/overview?token=guess",
        f"api/audio?id={SPOILT}",
    ):
        assert requests.get(root + path).status_code == 403
    keep = wanted | {"decision": "keep"}
    for header in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "other.test"}):
        assert ask(app, "api/audio", wanted, headers=header).status_code == 403
        assert ask(app, "api/decision", None, "POST", json=keep, headers=header).status_code == 403
    for outside in ("secret.wav", "../study.toml", str(study / "secret.wav")):
        assert ask(app, "api/audio", {"id": outside}).status_code == 404
    assert ask(app, "report/%2e%2e/page.py").status_code == 404
    assert ask(app, "api/audio", wanted | {"from": "soon"}).status_code == 400
    assert not (study / "review.csv").exists()


def test_a_stretch_is_served_as_the_samples_of_the_file(app, study):
    served = ask(app, "api/audio", {"id": SPOILT, "from": 2, "to": 2.5}).content
    with (
        wave.open(io.BytesIO(served)) as part,
        wave.open(str(study / "audio/PAT-BRAVO/2/vowel.wav")) as whole,
    ):
        heard, held = (np.frombuffer(each.readframes(10**6), "<i2") for each in (part, whole))
    np.testing.assert_allclose(heard, held[32000:40000], atol=1)


def test_the_queue_puts_doubt_first_filters_and_keeps_text_as_text(browser, app):
    visit(browser, app, "queue")
    rows = text(browser, "#queue-table tbody tr")
    assert len(rows) == 16
    assert rows[0].startswith(f"{ODD} · session 4")
    assert "Left out." in rows[0]
    assert rows[1].startswith("PAT-BRAVO · session 2")
    assert "usually has" in rows[1]
    visit(browser, app, "queue", participant=ODD, reason="any")
    assert all(row.startswith(ODD) for row in text(browser, "#queue-table tbody tr"))
    assert 1 <= len(text(browser, "#queue-table tbody tr")) <= 4
    visit(browser, app, "participant", id=ODD)
    assert text(browser, "h1") == [ODD]
    assert text(browser, "#page img") == []


def test_a_recording_is_trimmed_excluded_and_published(browser, app, study):
    visit(browser, app, "queue")
    visit(browser, app, "recording", id=SPOILT)
    published, measured = measure(browser, "f0_mean_hz")
    assert published == measured  # what is drawn is what the run measured
    assert float(published) > 200

    # The left handle is dragged past the first voice, and the pitch follows before any save.
    canvas = browser.find_element("id", "picture")
    width = canvas.size["width"]
    drag = ActionChains(browser).move_to_element_with_offset(canvas, 2 - width // 2, 0)
    drag.click_and_hold().move_by_offset(round(width * 2.02 / 3), 0).release().perform()
    until(browser, '/start_s":2\\./.test(view.dataset.measured)')
    assert float(measure(browser, "f0_mean_hz")[1]) == pytest.approx(110, abs=2)
    assert not (study / "review.csv").exists()
    press(browser, " ")
    until(browser, "player.duration > 0.9 && player.duration < 1")
    press(browser, "k")
    until(
        browser,
        "app.decisions.size == 1 && view.dataset.measured && view.dataset.drawn != arguments[0]",
        SPOILT,
    )

    # By keyboard alone: exclude, undo, and exclude again.
    visit(browser, app, "recording", id="PAT-ALPHA/1/vowel/1/1")
    for state in ("excluded", "undecided", "excluded"):
        press(browser, *(["u"] if state == "undecided" else ["x", f"={ODD}", Keys.ENTER]))
        until(browser, "stateOf('PAT-ALPHA/1/vowel/1/1') == arguments[0]", state)
        is_back = "==" if state == "undecided" else "!="
        until(
            browser, f"view.dataset.ready && view.dataset.drawn {is_back} 'PAT-ALPHA/1/vowel/1/1'"
        )

    visit(browser, app, "queue", state="excluded")
    assert text(browser, "#run") == ["Apply 2 decisions"]
    browser.find_element("id", "run").click()
    until(browser, "run.textContent == 'Run the study' && view.dataset.ready")
    assert "Extracted 1 recording." in text(browser, "#message")[0]
    assert f"In review: ={ODD}" in text(browser, "#queue-table tbody tr")[0]
    pitch = "select value from features where feature = 'f0_mean_hz' and recording_id = ?"
    assert query(study, pitch, SPOILT)[0][0] == pytest.approx(110, abs=2)
    decided = "select recording_id, decision, reviewer > '', decided_at > '2' from review_decisions"
    assert sorted(query(study, decided)) == [
        ("PAT-ALPHA/1/vowel/1/1", "exclude", True, True),
        (SPOILT, "keep", True, True),
    ]
    assert console_errors(browser) == []


def test_any_feature_is_found_plotted_and_heard(browser, demo_app, demo):
    visit(browser, demo_app, "explore", q="fundamental frequency")
    assert any("pitch_mean_hz" in found for found in text(browser, "#results a"))
    visit(
        browser,
        demo_app,
        "explore",
        set="compare",
        name="F0final_sma_amean",
        task="vowel",
        colour="sex",
    )
    plots = browser.execute_script(
        "return [...document.querySelectorAll('.js-plotly-plot')].map((p) => p.data)"
    )
    assert len(plots) == 4
    over_time = [y for trace in plots[1] if trace["mode"] == "markers" for y in trace["y"]]
    values = "select value from session_features where feature = 'F0final_sma_amean'"
    values += " and task = 'vowel' and feature_set = 'compare'"
    assert sorted(over_time) == pytest.approx(sorted(value for (value,) in query(demo, values)))
    point = browser.find_element("css selector", ".js-plotly-plot .point")
    ActionChains(browser).move_to_element(point).pause(0.3).click().perform()
    until(browser, "player.duration > 0 && heard.innerText.startsWith('Playing')")


def test_words_and_movement_are_drawn_and_review_can_be_blind(browser, demo_app, demo):
    ((moved,),) = query(demo, "select min(recording_id) from trajectories")
    found = ask(demo_app, "api/measured", {"id": moved}).json()
    assert len(found["traces"]) >= 2
    ((read,),) = query(demo, "select min(recording_id) from aligned_words")
    words = query(
        demo,
        "select label, start_s from aligned_words where recording_id = ? order by position",
        read,
    )
    found = ask(demo_app, "api/measured", {"id": read}).json()
    assert [(word["label"], word["start_s"]) for word in found["words"]] == words
    visit(browser, demo_app, "recording", id=moved)

    visit(browser, demo_app, "participant", id="C01")
    assert {"Scores", "Predicted"} <= set(text(browser, "th"))
    assert "control" in text(browser, "#page")[0]
    browser.find_element("id", "blind").click()
    until(browser, "view.dataset.ready")
    assert not {"Scores", "Predicted"} & set(text(browser, "th"))
    assert "control" not in text(browser, "#page")[0]
    visit(browser, demo_app, "explore", set="praat", name="pitch_mean_hz", colour="cohort")
    assert "control" not in browser.find_element("id", "page").get_attribute("textContent")
