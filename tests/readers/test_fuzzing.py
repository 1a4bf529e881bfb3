"""Any bytes give a result or an InputError. The long run also bounds the time and memory."""

import itertools
import random
import re
import resource
import time
from contextlib import suppress

import pytest

import movement_files
import transcript_files
from speechmart.problems import InputError
from speechmart.readers.sheets import read_sheet
from speechmart.readers.textgrid import read_tiers
from study_folders import textgrid

PIECES = [
    *(bytes([mark]) for mark in b"\0\t\n\r \"'()*+,-./:;<=>@[\\]_{|}$%&#!0\x15\x1a\x1f\x80\xff"),
    *b"-1 1e308 1e999 -1e308 1e-320 nan inf null [] {} 99999999999999999999 --> 0:00 NA".split(),
    *(mark.encode() for mark in "²٣İ’\u2028\ufeff\u00a0Ⅷ"),
    *(b"\xff\xff\xff\x7f", b"\0\0\x80\x7f", b"\xff\xff\x7f\x7f", b"\\ud800", b"9" * 5000),
]


def mutate(data, rng, longest_run):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        if rng.random() < 0.3:
            at %= 300  # where the headers are
        piece = rng.choice([rng.choice(PIECES), data[other : other + rng.choice([1, 2, 5, 40])]])
        match rng.randrange(8):
            case 0:
                data = data[:at]
            case 1:
                data = data[:at] + data[at + rng.choice([1, 3, 30]) :]
            case 2:
                data = data[:at] + rng.randbytes(1) + data[at + 1 :]
            case 3:  # a long run finds the patterns that backtrack
                data = (
                    data[:at]
                    + piece * (rng.randrange(longest_run) // (len(piece) or 1))
                    + data[at:]
                )
            case 4:
                data = data[:at] + piece + data[at + len(piece) :]
            case 5:
                data = data[:at] + re.sub(
                    rb"\d[\d.]*", lambda _, new=piece: new, data[at:], count=1
                )
            case _:
                data = data[:at] + piece + data[at:]
    return data


def transcripts():
    layouts = [
        "{who}\n0 minutes {a} seconds\n{text}\n\n",
        "{who}\t\t00:00:{a:02}.000\t00:00:{b:02}.000\t{text}\n",
        "[00:00:{a:02}.000 --> 00:00:{b:02}.000] ({who}) {text}\n",
    ]
    files = [*transcript_files.six_formats().items(), ("a.slt", transcript_files.SALT)]
    files += [("a.txt", transcript_files.dialogue(layout)) for layout in layouts]
    table = transcript_files.dialogue("{a},{b},{who},{text}\n", head="start,end,speaker,text\n")
    tiers = [('TIER_ID="PAR"', ["a boy", "falls"]), ('TIER_ID="words" PARENT_REF="PAR"', ["a"])]
    files += [("a.csv", table), ("a.eaf", transcript_files.elan(*tiers))]

    def read(name, data):
        transcript = transcript_files.read(name, data)
        assert all(utterance.encode()[-1] in b".?!" for utterance in transcript.utterances)
        transcript_files.read(name, data, (3, 6))

    return [(name, text.encode()) for name, text in files], read


def textgrids():
    long = textgrid({"words": [(0, 1, "één"), (1, 2, ""), (2, 3, 'say ""hi""')], "b": []})
    short = transcript_files.textgrid(words=["a", "b"], phones=["c"])
    files = [("", long.encode()), ("", short.encode()), ("", long.encode("utf-16"))]
    return files, lambda _, data: read_tiers(data)


def movement():
    times = movement_files.clock(seconds=0.3)
    positions = movement_files.mouth(times)
    files = [(name, write(times, positions)) for name, write in movement_files.FORMATS.items()]
    files.append(("a.mat", movement_files.mat(times, positions, compress=True)))
    return files, movement_files.read


def sheets():
    texts = [
        'Title\n\nid,date,score,note\nA,2024-03-31,"1,234.5",x\nB,1 Mar 2024,95%,"a\nb"\nMean,3\n',
        "sep=;\nid;date;score\n1;31.03.2024;1,5\n2;45000;1.234,5\n\n* a footnote\n",
        "id\tdate\tscore\r\n1\t3/31/24\t−1e3\r\n2\t20240331\tNA\r\n",
    ]

    def read(name, data):
        sheet = read_sheet(name, data, expect=["id"])
        sheet.numeric(faults=[])
        for column in sheet.columns[:3]:
            sheet.dates(column, [])

    return [("a.csv", text.encode()) for text in texts], read


FAMILIES = [transcripts, textgrids, movement, sheets]


def trials(family, longest_run):
    """Reads one damaged file after another, and yields each one's seed."""
    files, read = family()
    for seed in itertools.count():
        rng = random.Random(seed)
        name, data = rng.choice(files)
        try:
            with suppress(InputError):
                read(name, mutate(data, rng, longest_run))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
        yield seed


@pytest.mark.parametrize("family", FAMILIES)
def test_damage_gives_a_result_or_a_refusal(family):
    assert len(list(itertools.islice(trials(family, 500), 300))) == 300


@pytest.mark.long
@pytest.mark.parametrize("family", FAMILIES)
def test_two_minutes_of_damage_stay_within_the_limits(family):
    start = last = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for seed in trials(family, 100_000):
        assert time.process_time() - last < 10, f"seed {seed} hangs"
        if (last := time.process_time()) - start > 120:
            break
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 10 * peak
