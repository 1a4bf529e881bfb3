"""Damages audio files at random. Each must give a result or an InputError, quickly.

python benchmarks/fuzz_audio.py [CPU_SECONDS] [FOLDER]     # by default ../shared/data/audio-formats
"""

import random
import resource
import sys
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from speechmart.features.registry import reader
from speechmart.problems import InputError
from speechmart.settings.audio import AudioSettings

FORMATS = Path(__file__).resolve().parents[2] / "shared/data/audio-formats"
SIZES = [bytes(4), b"\xff" * 4, b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff", b"\1\0\0\0", b"\0\0\0\1"]


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(min(len(data), chance.choice([48, 128, 1100, len(data)])) or 1)
        change = chance.choice(["byte", "byte", "size", "size", "cut", "remove", "repeat"])
        if change == "byte":
            data[at : at + 1] = chance.randbytes(1)
        elif change == "size":
            data[at & ~1 : (at & ~1) + 4] = chance.choice(SIZES)
        elif change == "cut":
            del data[chance.choice([at, len(data) // 2]) :]
        elif change == "remove":
            del data[at : at + chance.randint(1, 40)]
        else:
            data += data[: chance.choice([at, len(data)])]
    return bytes(data)


def main(seconds=120, folder=FORMATS):
    files = [path.read_bytes()[:24000] for path in sorted(Path(folder).rglob("*.*"))]
    audio, options, outcomes = reader("audio"), AudioSettings().model_dump(), Counter()
    warnings.simplefilter("error")
    slowest_s = 0
    while (start := time.process_time()) < float(seconds):
        chance = random.Random(number := outcomes.total())
        try:
            data = damaged(chance.choice(files), chance)
            audio.select(audio.decode("a.wav", data, options), None, options)
            outcomes["read"] += 1
        except InputError:
            outcomes["refused"] += 1
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{error!r:.90} in {Path(place.filename).name}:{place.lineno}"
            if not outcomes[fault]:
                print(f"Case {number}: {fault}")
            outcomes[fault] += 1
        slowest_s = max(slowest_s, time.process_time() - start)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(dict(outcomes), f"The slowest took {slowest_s:.1f} s, and memory peaked at {peak_mb} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
