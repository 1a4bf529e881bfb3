"""The US English acoustic model in pocketsphinx's wheel, scored with NumPy.

pocketsphinx's own search prunes, and gives up on speech that is far from its model. Reading the
model here lets the search be exhaustive, and is several times quicker.

A phone has three states in a row. A state in a given context is a *senone*: a weighting of its
phone's 128 Gaussians, in each of three streams (cepstra, their slopes and their curvatures).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.float32]  # one row a frame
Indices = NDArray[np.intp]

STATES, STREAMS, GAUSSIANS, CEPSTRA = 3, 3, 128, 13
_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
VOWELS = tuple(_VOWELS.split())
PHONES = (*VOWELS, *_CONSONANTS.split())
SILENCE = "SIL"
NOISES = (SILENCE, "+NSN+")
INSIDE, FIRST, LAST, ALONE = range(4)  # a phone's place in its word, as the model numbers them
WEIGHT_STEP = 1024 * np.log(1.0001)  # weights are stored as negative logarithms in this unit
SMALLEST_VARIANCE = 0.1  # a few Gaussians were fitted to one frame, and have none


def model_folder() -> Path:
    """Found without importing pocketsphinx, of which only the files are used."""
    spec = find_spec("pocketsphinx")
    if spec is None or spec.origin is None:
        raise ImportError("pocketsphinx is not installed")
    return Path(spec.origin).parent / "model" / "en-us"


@dataclass(frozen=True)
class AcousticModel:
    phones: dict[str, int]
    in_context: NDArray[np.int32]  # senone sequences by place, phone, left and right neighbour
    sequences: NDArray[np.int16]  # three senones each; the first rows are the phones alone
    phone_of: Indices  # by senone
    weights: Frames  # stream × senone × Gaussian
    means: Frames  # phone × stream × Gaussian × cepstrum
    precisions: Frames
    quadratic: Frames  # the log densities as coefficients of x², x and 1
    stay: Frames  # by phone and state, the probability of staying another frame

    def senones(self, phone: str, left: str, right: str, place: int) -> list[int]:
        index = self.in_context[place, self.phones[phone], self.phones[left], self.phones[right]]
        return list(self.sequences[index].tolist())

    def plain_senones(self, phones: Sequence[str]) -> Indices:
        """The senones of phones in no particular context, one row a phone."""
        return self.sequences[[self.phones[phone] for phone in phones]].astype(np.intp)

    def typical_frames(self, phone: str) -> float:
        """The phone's mean length in the speech that the model was trained on."""
        return float((1 / (1 - self.stay[self.phones[phone]])).sum())

    def score(self, features: Frames, senones: Indices) -> Frames:
        """The log likelihood of each frame, in one row for each of `senones`."""
        terms, owners = _terms(features), self.phone_of[senones]
        scores = np.empty((senones.size, len(features)), np.float32)
        for phone in np.unique(owners):
            densities, peak = self._densities(terms, phone)
            rows = np.flatnonzero(owners == phone)
            mixed = self.weights[:, senones[rows]] @ densities
            scores[rows] = np.log(mixed.prod(axis=0)) + peak
        return scores

    def expected(self, features: Frames, senones: Indices) -> tuple[Frames, Frames, Frames]:
        """For frames that each have one senone: the log likelihood, and the cepstra that the
        model expects, with their precisions."""
        terms, owners = _terms(features), self.phone_of[senones]
        scores = np.empty(len(features), np.float32)
        means, precisions = np.empty((2, len(features), CEPSTRA), np.float32)
        for phone in np.unique(owners):
            rows = np.flatnonzero(owners == phone)
            densities, peak = self._densities(terms[:, :, rows], phone)
            shares = self.weights[:, senones[rows]] * densities.transpose(0, 2, 1)
            totals = shares.sum(axis=2)
            scores[rows] = np.log(totals.prod(axis=0)) + peak
            shares = shares[0] / totals[0][:, None]
            precisions[rows] = shares @ self.precisions[phone, 0]
            means[rows] = shares @ (self.precisions[phone, 0] * self.means[phone, 0])
            means[rows] /= precisions[rows]
        return scores, means, precisions

    def _densities(self, terms: Frames, phone: int) -> tuple[Frames, Frames]:
        """Each Gaussian's density as a share of its stream's highest, and the log of those."""
        logs = self.quadratic[phone] @ terms
        peaks = logs.max(axis=1, keepdims=True)
        logs -= peaks
        np.maximum(logs, -40, out=logs)  # subnormal numbers are many times slower
        return np.exp(logs, out=logs), peaks.sum(axis=(0, 1))


