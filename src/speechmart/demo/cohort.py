"""The synthetic participants and their visits. Every modality is drawn from these."""

import zlib
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

SEED = 2020
CONTROLS, PATIENTS = 6, 10
RETEST_DAYS = (0, 3, 6)
FOLLOW_UP_DAYS = (90, 180)
MISSED_SHARE = 0.08
DECLINE_PER_YEAR = 0.5
DECLINE_SPREAD = 0.2  # the SD of the logarithm of a patient's own rate
SLOWING = 0.4  # in the active arm
GOOD_AND_BAD_DAYS = 0.025  # the SD of a patient's severity from day to day
ARMS = ("placebo", "active", "active", "placebo")
SENTENCE = "Bamboo walls are popular."


@dataclass(frozen=True)
class Visit:
    participant: str
    cohort: str
    sex: str
    age: int
    date: date
    day: int
    arm: str  # empty for a control
    stage: float  # of the disease: 0 is healthy, 1 is severe dysarthria
    severity: float  # how the speech sounds on the day, on the same scale

    def stem(self, task: str) -> str:
        """Where a task's file goes, below its modality's folder."""
        return f"{self.participant}/{self.date}/{task}"

    def traits(self, topic: str) -> np.random.Generator:
        """Draws that stay the same at each of a participant's visits."""
        return _generator(self.participant, topic)

    def chance(self, topic: str) -> np.random.Generator:
        """Draws that differ from visit to visit."""
        return _generator(self.participant, self.day, topic)


def _generator(*keys: object) -> np.random.Generator:
    return np.random.default_rng([SEED, zlib.crc32(repr(keys).encode())])


def plan_visits(controls: int = CONTROLS, patients: int = PATIENTS) -> list[Visit]:
    """A week of retests with a few missed, then follow-up at which each patient has declined."""
    people = [(f"C{n + 1:02}", "control", 0.0) for n in range(controls)] + [
        (f"D{n + 1:02}", "dysarthric", float(severity))
        for n, severity in enumerate(np.linspace(0.1, 0.75, patients))
    ]
    visits = []
    for number, (participant, cohort, baseline) in enumerate(people):
        draws = _generator(participant)
        start = date(2024, 3, 4) + timedelta(int(draws.integers(28)))
        age, sex = int(draws.integers(45, 76)), "FM"[number % 2]
        arm = ARMS[(number - controls) % len(ARMS)] if baseline else ""
        own_rate = np.exp(_generator(participant, "decline").normal(0, DECLINE_SPREAD))
        per_day = DECLINE_PER_YEAR / 365 * own_rate * (1 - SLOWING * (arm == "active"))
        for day in RETEST_DAYS + FOLLOW_UP_DAYS:
            if day and draws.random() < MISSED_SHARE:
                continue
            stage = baseline and min(1.0, baseline + per_day * day)
            form = _generator(participant, day, "form").normal(0, GOOD_AND_BAD_DAYS)
            severity = stage and float(np.clip(stage + form, 0, 1.05))
            when = start + timedelta(day)
            visits.append(Visit(participant, cohort, sex, age, when, day, arm, stage, severity))
    return visits
