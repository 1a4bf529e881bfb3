import shutil

import pytest

from speechmart.pipelines.run import run_study
from speechmart.warehouse.frozen import freeze
from speechmart.warehouse.layout import Layout
from traces import write_marked_study


@pytest.fixture(scope="session")
def marked(tmp_path_factory):
    """A study with markers in all that could name someone, run and frozen as `v1`."""
    folder = write_marked_study(tmp_path_factory.mktemp("marked") / "zzfolder")
    run_study(folder)
    freeze(Layout(folder), "v1")
    return folder


@pytest.fixture
def marked_copy(marked, tmp_path):
    return shutil.copytree(marked, tmp_path / "copy", symlinks=True)
