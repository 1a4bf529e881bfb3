"""Writes the synthetic study: every modality's files, the sheets and study.toml."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from speechmart.demo import audio, model, movement, transcripts
from speechmart.demo.cohort import SENTENCE, Visit, plan_visits
from speechmart.problems import InputError

MARK = "# A synthetic study, written by `speechmart demo`. No real person was recorded.\n"
SETTINGS = f"""{MARK}name = "synthetic-demo"

[tasks]
vowel = {{ kind = "phonation", vowel = "a" }}
sentence = {{ kind = "sentence", text = "{SENTENCE}" }}
ddk = "ddk"
picture = "connected"

[repeatability]
window_days = 7

[endpoints]
compare = {{ cohort = "control", arm = "placebo" }}  # without `arm`, the trial stays blind
anchors = {{ bulbar_score = -1 }}

[[participants]]
path = "participants.csv"
columns = {{ arm = "arm" }}

[[assessments]]
path = "scores.csv"
columns = {{ participant = "ID", date = "Date", intelligibility_pct = "Intelligibility (%)", \
speaking_rate_wpm = "Rate (WPM)", bulbar_score = "Bulbar score" }}
"""


def _write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def _scores(visit: Visit) -> tuple[object, ...]:
    """Rate falls first, and intelligibility later, as they do in ALS.

    The bulbar score runs from 12 down to 0, like that part of the ALSFRS-R.
    """
    noise = visit.chance("scores").normal(size=3)
    intelligibility = min(100, 99 - 60 * visit.severity**2 + 1.5 * noise[0])
    rate = 190 - 130 * visit.severity + 6 * noise[1]
    bulbar = min(12, round(12 - 10 * visit.stage + 0.6 * noise[2])) if visit.stage else 12
    return visit.participant, visit.date, round(intelligibility, 1), round(rate, 1), bulbar


def _write_sheets(folder: Path, visits: list[Visit]) -> None:
    people = dict.fromkeys((v.participant, v.cohort, v.age, v.sex, v.arm) for v in visits)
    _write_sheet(
        folder / "participants.csv", ["participant", "cohort", "age", "sex", "arm"], people
    )
    header = ["ID", "Date", "Intelligibility (%)", "Rate (WPM)", "Bulbar score"]
    _write_sheet(folder / "scores.csv", header, map(_scores, visits))


def _require_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder for the demo.")
    folder.mkdir(parents=True, exist_ok=True)


def write_tutorial_files(folder: Path) -> None:
    """Recordings and sheets with no study.toml. One recording has the examiner in it."""
    _require_empty(folder)
    visits = plan_visits()
    _write_sheets(folder, visits)
    audio.write(folder, visits)
    audio.add_examiner(folder, [visit for visit in visits if visit.participant == "D09"][1])
    (folder / "README.md").write_text("These files are synthetic. No real person was recorded.\n")


def write_demo(folder: Path, visits: list[Visit] | None = None) -> None:
    """An earlier demo in `folder` is left as it is, with any edits. Anything else is refused."""
    settings, unfinished = folder / "study.toml", folder / ".demo-unfinished"
    if settings.is_file() and settings.read_bytes().startswith(MARK.strip().encode()):
        return
    if not unfinished.exists():
        _require_empty(folder)
    unfinished.touch()
    visits = visits or plan_visits()
    _write_sheets(folder, visits)
    pieces = [part.write(folder, visits) for part in (audio, movement, transcripts, model)]
    text = "\n\n".join(piece.strip() for piece in [SETTINGS, *pieces])
    settings.write_text(f"{text}\n", encoding="utf-8")
    unfinished.unlink()
