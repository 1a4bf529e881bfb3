"""Times the review app in a browser, on a synthetic study with generated values.

python benchmarks/review_pages.py [RECORDINGS]

Each recording is a 4 s vowel, apart from one of 20 minutes. Needs chromium and chromedriver.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

import stegmann_study as synthetic
from generated import home_trial, store_random_values
from speechmart.demo import synthesis
from timing import SPEECHMART, run

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import chromium
from review_app import serving, until, visit

# Runs the first argument in the page, and answers with the time until the second holds.
TIMED = """
const [action, condition, answer] = [new Function(arguments[0]), new Function(`return ${arguments[1]}`), arguments[2]];
const start = performance.now();
action();
(function look() { condition() ? requestAnimationFrame(() => answer(performance.now() - start)) : setTimeout(look, 2); })();
"""  # noqa: E501


def write_study(folder, count):
    synthetic.write_settings(folder, ["clinical", "egemaps", "emo_large"])
    vowel = synthesis.wav_bytes(synthesis.in_room(synthesis.vowel(130, 3.6), 35, 0.2))
    sessions = list(home_trial(count, max(20, count // 50)))
    for number, session in enumerate(sessions):
        synthetic.path_of(folder, *session, "vowel").write_bytes(vowel[:-4] + number.to_bytes(4))
    sentence = synthesis.in_room(synthesis.speak("We walked home slowly after the show."), 35, 0.3)
    long = synthesis.wav_bytes(np.resize(sentence, 20 * 60 * synthesis.RATE))
    synthetic.path_of(folder, *sessions[0], "sentence").write_bytes(long)
    store_random_values(folder)
    run(SPEECHMART, "run", folder)
    return f"{sessions[0][1]}/{sessions[0][2]}/sentence/1/1"


def time_pages(folder, long_id):
    with serving(folder) as address, chromium() as browser:
        browser.set_script_timeout(300)

        def timed(action, condition):
            return browser.execute_async_script(TIMED, action, condition)

        def show(what, times_ms):
            times_ms = list(times_ms)
            print(f"{what:44}{median(times_ms):7.0f} ms, at most {max(times_ms):.0f}", flush=True)

        def load_queue():
            visit(browser, address, "queue")
            return browser.execute_script("return performance.now()")

        def plot(feature_set, name):
            address = f"location.hash = '#/explore?set={feature_set}&name={name}&task=vowel'"
            return timed(address, f"window.feature?.dataset.drawn == '{name}'")

        def next_recording():
            time.sleep(1)  # far less than it takes to listen
            return timed("window.old = view; next.click()", "view != old && view.dataset.measured")

        time.sleep(5)  # as long as a browser takes to start
        show("The queue, from a new page", (load_queue() for _ in range(5)))
        visit(browser, address, "explore")
        until(browser, "window.Plotly")
        wide = [("emo_large", f"mfcc_sma[{n}]_amean") for n in range(1, 5)]
        show("A feature's plots", (plot(*each) for each in [("clinical", "cpps_db"), *wide]))
        visit(browser, address, "queue", task="vowel")
        browser.execute_script("app.keys.n()")
        until(browser, "view.dataset.measured")
        show("The next recording, drawn and measured", (next_recording() for _ in range(9)))
        opening = f"location.hash = '#/recording?id={long_id}'"
        show("20 minutes, drawn", [timed(opening, f"view.dataset.drawn == '{long_id}'")])
        sharp = "performance.getEntriesByType('resource').some((e) => e.name.includes('picture'))"
        zoom = "performance.clearResourceTimings(); app.keys['+']()"
        show("  zooming in, until sharp", (timed(zoom, sharp) for _ in range(9)))
        show("  its pitch and pauses, after that", [timed("", "view.dataset.measured")])


def main(count=10_000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        time_pages(folder, write_study(folder, count))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
