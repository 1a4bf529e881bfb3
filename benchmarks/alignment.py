"""Alignment on public recordings: word times, finding tasks, the checks, precision and cost.

python benchmarks/alignment.py [words] [tasks] [sentences] [precision] [cost] [--held-out]

Every second speaker was used to develop the method, and the others are shown as held out.
`--held-out` takes only those. Needs ../shared.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
from praatio import textgrid
from threadpoolctl import threadpool_limits

from speechmart.features.aligned import ALIGNED
from speechmart.features.aligned.alignment import align, alignment_of
from speechmart.features.aligned.cepstra import Spectra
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
from read_speech import CAPE_V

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


def slowed(samples, times, random):
    """Three times slower by Praat's overlap-add, with a pause of 0.8 s before every third word."""
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably (1)")
    sound = parselmouth.Sound(samples.astype(float), RATE)
    slow = parselmouth.praat.call(sound, "Lengthen (overlap-add)", 75, 600, 3).values[0]
    times = 3 * times
    for word in range(2, len(times), 3):
        pause = random.normal(0, cut(samples, 0, 0.15).std(), round(0.8 * RATE))
        slow = np.insert(slow, round(times[word, 0] * RATE), pause)
        times[word:] += 0.8
    return slow.astype(np.int16), times


def words(speakers):
    errors, random = {"as spoken": [], "slowed": []}, np.random.default_rng(0)
    for path in sorted((DATA / "emur").glob("*.wav")):
        tier = textgrid.openTextgrid(str(path.with_suffix(".TextGrid")), False).getTier("Text")
        spoken = read(path), np.array([word[:2] for word in tier.entries if word.label != "*"])
        prompt = Prompt.of(path.with_suffix(".txt").read_text())
        for name, (samples, times) in zip(errors, [spoken, slowed(*spoken, random)], strict=True):
            found = {w.number: w[1:3] for w in align(Spectra.measure(samples, RATE), prompt).words}
            errors[name] += [found.get(n, (np.inf,) * 2) - each for n, each in enumerate(times)]
    for name, found in errors.items():
        sizes = np.abs(found).ravel()
        shares = ", ".join(f"{np.mean(sizes <= ms / 1000):.0%} in {ms} ms" for ms in (50, 100, 150))
        print(f"emur {name}: {sizes.size} edges, {shares}; median {1000 * np.median(sizes):.0f} ms")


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
    """Each sentence as it is; then every second with another's prompt, or another voice in it."""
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
            if random.random() < 0.5:
                row["wrong text listed"] = "wrong_text" in as_a_run_does(samples, other_text)[3]
            else:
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