def _terms(features: Frames) -> Frames:
    streams = features.T.reshape(STREAMS, CEPSTRA, len(features))
    return np.concatenate([streams**2, streams, np.ones_like(streams[:, :1])], axis=1)


@cache
def acoustic_model() -> AcousticModel:
    """Loaded once a process."""
    folder = model_folder() / "en-us"
    names, in_context, sequences, phone_of = _read_definition((folder / "mdef").read_bytes())
    shape = (len(names), STREAMS, GAUSSIANS, CEPSTRA)
    means = _read_floats(folder / "means", shape)
    variances = np.maximum(_read_floats(folder / "variances", shape), SMALLEST_VARIANCE)
    precisions: Frames = np.reciprocal(variances)
    constant = (np.log(precisions / (2 * np.pi)) - means**2 * precisions).sum(3, keepdims=True)
    terms = [-precisions / 2, means * precisions, constant / 2]
    quadratic = np.concatenate(terms, axis=3, dtype=np.float32)
    stored = np.fromfile(folder / "sendump", np.uint8)[-STREAMS * GAUSSIANS * phone_of.size :]
    weights = np.exp(-WEIGHT_STEP * np.arange(256)).astype(np.float32)[
        stored.reshape(STREAMS, GAUSSIANS, -1).transpose(0, 2, 1).copy()
    ]
    counts = _read_floats(folder / "transition_matrices", (len(names), STATES, STATES + 1))
    stay = np.diagonal(counts, axis1=1, axis2=2) / counts.sum(axis=2)
    phones = {name: index for index, name in enumerate(names)}
    return AcousticModel(
        phones, in_context, sequences, phone_of, weights, means, precisions, quadratic, stay
    )


def _read_floats(path: Path, shape: tuple[int, ...]) -> Frames:
    """The values end the file, but for a checksum of four bytes."""
    size = 4 * int(np.prod(shape))
    return np.frombuffer(path.read_bytes()[-size - 4 : -4], "<f4").reshape(shape)


def _read_definition(
    data: bytes,
) -> tuple[list[str], NDArray[np.int32], NDArray[np.int16], Indices]:
    """Which senones each phone has in each context. The file begins by describing its layout."""
    start = 12 + int.from_bytes(data[8:12], "little")
    counts = np.frombuffer(data, "<i4", 10, start).tolist()
    n_phones, n_entries, _, _, n_senones, _, n_sequences, *_ = counts
    names = [name.decode() for name in data[start + 40 :].split(b"\0", n_phones)[:n_phones]]
    sequences_at = len(data) - 2 * STATES * n_sequences
    sequences = np.frombuffer(data, "<i2", offset=sequences_at).reshape(-1, STATES)
    layout = np.dtype([("sequence", "<i4"), ("transitions", "<i4"), ("context", "u1", 4)])
    entries = np.frombuffer(data, layout, n_entries, sequences_at - 4 - 12 * n_entries)
    plain, triphones = entries["sequence"][:n_phones], entries[n_phones:]
    place, phone, left, right = triphones["context"].T
    # A context that training never met falls back on another place in the word, then on none.
    in_context = np.empty((4, n_phones, n_phones, n_phones), np.int32)
    in_context[:] = plain[:, None, None]
    in_context[:, phone, left, right] = triphones["sequence"]
    in_context[place, phone, left, right] = triphones["sequence"]
    phone_of = np.empty(n_senones, np.intp)
    phone_of[sequences[plain]] = np.arange(n_phones)[:, None]
    phone_of[sequences[triphones["sequence"]]] = phone[:, None]
    return names, in_context, sequences, phone_of
