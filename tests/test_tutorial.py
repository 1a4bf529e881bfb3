"""The tutorial's commands run, and print what it shows."""

import os
import re
import subprocess
from pathlib import Path

from studies import SPEECHMART

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text(encoding="utf-8")


def words(text):
    """Numbers are compared to two digits, since the last ones depend on the processor."""
    return " ".join(re.sub(r"\d+\.\d+", lambda found: f"{float(found[0]):.2g}", text).split())


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    path = f"{Path(SPEECHMART).parent}{os.pathsep}{os.environ['PATH']}"
    shown = 0
    for language, block in re.findall(r"```(sh|text)\n(.*?)```", TUTORIAL, re.DOTALL):
        if language == "sh":
            env = os.environ | {"PATH": path, "COLUMNS": "200"}
            done = subprocess.run(
                ["sh", "-ec", block], cwd=tmp_path, env=env, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
        else:
            for line in block.splitlines():
                assert words(line) in words(done.stdout), done.stdout
                shown += 1
    assert shown >= 10
    assert (tmp_path / "synthetic/warehouse/frozen/paper/review.csv").exists()
