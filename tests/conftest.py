import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("SPEECHMART_RESOURCE_SOURCE", "conda-forge")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # as the command does; sweeping the libraries' objects slows every run


@pytest.fixture(scope="session")
def shared():
    """Public recordings and reference values, kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        assert not os.environ.get("CI"), f"CI needs {folder}"
        pytest.skip("no ../shared folder")
    return folder


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A small study that has been run. Tests that change it take `study`."""
    from speechmart.pipelines.run import run_study
    from studies import write_study

    folder = write_study(tmp_path_factory.mktemp("published") / "Исследование [1] o'clock")
    assert run_study(folder) == 12
    return folder


@pytest.fixture
def study(published, tmp_path):
    return shutil.copytree(published, tmp_path / "copy", symlinks=True)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The whole demo, run once for all of the test processes."""
    from filelock import FileLock

    from studies import command

    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.with_suffix(".txt").exists():
            done = command("demo", folder)
            assert done.returncode == 0, done.stderr
            folder.with_suffix(".txt").write_text(done.stdout)
    return folder


# The slowest files start first, so that no process is left with one at the end. The first builds
# the demo, which the second does without.
FIRST = [
    f"test_{name}.py"
    for name in (
        *("demo_report", "ui", "faults", "tutorial", "run", "forget", "frozen", "page", "app"),
        *("public_data", "first_release", "study_models", "release", "removal", "models"),
    )
]


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(FIRST)}
    items.sort(key=lambda item: places.get(item.path.name, len(FIRST)))
