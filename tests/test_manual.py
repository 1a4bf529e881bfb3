"""The Python in the manual and in docstrings runs, on the synthetic demo."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

import speechmart
from speechmart.recipe import PACKAGES

ROOT = Path(__file__).parents[1]
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if "```python" in page.read_text("utf-8")]


@pytest.fixture
def beside_the_demo(demo, tmp_path, monkeypatch):
    (tmp_path / "speechmart-demo").symlink_to(demo)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(page, beside_the_demo):
    names = {"__name__": page.stem, "__file__": str(page)}
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        exec(compile(code, page.name, "exec"), names)
    assert len(names) > 3


def test_the_examples_in_docstrings_run(beside_the_demo):
    packages = [importlib.import_module(f"speechmart{name}") for name in PACKAGES]
    found = (m for p in packages for m in pkgutil.walk_packages(p.__path__, f"{p.__name__}."))
    shown = [
        m.name
        for m in found
        if ">>> " in Path(m.module_finder.find_spec(m.name).origin).read_text("utf-8")
    ]
    results = [
        doctest.testmod(module) for module in (speechmart, *map(importlib.import_module, shown))
    ]
    assert sum(result.attempted for result in results) >= 5
    assert sum(result.failed for result in results) == 0
