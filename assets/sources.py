"""The study's own folders and sheets, as the roots of the asset graph."""

import re
from collections import defaultdict
from functools import cache

import dagster as dg

from speechmart.assets.graph import Graph
from speechmart.assets.inventory import inventory_tables
from speechmart.inventory import decisions

# The sections that only some of the inventory's tables are made from.
READERS = {
    "assessments": ["listed_scores"],
    "participants": ["participants"],
    "exclusions": ["listed_recordings"],
    "review": ["listed_files", "listed_recordings", "review_decisions"],
}


@cache
def source_specs(graph: Graph) -> list[tuple[dg.AssetSpec, list[str]]]:
    """A node for each sheet and pattern of files, with the tables that are made from it."""
    listed = [name for name, parents in inventory_tables(graph.study).items() if not parents]
    uses: dict[str, list[tuple[str, str]]] = defaultdict(list)
    uses["review_csv"].append(("review", decisions.FILE))
    for section, entries in graph.study:
        for entry in map(dict, entries) if isinstance(entries, list) else ():
            if path := entry.get("path") or entry.get("manifest") or entry.get("data"):
                stem = re.sub(r"[^a-z0-9]+", "_", path.partition("{")[0].lower()).strip("_")
                uses[stem or section].append((section, path))
    specs = []
    for name, used in uses.items():
        about = "; ".join(f"`{path}` ({section})" for section, path in used)
        spec = dg.AssetSpec(graph.key("sources", name), description=about, group_name="sources")
        readers = [table for section, _ in used for table in READERS.get(section, listed)]
        specs.append((spec, ["inventory_problems", *readers]))
    return specs
