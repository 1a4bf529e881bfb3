"""A model's file: a zip of JSON, NumPy arrays and Parquet tables. Loading it runs no code."""

import hashlib
import io
import json
import re
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from speechmart.digest import digest
from speechmart.modeling.columns import Column
from speechmart.modeling.dataset import Dataset
from speechmart.modeling.predictor import Model, Predictor, Term
from speechmart.modeling.scaling import Scaler
from speechmart.problems import InputError
from speechmart.recipe import Recipe, library_versions, source_version
from speechmart.settings.models import ModelSettings

FORMAT_VERSION = 1
LIBRARIES = ("lightgbm", "numpy", "scikit-learn", "scipy", "speechmart")


def provenance(data: Dataset, settings: ModelSettings) -> dict[str, str]:
    """The columns of `models` that say what a model is made from."""
    versions = library_versions(LIBRARIES)
    facts = data.recordings.drop(columns="retest_occasion" if settings.min_icc is None else [])
    content = hashlib.sha256(np.ascontiguousarray(data.values).data)
    inputs = digest(content.hexdigest(), facts.to_csv(index=False), data.columns, data.classes)
    code = versions | {"source": source_version("speechmart.modeling.experiment")}
    chosen = settings.model_dump_json()
    fingerprint = Recipe(code, chosen, {"data": inputs}).key
    name = re.sub(r"[^\w-]", "_", settings.name, flags=re.ASCII)[:60]
    return {
        "file": f"{name}-{fingerprint}.zip",
        "fingerprint": fingerprint,
        "settings": chosen,
        "library_versions": json.dumps(versions),
    }


def save(path: Path, model: Model, tables: dict[str, pd.DataFrame], about: dict[str, str]) -> None:
    with zipfile.ZipFile(path, "w") as archive:

        def add(name: str, content: bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), content)  # undated, so the bytes repeat

        def add_array(array: np.ndarray) -> dict[str, str]:
            name, content = f"arrays/{len(archive.filelist)}.npy", io.BytesIO()
            np.save(content, array, allow_pickle=False)
            add(name, content.getvalue())
            return {"$array": name}

        manifest = {"format_version": FORMAT_VERSION, **about, "model": asdict(model)}
        add("manifest.json", json.dumps(manifest, default=add_array).encode())
        for name, table in tables.items():
            add(f"tables/{name}.parquet", table.to_parquet(index=False))


def _model(fields: dict[str, Any]) -> Model:
    predictors = {
        inputs: Predictor(**given | {"terms": [Term(**term) for term in given["terms"]]})
        for inputs, given in fields["predictors"].items()
    }
    columns, scaler = [Column(*c) for c in fields["columns"]], Scaler(**fields["scaler"])
    fields.update(columns=columns, scaler=scaler, predictors=predictors)
    if fields.get("session_model"):
        fields["session_model"] = _model(fields["session_model"])
    return Model(**fields)


def _read(archive: zipfile.ZipFile) -> tuple[Model, dict[str, pd.DataFrame]]:
    def with_arrays(item: dict[str, Any]) -> Any:
        if "$array" not in item:
            return item
        return np.load(io.BytesIO(archive.read(item["$array"])), allow_pickle=False)

    manifest = json.loads(archive.read("manifest.json"), object_hook=with_arrays)
    if manifest["format_version"] != FORMAT_VERSION:
        raise ValueError(f"format version {manifest['format_version']}, not {FORMAT_VERSION}")
    members = {member.filename: archive.read(member) for member in archive.filelist}
    tables = {
        Path(name).stem: pd.read_parquet(io.BytesIO(content))
        for name, content in members.items()
        if name.startswith("tables/")
    }
    return _model(manifest["model"]), tables


def load(path: Path) -> tuple[Model, dict[str, pd.DataFrame]]:
    """The model, and its rows of the published tables."""
    damage = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except (*damage, OSError, ValueError) as error:
        raise InputError(f"The stored model {path} cannot be read ({error}).") from None
