"""Alignment on public recordings: word times, finding tasks, the checks, precision and cost.

python benchmarks/alignment.py [words] [tasks] [sentences] [precision] [cost] [--held-out]

Every second speaker was used to develop the method, and the others are shown as held out.
`--held-out` takes only those. Needs ../shared, and `words` needs sox and ffmpeg.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal
from threadpoolctl import threadpool_limits

from speechmart.features.aligned import ALIGNED
from speechmart.features.aligned.alignment import alignment_of
from speechmart.features.aligned.cepstra import STEP_S, Spectra, unliftered
from speechmart.features.aligned.model import VOWELS
from speechmart.features.aligned.pronunciation import Prompt
from speechmart.features.base import Sample
from speechmart.features.registry import feature_set, reader
from speechmart.features.spans.finding import Target, find_tasks
from speechmart.features.spans.locating import Search, locate
from speechmart.inventory.recording import ListedRecording
from speechmart.readers.audio import Audio
from speechmart.readers.base import Reading
from speechmart.settings.study import Study

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from read_speech import CAPE_V, EMUR, aligned, emur, slowed

DATA = Path(__file__).resolve().parents[2] / "shared/data"
STUDY = Study(folder=DATA, name="alignment")
RATE = STUDY.audio.sample_rate


def read(path):
    audio, options = reader("audio"), STUDY.audio.model_dump()
    track = audio.decode(path.name, path.read_bytes(), options)
    return audio.select(track, None, options).signal.samples


def cut(samples, start_s, end_s):
    return samples[round(start_s * RATE) : round(end_s * RATE)]


def with_halves(table, speakers):
    """Only the chosen slice of the speakers, each marked with their half."""
    people = sorted(set(table.participant))
    half = np.where(table.participant.isin(people[::2]), "developed", "held out")
    return table.assign(half=half)[table.participant.isin(people[speakers])]


def pvqd(speakers):
    times = pd.read_csv(DATA / "pvqd/times.csv").query("end < 100")  # one time is a slip
    scores = pd.read_csv(DATA / "pvqd/scores.csv")
    scores["is_severe"] = scores.severity > scores.severity.quantile(0.8)
    return with_halves(times.merge(scores), speakers)


def pvqd_sentences(speakers):
    for person, rows in pvqd(speakers).groupby("participant"):
        samples = read(DATA / f"pvqd/audio/{person}.flac")
        for row in rows[rows.label.isin(CAPE_V)].itertuples():
            about = {"participant": person, "half": row.half, "is_severe": row.is_severe}
            yield about, CAPE_V[row.label], cut(samples, row.start, row.end)


def speechocean_sentences(speakers):
    for row in with_halves(pd.read_csv(DATA / "speechocean/sentences.csv"), speakers).itertuples():
        about = {"participant": row.participant, "half": row.half, "accuracy": row.accuracy}
        yield about, row.text, read(DATA / "speechocean" / row.path)


def as_a_run_does(samples, text):
    """The span, the sample, its `aligned` values and the codes of its problems."""

    def select(span):
        return Reading(Audio(cut(samples, *span) if span else samples, RATE))

    span, reading, sample = locate(select, None, Search(text, may_trim=True), None)
    values = ALIGNED.extract(sample, {"not_english": None})
    return span, sample, values, {problem.code for problem in reading.problems + values.problems}


def show(title, table, columns):
    parts = {"all": table, **dict(list(table.groupby("half")))}
    if "is_severe" in table:
        parts["most severe fifth"] = table[table.is_severe]
    shares = {name: 100 * part[columns].astype(float).mean() for name, part in parts.items()}
    print(f"\n{title}, % of {len(table)}\n{pd.DataFrame(shares).round(1)}", flush=True)


def by_command(command):
    def slow(samples):
        done = subprocess.run(command.split(), input=samples.tobytes(), capture_output=True)
        done.check_returncode()
        return np.frombuffer(done.stdout, np.int16)

    return slow


def phase_vocoder(samples, window=512):
    sizes = {"nperseg": window, "noverlap": 3 * window // 4}
    spectra = signal.stft(samples.astype(float), **sizes)[2]
    frames, parts = np.divmod(np.arange(3 * (spectra.shape[1] - 1)), 3)
    early, late = spectra[:, frames], spectra[:, frames + 1]
    turns = np.angle(late) - np.angle(early)
    phases = np.angle(spectra[:, :1]) + turns.cumsum(axis=1) - turns
    levels = abs(early) + parts / 3 * (abs(late) - abs(early))
    return signal.istft(levels * np.exp(1j * phases), **sizes)[1].astype(np.int16)


RAW = f"-t raw -r {RATE} -e signed -b 16 -c 1 -"
FFMPEG = f"ffmpeg -f s16le -ar {RATE} -ac 1 -i - -af {{}} -f s16le -"
SLOWERS = {
    "Praat's overlap-add": slowed,
    "a phase vocoder": phase_vocoder,
    "sox tempo -s": by_command(f"sox {RAW} {RAW} tempo -s {1 / 3}"),
    "Rubber Band": by_command(FFMPEG.format(f"rubberband=tempo={1 / 3}")),
    "ffmpeg atempo": by_command(FFMPEG.format(f"atempo={3**-0.5},atempo={3**-0.5}")),
}


def delay_s(samples, slow):
    """Most tools shift the sound as they slow it. This is the shift that best matches spectra."""
    usual, found = (unliftered(Spectra.measure(x, RATE).cepstra())[:, :6] for x in (samples, slow))
    usual_s, found_s = (STEP_S * (np.arange(len(each)) + 0.5) for each in (usual, found))

    def distance(delay):
        expected = [np.interp((found_s - delay) / 3, usual_s, each) for each in usual.T]
        return np.var(found - np.transpose(expected), axis=0).sum()

    return min(np.arange(-0.2, 0.2, 0.005), key=distance)


def with_pauses(samples, times, room, first, random):
    """A pause before every third word, of digital silence, white noise or the room's own noise."""
    times = times.copy()
    for word in range(first, len(times), 3):
        size = round(random.uniform(0.3, 1.2) * RATE)
        noises = np.zeros(size), random.normal(0, room.std(), size), np.resize(room, size)
        samples = np.insert(samples, round(times[word, 0] * RATE), random.choice(noises))
        times[word:] += size / RATE
    return samples, times


