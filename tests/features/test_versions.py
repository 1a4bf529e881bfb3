"""A set whose values change must raise its `version`, or studies would keep the old values.

After raising one, record the new values with `python tests/features/test_versions.py SET`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from speechmart.demo.movement import pos_bytes
from speechmart.demo.synthesis import in_room, speak, syllables, vowel, wav_bytes
from speechmart.features.extract import extract_recording
from speechmart.features.registry import MODULES, feature_set, reader
from speechmart.inventory.scan import take_inventory
from speechmart.settings.load import load_study

PINNED = Path(__file__).with_name("pinned_values.json")
SENTENCE = "We eat eggs every morning in the garden."
STORY = "The boy is taking a cookie, and I think that the stool will fall. His mother washes up."
SETTINGS = f"""
recordings = [{{ path = "{{participant}}/{{task}}.wav" }}]
transcripts = [{{ path = "{{participant}}/{{task}}.txt" }}]
language = {{ transcribe = true, whisper_model = "openai/whisper-tiny", full_precision = true }}
[[articulography]]
path = "{{participant}}/{{task}}.pos"
sensors = {{ TT = 1, UL = 2, LL = 3 }}
[tasks]
vowel = {{ kind = "phonation", vowel = "a" }}
ddk = "ddk"
sentence = {{ kind = "sentence", text = "{SENTENCE}" }}
story = "connected"
"""


def write_inputs(folder):
    (person := folder / "p1").mkdir()
    sounds = {
        "vowel": vowel(140, 2.0, 1),
        "ddk": syllables([0.19, 0.21] * 5, vowel(140, 3.0, 2)),
        "sentence": speak(SENTENCE),
        "story": speak(STORY),
    }
    for task, samples in sounds.items():
        (person / f"{task}.wav").write_bytes(wav_bytes(in_room(samples, 40, margin_s=0.3)))
    (person / "typed.txt").write_text(STORY)
    waves = np.sin(np.arange(500)[:, None] * np.linspace(0.05, 0.13, 9)).reshape(-1, 3, 3)
    (person / "moved.pos").write_bytes(pos_bytes(4 * waves + 10 * np.eye(3), 200))
    (folder / "study.toml").write_text(SETTINGS)
    return load_study(folder)


def measure(study, name):
    """The versions, and the values folded into a few sums that any change would move."""
    found = [extract_recording(study, r, [name]) for r in take_inventory(study).recordings]
    values = np.concatenate([sets[name][1].values for sets in found if name in sets])
    assert np.isfinite(values).any()
    tamed = np.nan_to_num(np.arcsinh(values), nan=-1)
    sums = [round(float(tamed[start::16].sum()), 5) for start in range(16)]
    chosen = feature_set(name)
    return {"versions": [chosen.version, reader(chosen.needs).version], "sums": sums}


def has_same_values(now, pinned):
    return now["sums"] == pytest.approx(pinned["sums"], abs=2e-3)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Written by a new process, because the synthesiser's output depends on what it said before."""
    folder = tmp_path_factory.mktemp("inputs")
    script = "import runpy, sys, pathlib; runpy.run_path(sys.argv[1])['write_inputs']"
    script += "(pathlib.Path(sys.argv[2]))"
    subprocess.run([sys.executable, "-c", script, __file__, folder], check=True)
    return load_study(folder)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.long] * ("torch" in feature_set(name).libraries))
        for name in MODULES
    ],
)
def test_values_change_only_with_the_version(inputs, name):
    if "spacy" in feature_set(name).libraries:
        from transcript_files import require_resources

        require_resources()
    now, pinned = measure(inputs, name), json.loads(PINNED.read_text()).get(name)
    assert pinned and has_same_values(now, pinned), __doc__


if __name__ == "__main__":
    pins = json.loads(PINNED.read_text())
    with tempfile.TemporaryDirectory() as folder:
        study = write_inputs(Path(folder))
        for name in sys.argv[1:]:
            now, old = measure(study, name), pins.get(name)
            if old and now["versions"] == old["versions"] and not has_same_values(now, old):
                sys.exit(f"The values of `{name}` have changed. Raise its `version` first.")
            pins[name] = now
    lines = (f"  {json.dumps(name)}: {json.dumps(pin)}" for name, pin in sorted(pins.items()))
    PINNED.write_text("{\n" + ",\n\n".join(lines) + "\n}\n")
