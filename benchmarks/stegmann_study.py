"""A synthetic study with the shape of Stegmann 2020: 611 sessions of two 4 s recordings."""

from datetime import date, timedelta

import numpy as np
import soxr

from speechmart.demo import synthesis

SETS = ("egemaps", "emo_large", "praat")
COHORTS = {"als": (72, 7, 430), "healthy": (22, 7, 132), "cognitive": (25, 2, 49)}
FOLLOWED = ("als", "healthy")
DECLINE_STARTS = date(2024, 3, 1)  # after everyone's first week
TASKS = ("vowel", "sentence")
SECONDS = 4
SETTINGS = """name = "synthetic"
[[recordings]]
path = "audio/{{cohort}}/{{participant}}/{{session}}/{{task}}.wav"
[tasks]
vowel = "phonation"
sentence = "sentence"
[features]
sets = {sets}
"""


def sessions(times=1.0):
    """Cohort, participant and date of each session, with `times` as many people."""
    random = np.random.default_rng(0)
    for cohort, (people, days, total) in COHORTS.items():
        people, total = round(people * times), round(total * times)
        later = people + random.permutation(people * (days - 1))[: total - people]
        for cell in [*range(people), *sorted(later)]:
            day, person = divmod(int(cell), people)
            yield cohort, f"{cohort}{person:04}", date(2024, 1, 1) + timedelta(person % 50 + day)


def a_years_follow_up(times=1.0):
    """The same study, in which the ALS and healthy cohorts come back every three months.

    Each visit is up to a week early or late, and at each a twentieth of the people have left.
    """
    random, listed = np.random.default_rng(1), list(sessions(times))
    yield from listed
    firsts = {(cohort, person): day for cohort, person, day in reversed(listed)}
    for (cohort, person), first in sorted(firsts.items()):
        for visit in range(1, min(5, random.geometric(0.05)) if cohort in FOLLOWED else 0):
            yield cohort, person, first + timedelta(91 * visit + int(random.integers(-7, 8)))


def path_of(folder, cohort, participant, day, task):
    path = folder / "audio" / cohort / participant / str(day) / f"{task}.wav"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_settings(folder, sets=SETS):
    (folder / "study.toml").write_text(SETTINGS.format(sets=list(sets)))


def _said_anew(sound, random):
    """Its pace wavers in its own way, or two sessions would rightly be found to be one take."""
    places = np.arange(sound.size)
    pace = np.interp(places, np.linspace(0, sound.size, 40), random.uniform(0.92, 1.08, 40))
    return np.interp(np.cumsum(pace), places, sound)


def write_audio(folder, listed):
    text = "The supermarket chain shut down because of poor management, and we walked home slowly."
    spoken = [synthesis.speak(text, voice) for voice in ("Male1", "Male3", "Female1", "Female2")]
    for cohort, participant, day in listed:
        person = np.random.default_rng(list(participant.encode()))
        visit = np.random.default_rng([day.toordinal(), *participant.encode()])
        seed, tract = int(visit.integers(2**31)), person.normal(1, 0.05) + visit.normal(0, 0.02)
        pitch_hz = person.uniform(90, 230) * visit.normal(1, 0.04)
        years = max(0, (day - DECLINE_STARTS).days) / 365
        pitch_hz /= 1 + 0.15 * years * (cohort == "als")
        sounds = {
            "vowel": synthesis.vowel(pitch_hz, SECONDS - 0.4, seed, tract_scale=tract),
            "sentence": _said_anew(soxr.resample(spoken[person.integers(4)], tract, 1), visit),
        }
        for task, sound in sounds.items():
            sound = np.resize(sound, round((SECONDS - 0.4) * synthesis.RATE))
            heard = synthesis.in_room(
                sound * visit.uniform(0.5, 1), visit.uniform(25, 40), 0.2, seed
            )
            path_of(folder, cohort, participant, day, task).write_bytes(synthesis.wav_bytes(heard))