def show_edges(title, cases):
    errors = []
    for samples, times, text in cases:
        found = {word.number: word[1:3] for word in aligned(samples, text).words}
        errors += [found.get(n, (np.inf,) * 2) - each for n, each in enumerate(times)]
    sizes = np.abs(errors).ravel()
    shares = ", ".join(f"{np.mean(sizes <= ms / 1000):.1%} in {ms} ms" for ms in (50, 100))
    print(f"emur {title}: {sizes.size} edges, {shares}; median {1000 * np.median(sizes):.0f} ms")


def words(speakers):
    spoken, random = [emur(DATA.parent, number) for number in EMUR], np.random.default_rng(1)
    show_edges("as spoken", [(samples, times, text) for samples, text, times in spoken])
    for name, slow_down in SLOWERS.items():
        slow = [slow_down(samples) for samples, _, _ in spoken]
        delay = np.median([delay_s(case[0], each) for case, each in zip(spoken, slow, strict=True)])
        cases = [
            (*with_pauses(each, 3 * times + delay, cut(samples, 0, 0.15), first, random), text)
            for (samples, text, times), each in zip(spoken, slow, strict=True)
            for first in (1, 2, 3)
        ]
        show_edges(f"slowed by {name}, which shifts it {1000 * delay:.0f} ms", cases)


def tasks(speakers):
    targets = {name: Target(text=text) for name, text in CAPE_V.items()}
    targets |= {vowel: Target("phonation", vowel=vowel) for vowel in "ai"}
    table, unlisted = pvqd(speakers), 0
    for person, rows in table.groupby("participant"):
        spectra = Spectra.measure(read(DATA / f"pvqd/audio/{person}.flac"), RATE)
        found = dict(zip(targets, find_tasks(spectra, list(targets.values())), strict=True))
        unlisted += bool(found["i"]) and "i" not in set(rows.label)
        for row in rows.itertuples():
            start, end = (found[row.label] or [(0, 0)])[0]
            shared = max(min(end, row.end) - max(start, row.start), 0)
            table.loc[row.Index, "overlap"] = shared / (max(end, row.end) - min(start, row.start))
    is_sentence = table.label.isin(CAPE_V)
    table["found"] = table.overlap >= np.where(is_sentence, 0.75, 0.6)
    show("PVQD sentences that overlap their times by 0.75", table[is_sentence], ["found"])
    show("PVQD vowels that overlap their times by 0.6", table[~is_sentence], ["found"])
    print(f"An /i/ was found in {unlisted} files whose times list none.")


