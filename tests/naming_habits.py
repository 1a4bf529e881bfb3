"""Synthetic study folders, each with its own seeded mix of the ways in which people name files."""

import datetime
import random
import uuid
from dataclasses import dataclass

NAMES = ["ada", "bo", "carmen", "dev", "elif", "femi", "gita", "hans", "ines", "jun", "kofi"]
NAMES += ["lena", "mateo", "noor", "olga", "piet"]
TASKS = [
    ["vowel", "ddk", "reading"],
    ["a", "i", "u"],
    ["sustained vowel", "pataka", "picture description", "rainbow passage"],
    ["lesen", "bild", "zahlen"],
    ["AH", "PATAKA"],
    ["MPT", "Cookie", "Bamboo"],
    ["phonation"],
    [""],
]
IDS = [
    lambda n, cohort, rng: f"P{n:02}",
    lambda n, cohort, rng: f"{n:03}",
    lambda n, cohort, rng: f"{n}",
    lambda n, cohort, rng: f"{1000 + 7 * n}",
    lambda n, cohort, rng: f"{cohort}{n:03}",
    lambda n, cohort, rng: f"{cohort}_{n:02}",
    lambda n, cohort, rng: f"subject {n}",
    lambda n, cohort, rng: f"{['BOS', 'NYU', 'UCL'][n % 3]}-{100 + n}",
    lambda n, cohort, rng: f"{1 + n % 2:02}-{n:03}",
    lambda n, cohort, rng: NAMES[n - 1].title(),
    lambda n, cohort, rng: "".join(rng.sample("BCDFGHJKLNPRTXZ", 2)) + f"{40 + n}",
    lambda n, cohort, rng: str(uuid.UUID(int=rng.getrandbits(128))),
    lambda n, cohort, rng: f"VOX2_{rng.getrandbits(40):010X}",
]
LABELS = [
    *(["V1", "V2", "V3"], ["visit1", "visit2", "visit3"], ["Session 1", "Session 2", "Session 3"]),
    *(["baseline", "month3", "month6"], ["pre", "post"], ["1", "2", "3"], ["T0", "T1", "T2"]),
    *(["ON", "OFF"], ["wk00", "wk12", "wk24"]),
]
DATES = ["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%d%b%Y", "%Y_%m_%d", "%y%m%d", "%m-%d-%Y"]
TAKES = ["{gap}{n}", "{gap}take{n}", "{gap}rep{n}", "{n}", " ({n})", "{gap}0{n}"]


@dataclass
class Folder:
    truth: dict  # each recording's path: its person, visit and score
    sheets: dict


def generate(seed):
    rng = random.Random(seed)
    gap, suffix = rng.choice("___- "), rng.choice([".wav", ".wav", ".WAV", ".flac", ".m4a"])
    make_id, tasks = rng.choice(IDS), rng.choice(TASKS)
    cohorts = rng.choice([["ALS", "HC"], ["PD", "CTRL"], ["patients", "controls"]])
    timing = rng.choice(["once", "labels", "dates"])
    labels = rng.choice(LABELS) if timing != "once" else [""]
    date_form, has_clock = rng.choice(DATES), rng.random() < 0.2
    take = rng.choice(TAKES) if tasks != [""] and rng.random() < 0.5 else None
    folders = rng.choice(
        [[], ["who"], ["who", "when"], ["cohort", "who"], ["cohort"], ["task"], ["when", "who"]]
    )
    in_name = [key for key in ("who", "when", "task") if key not in folders or rng.random() < 0.4]
    if rng.random() < 0.25:
        rng.shuffle(in_name)
    root = rng.choice(["", "", "audio/", "Data/Raw recordings/", "Study 2023/wav/"])
    prefix, ending = rng.choice(["", "", "", "MYSTUDY", "rec"]), rng.choice(["", "", "", "16k"])
    truth, people, visits = {}, [], []
    for n in range(1, rng.randint(5, 16) + 1):
        cohort = cohorts[n % 2]
        who = make_id(n, cohort, rng)
        people.append(f"{who},{cohort},{rng.randint(40, 80)},{rng.choice('FM')}\n")
        start = datetime.date(2023, 1, 1) + datetime.timedelta(rng.randrange(300))
        for visit, label in enumerate(labels[: len(labels) - (rng.random() < 0.2)] or labels):
            date = start + datetime.timedelta(90 * visit + rng.randrange(9))
            score = rng.randint(10, 48)
            scored = date + datetime.timedelta(rng.randrange(3) * (timing == "dates"))
            visits.append(f"{who},{label or 1},{scored},{score}\n")
            when = date.strftime(date_form) if timing == "dates" else label
            for at, task in enumerate(tasks):
                for attempt in range(1, 1 + (rng.randint(2, 3) if take else 1)):
                    if at and rng.random() < 0.1:
                        continue
                    keys = {"who": who, "when": when, "cohort": cohort}
                    keys["task"] = task.replace(" ", gap)
                    place = "".join(f"{keys[key]}/" for key in folders if keys[key])
                    if has_clock and timing == "dates":
                        keys["when"] += f"_{9 + at:02}{10 + attempt}{rng.randrange(60):02}"
                    name = gap.join(filter(None, [prefix, *(keys[key] for key in in_name)]))
                    name = name or "voice"
                    if take:  # Nobody glues a take's number to another number.
                        form = "{gap}{n}" if take == "{n}" and not name[-1].isalpha() else take
                        name += form.format(gap=gap, n=attempt)
                    name = gap.join(filter(None, [name, ending]))
                    truth[f"{root}{place}{name}{suffix}"] = (who, visit, score)
    header = rng.choice(["ID", "Participant", "subject_id", "Patient code", "Sample_ID", "Proband"])
    sheets = {}
    if rng.random() < 0.5:
        sheets["demographics.csv"] = f"{header},Group,Age,Sex\n" + "".join(people)
    if rng.random() < 0.5:
        sheets["clinic/visits.csv"] = f"{header},Visit,Date,ALSFRS-R\n" + "".join(visits)
    return Folder(truth, sheets)
