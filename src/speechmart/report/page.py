"""Assembles the report. Text and tables are written here; the browser draws the figures."""

import base64
import gzip
import hashlib
import json
from importlib import metadata, resources
from pathlib import Path

import jinja2
from duckdb import DuckDBPyConnection

from speechmart.report import wording
from speechmart.report.contents import contents
from speechmart.report.endpoints import endpoints
from speechmart.report.features import feature_data
from speechmart.report.methods import versions
from speechmart.report.models import models
from speechmart.report.queries import grouped
from speechmart.report.repeatability import BINS, repeatability
from speechmart.settings.study import Study

SYNTHETIC_NAMES = ("synthetic", "synthetic-demo")
SCRIPTS = ("data", "plots", "repeatability", "trajectories", "models", "table", "main")


def _static(name: str) -> str:
    return (resources.files("speechmart.report") / "static" / name).read_text("utf-8")


def _plotly() -> str:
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


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("speechmart.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=wording.shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= wording.FILTERS | {"grouped": grouped}
    return environment.get_template("page.html")


def render_report(release: DuckDBPyConnection, study: Study) -> str:
    retest, found_models, data = repeatability(release), models(release), feature_data(release)
    trained = [model for model in found_models if model["scores"]]
    drawn = ("target", "level", "positive_label", "metrics", "protocols", "scores", "points")
    data["models"] = json.dumps([{key: model[key] for key in drawn} for model in trained])
    data["spread"] = json.dumps(
        {"bins": BINS, "strata": retest["strata"], "categories": retest["by_category"]}
    )
    has_series = data["series"] != "[]"
    scripts = [_plotly()] if has_series or trained or retest["strata"] else []
    scripts.append("\n".join(_static(f"{name}.js") for name in SCRIPTS))
    return _template().render(
        **contents(release),
        study=study,
        is_synthetic=study.name in SYNTHETIC_NAMES,
        endpoints=endpoints(release),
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