def spliced(samples, other, at_s, random):
    """`other` put in at a time, between 8 dB softer and 1 dB louder."""
    levels = [np.percentile(np.abs(each.astype(float)), 98) for each in (samples, other)]
    other = np.clip(other * levels[0] / levels[1] * random.uniform(0.4, 1.1), -32767, 32767)
    return np.insert(samples, min(round(at_s * RATE), samples.size), other.astype(np.int16))


def sentences(speakers):
    """Each sentence as it is, with another's prompt, and with another voice in it."""
    for name, source in {"PVQD": pvqd_sentences, "speechocean": speechocean_sentences}.items():
        cases, rows, random = list(source(speakers)), [], np.random.default_rng(0)
        for about, text, samples in cases:
            span, sample, _, codes = as_a_run_does(samples, text)
            alignment = alignment_of(sample)
            expected = sum(phone in VOWELS for ways in Prompt.of(text).sounds for phone in ways[0])
            row = about | {
                "every word aligned": alignment.share_said == 1,
                "aligned": bool(alignment.words),
                "syllables within 15%": abs(len(alignment.syllables_s) / expected - 1) <= 0.15,
                "right text listed": "wrong_text" in codes,
                "one voice listed": bool(codes & {"second_voice", "other_speech"}),
                "clean but cut": span is not None,
            }
            others = [
                c for c in cases if c[1] != text and c[0]["participant"] != row["participant"]
            ]
            _, other_text, other = others[random.integers(len(others))]
            row["wrong text listed"] = "wrong_text" in as_a_run_does(samples, other_text)[3]
            middle_s = sample.start_s + alignment.words[len(alignment.words) // 2].start_s
            places = {"before": 0, "inside": middle_s, "after": samples.size / RATE}
            place = random.choice(list(places))
            codes = as_a_run_does(spliced(samples, other, places[place], random), text)[3]
            is_listed = bool(codes & {"second_voice", "other_speech"})
            row["second voice listed"] = row[f"  {place}"] = is_listed
            row["  or as wrong text"] = bool(codes)
            rows.append(row)
        table = pd.DataFrame(rows)
        show(name, table, [column for column in table if column not in about])


def precision(speakers):
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GroupKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    cases = list(speechocean_sentences(speakers))
    table = pd.DataFrame([about for about, _, _ in cases])
    values = pd.DataFrame(
        [as_a_run_does(samples, text)[2].values for _, text, samples in cases],
        columns=[feature.name for feature in ALIGNED.catalog({})],
    )
    parts = {"all": table, **dict(list(table.groupby("half")))}
    values["ridge on all, by speaker"] = cross_val_predict(
        make_pipeline(StandardScaler(), Ridge(10)),
        values.dropna(axis=1),
        table.accuracy,
        groups=table.participant,
        cv=GroupKFold(5),
    )
    correlations = {name: values.corrwith(part.accuracy) for name, part in parts.items()}
    print(f"\nspeechocean: r with experts' accuracy\n{pd.DataFrame(correlations).round(2)}")


def cost(speakers):
    recording = ListedRecording("P", "1", "read", "1", "1", {}, "")
    acoustic = [feature_set(name) for name in ("egemaps", "emo_large", "praat", "compare")]
    for name, source in {"PVQD": pvqd_sentences, "speechocean": speechocean_sentences}.items():
        seconds = []
        for _, text, samples in source(slice(1, None, 12)):
            start = time.process_time()
            as_a_run_does(samples, text)
            middle, sample = time.process_time(), Sample({"audio": Audio(samples, RATE)})
            for chosen in acoustic:
                chosen.extract(sample, chosen.options(STUDY, recording))
            seconds.append((middle - start, time.process_time() - middle, samples.size / RATE))
        ours, theirs, audio = np.sum(seconds[1:], axis=0)  # the first loads the libraries
        print(
            f"{name}: {ours / audio:.3f} s of CPU a second, "
            f"which is {ours / theirs:.2f} of the four acoustic sets'"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (words, tasks, sentences, precision, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--held-out", action="store_true")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for part in arguments.parts:
            parts[part](slice(1, None, 2) if arguments.held_out else slice(None))
