"""Finds each task in a recording of a whole visit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speechmart.features.aligned.adaptation import search_adapted
from speechmart.features.aligned.alignment import align
from speechmart.features.aligned.cepstra import STEP_S, Mask, Spectra, runs, to_frames, to_mask
from speechmart.features.aligned.network import ASIDE, OTHER, PAUSE, PromptNetwork
from speechmart.features.aligned.pronunciation import Prompt
from speechmart.features.spans.repetitions import find_repetitions
from speechmart.features.spans.trimming import reading_span, widen
from speechmart.features.spans.vowels import find_steady, find_vowels
from speechmart.readers.base import Span

MARGIN_S = 0.1  # kept on either side of a task, unless another is nearer
LOOK_S = 1.0  # how far around a rough find its words are looked for
TASK_COST = 20


class Target(NamedTuple):
    """What to look for: a text to be read, a held vowel or repeated syllables."""

    kind: str | None = None
    text: str | None = None
    vowel: str | None = None


def find_tasks(spectra: Spectra, targets: Sequence[Target]) -> list[list[Span]]:
    """For each target, the attempts at it. The one to use is first: the last whole reading of a
    text, and the longest of anything else."""
    is_steady = find_steady(spectra)
    texts = [target.text for target in targets if target.text and Prompt.of(target.text).words]
    read = dict(zip(texts, _find_texts(spectra, texts, is_steady), strict=True))
    is_read = to_mask([span for spans in read.values() for span in spans], is_steady.size)
    wanted = {target.vowel for target in targets if target.kind == "phonation" and target.vowel}
    vowels = find_vowels(spectra, is_steady, is_read, wanted)

    def attempts(target: Target) -> list[Span]:
        if target.text:
            return read.get(target.text, [])
        if target.kind == "ddk":
            spans = find_repetitions(spectra, is_read | is_steady)
        else:
            spans = [span for span, vowel in vowels if target.vowel in (vowel, None)]
        return sorted(spans, key=lambda span: span[0] - span[1])

    found = [attempts(target) for target in targets]
    everything = [span for spans in found for span in spans]
    return [
        [widen(span, MARGIN_S, everything, spectra.duration_s) for span in spans] for spans in found
    ]


def _find_texts(spectra: Spectra, texts: Sequence[str], is_steady: Mask) -> list[list[Span]]:
    """Each rough find is aligned again on its own, since each may be in another voice."""
    prompts = [Prompt.of(text) for text in texts]
    rough = _find_roughly(spectra, prompts, is_steady) if prompts else []
    taken = [span for _, span in rough]
    taken += [(a * STEP_S, b * STEP_S) for a, b in runs(is_steady) if is_steady[a]]
    whole: list[list[Span]] = [[] for _ in prompts]
    doubtful: list[list[tuple[float, Span]]] = [[] for _ in prompts]
    for index, (first_s, last_s) in rough:
        apart = [span for span in taken if span[1] <= first_s or span[0] >= last_s]
        start_s = max(0, first_s - LOOK_S, *(end for _, end in apart if end <= first_s))
        end_s = min([last_s + LOOK_S, *(start for start, _ in apart if start >= last_s)])
        alignment = align(spectra.between(start_s, end_s), prompts[index])
        if alignment.words:
            start, end = reading_span(alignment)
            span = start_s + start, start_s + end
            if alignment.is_whole_reading:
                whole[index].insert(0, span)
            elif is_steady[to_frames(*span)].mean() < 0.5:  # or else it is a held vowel
                doubtful[index].append((alignment.mismatch - 3 * alignment.share_said, span))
    return [
        sure or [span for _, span in sorted(unsure)[:1]]
        for sure, unsure in zip(whole, doubtful, strict=True)
    ]


def _find_roughly(
    spectra: Spectra, prompts: Sequence[Prompt], is_steady: Mask
) -> list[tuple[int, Span]]:
    """Each stretch that sounds more like a prompt than like other speech, with its index."""
    network = PromptNetwork()
    between, entry = network.gap(PAUSE, 1), network.gap(PAUSE, 1)
    other = network.other_speech(between, OTHER)
    network.link([between], [entry], TASK_COST)
    network.starts, network.ends = {between: 0, other: 0, entry: TASK_COST}, {between: 0, other: 0}
    owners: list[int] = []
    for index, prompt in enumerate(prompts):
        said, pauses = network.prompt(prompt.sounds, entry, between, len(owners))
        network.starts |= dict.fromkeys(said[0], TASK_COST)
        network.ends |= dict.fromkeys(said[-1], 0)
        for pause in pauses[:-1]:
            network.other_speech(pause, ASIDE)
        owners += [index] * len(prompt.words)
    # One task may be far softer than another, so only the room's own level counts as quiet.
    path, _ = search_adapted(network, spectra, spectra.quiet_db - spectra.level_db, is_steady)
    found = []
    for first, end in runs(path.state == network.firsts[entry]):
        spoken = (first + np.flatnonzero(path.word[first:end] >= 0)).tolist()
        if spoken:
            span = spoken[0] * STEP_S, (spoken[-1] + 1) * STEP_S
            found.append((owners[path.word[spoken[0]]], span))
    return found
