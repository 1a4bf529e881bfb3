"""Assembles the report. Text and tables are written here; the browser draws the figures."""

import base64
import gzip
import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from importlib import metadata, resources
from pathlib import Path

import jinja2
from duckdb import DuckDBPyConnection
from platformdirs import user_cache_path

from speechmart.report import wording
from speechmart.report.contents import contents
from speechmart.report.endpoints import endpoints
from speechmart.report.features import feature_data
from speechmart.report.methods import analyses_done, versions
from speechmart.report.models import DRAWN, models
from speechmart.report.queries import Row, grouped
from speechmart.report.repeatability import BINS, repeatability
from speechmart.report.series import series_data
from speechmart.settings.study import Study

SYNTHETIC_NAMES = ("synthetic", "synthetic-demo")
SCRIPTS = (
    "data", "plots", "figures", "search",  # The app loads these four too.
    "load", "repeatability", "trajectories", "feature", "models", "table", "main",
)  # fmt: skip


def _static(name: str) -> str:
    return (resources.files("speechmart.report") / "static" / name).read_text("utf-8")


def plotly_script() -> str:
    """plotly.js, from Plotly's Python package, which need not be imported for it."""
    path = metadata.distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return Path(str(path)).read_text(encoding="utf-8")


def _packed(parts: dict[str, str]) -> str:
    """One JSON object, gzipped. In base64 no name can end the element that holds it."""
    text = "{" + ",".join(f'"{name}":{part}' for name, part in parts.items()) + "}"
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=1, mtime=0)).decode()


def _policy(scripts: list[str]) -> str:
    """The browser may run these very scripts, and fetch nothing."""
    hashes = (base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )


def _compiled_templates() -> jinja2.BytecodeCache | None:
    """Compiling the templates would be most of a small report's cost, so the result is kept."""
    folder = user_cache_path("speechmart") / f"templates-{jinja2.__version__}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return jinja2.FileSystemBytecodeCache(str(folder)) if os.access(folder, os.W_OK) else None


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("speechmart.report"),
        bytecode_cache=_compiled_templates(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=wording.shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= wording.FILTERS | {"grouped": grouped}
    return environment.get_template("page.html")


def render_report(release: DuckDBPyConnection, study: Study) -> str:
    """The whole page, for an open release and the settings that it was made with."""
    retest, found_models, fittest = repeatability(release), models(release), endpoints(release)
    data = feature_data(release) | series_data(release)
    best: Row = next((row for cohort in fittest["cohorts"] for row in cohort["best"]), {})
    data["first"] = json.dumps([best.get(k) for k in ("cohort", "task", "feature_set", "feature")])
    trained = [model for model in found_models if model["scores"]]
    data["models"] = json.dumps([{key: model[key] for key in DRAWN} for model in trained])
    data["spread"] = json.dumps(
        {"bins": BINS, "strata": retest["strata"], "categories": retest["by_category"]}
    )
    has_series = data["series"] != "[]"
    scripts = [plotly_script()] if has_series or trained or retest["strata"] else []
    scripts.append("\n".join(_static(f"{name}.js") for name in SCRIPTS))
    return _template().render(
        **contents(release),
        study=study,
        is_synthetic=study.name in SYNTHETIC_NAMES,
        endpoints=fittest,
        done=analyses_done(release),
        retest=retest,
        has_series=has_series,
        models=found_models,
        trained=trained,
        versions=versions(release, trained),
        data=_packed(data),
        style=_static("report.css"),
        scripts=scripts,
        policy=_policy(scripts),
    )
