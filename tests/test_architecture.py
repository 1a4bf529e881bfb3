"""Calls and data go one way, and the wheel holds every file."""

import ast
import shutil
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter
from pathlib import Path

from speechmart.assets.graph import Graph
from speechmart.warehouse.layout import Layout

ROOT = Path(__file__).parents[1]
FOLDERS = ("assets", "expectations", "pipelines", "sql", "warehouse")
# A part may import only those before it. Dagster is one of them, so the science cannot use it.
LAYERS = [
    *(
        "cells",
        "clutter",
        "digest",
        "gate",
        "keys",
        "problems",
        "recipe",
        "text",
        "session_means",
        "settings",
    ),
    *("readers", "inventory", "features", "repeatability", "endpoints", "modeling", "proposal"),
    *("demo", "report", "sql", "warehouse", "expectations", "dagster", "assets", "pipelines"),
    *("api", "__init__", "open_study", "review", "cli"),
]
SQL_LAYERS = ["sources", "staging", "intermediate", "marts"]


def packaged_files():
    """Each source file, by its path in the wheel."""
    places = {ROOT / "src": Path()} | {ROOT / name: Path("speechmart", name) for name in FOLDERS}
    return {
        inside / path.relative_to(folder): path
        for folder, inside in places.items()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and ".egg-info" not in str(path)
    }


def imports():
    """What each of our modules imports, apart from what it needs only for type annotations."""
    found = {}
    for inside, path in packaged_files().items():
        if path.suffix == ".py":
            module = ".".join(inside.with_suffix("").parts).removesuffix(".__init__")
            found[module] = set(imported_names(ast.parse(path.read_text(encoding="utf-8"))))
    return found


def imported_names(node):
    if isinstance(node, ast.Import | ast.ImportFrom):
        package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        yield from (package + alias.name for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_names(child)


def layer(name):
    first, second, *_ = [*name.split("."), "__init__"]
    return LAYERS.index(second if first == "speechmart" else first)


def test_imports_go_one_way():
    used = [(module, name) for module, names in imports().items() for name in names]
    assert [pair for pair in used if pair[1].startswith("dagster._")] == []
    ours = [pair for pair in used if pair[1].split(".")[0] in ("speechmart", "dagster")]
    ours = [(module, name) for module, name in ours if name != "speechmart"]
    assert [(module, name) for module, name in ours if layer(name) > layer(module)] == []


def test_no_modules_import_each_other_in_a_circle():
    found = imports()
    graph = {
        module: {name if name in found else name.rpartition(".")[0] for name in names} - {module}
        for module, names in found.items()
    }
    assert set(TopologicalSorter(graph).static_order()) >= found.keys()  # a circle raises


def test_data_flows_one_way_through_the_sql_folders(published):
    layers = {p.stem: SQL_LAYERS.index(p.parent.name) for p in (ROOT / "sql").glob("*/*.yml")}
    parents = Graph(Layout(published)).parents
    edges = [(parent, name) for name in layers for parent in parents.get(name, ())]
    assert len(edges) > 100
    assert [edge for edge in edges if layers.get(edge[0], 0) > layers[edge[1]]] == []


def test_the_wheel_holds_every_file(tmp_path):
    skipped = shutil.ignore_patterns(".*", "build", "*.egg-info", "speechmart-demo", "tests")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=skipped)
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-q"]
    subprocess.run([*build, "-w", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = {Path(name) for name in wheel.namelist() if ".dist-info" not in name}
    assert held == set(packaged_files())
