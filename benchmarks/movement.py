"""CPU time of a phrase's movement against its audio, on public pairs in ../shared.

Movement: reading the file, then `articulatory` and `kinematics` on four sensors.
Audio: `egemaps`, `emo_large`, `praat` and `compare`, not counting its decoding.
"""

import time
from functools import partial
from pathlib import Path

from speechmart.features.base import Sample
from speechmart.features.registry import feature_set, reader
from speechmart.inventory.recording import ListedRecording, SourceFile
from speechmart.settings.study import Study

EMA = Path(__file__).resolve().parents[2] / "shared/data/ema"
SETS = {
    "movement": ("articulatory", "kinematics"),
    "audio": ("egemaps", "emo_large", "praat", "compare"),
}
NDI_AXES = {"lateral": "z", "vertical": "x", "forward": "y"}
# The movement file, its audio's suffix, its four channels, other options, and the phrase.
PAIRS = [
    ("hprc/F01_B01_S01_R01_N.mat", ".mat", ("TT", "TR", "UL", "LL"), {}, None),
    ("carstens/ema2wav/0023.pos", ".wav", (7, 5, 8, 9), {"reference": [1, 2, 3]}, None),
    ("ndi-wave/waseda/aomuke_000.tsv", ".wav", (5, 2, 7, 8), {"axes": NDI_AXES}, None),
    # The worst case: all 28 s are read for the sake of one phrase.
    ("ndi-wave/waseda/aomuke_000.tsv", ".wav", (5, 2, 7, 8), {"axes": NDI_AXES}, (8.0, 10.5)),
]
STUDY = Study(folder=EMA, name="benchmark")
REPEATS = 3


def cpu_s(work):
    """The best of a few runs, after one that loads the libraries."""
    work()
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def read(recording, modality):
    file, source = recording.files[modality], reader(modality)
    whole = source.decode(file.path, (EMA / file.path).read_bytes(), file.options)
    return source.select(whole, recording.span, file.options).signal


def extract(recording, modality, signal):
    sample = Sample({modality: signal})
    for chosen in map(feature_set, SETS[modality]):
        chosen.extract(sample, chosen.options(STUDY, recording))


def main():
    print(f"{'phrase':36}{'read ms':>9}{'sets ms':>9}{'acoustic ms':>13}{'ratio':>7}")
    for path, suffix, channels, options, span in PAIRS:
        sensors = dict(zip(("TT", "TB", "UL", "LL"), channels, strict=True))
        files = {
            "movement": SourceFile(path, {"sensors": sensors, **options}),
            "audio": SourceFile(str(Path(path).with_suffix(suffix)), STUDY.audio.model_dump()),
        }
        recording = ListedRecording("1", "1", "speech", "1", "1", files, path, span)
        reading = cpu_s(partial(read, recording, "movement"))
        sets, acoustic = (cpu_s(partial(extract, recording, m, read(recording, m))) for m in SETS)
        label = Path(path).name + (f", {span[0]:g} to {span[1]:g} s" if span else "")
        print(
            f"{label:36}{reading * 1000:9.0f}{sets * 1000:9.0f}{acoustic * 1000:13.0f}"
            f"{(reading + sets) / acoustic:7.2f}"
        )


if __name__ == "__main__":
    main()
