"""Runs Great Expectations suites on short tables, in a process of its own.

Importing it takes seconds, which a second process spends while the run does other things.
"""

import atexit
import gc
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from speechmart.problems import InputError

if TYPE_CHECKING:
    import pandas as pd

Suite = list[dict[str, dict[str, Any]]]  # each step: an expectation's name and its arguments


@cache
def start() -> "subprocess.Popen[bytes]":
    """The validator ends when its input does, so it cannot outlive even a killed run."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"GX_ANALYTICS_ENABLED": "false", "OPENBLAS_NUM_THREADS": "1"},
        process_group=0,  # Ctrl-C is the run's to handle
    )
    atexit.register(process.wait)
    atexit.register(process.kill)  # these run in reverse
    return process


def failed_expectations(frame: "pd.DataFrame", suite: Suite, file: str) -> list[str]:
    if frame.empty and all("column" in given for step in suite for given in step.values()):
        return []
    process = start()
    assert process.stdin and process.stdout
    try:
        pickle.dump((frame, suite), process.stdin)
        process.stdin.flush()
        answer: list[str] | str = pickle.load(process.stdout)
    except BaseException:
        process.kill()  # or a later question would get this one's answer
        start.cache_clear()
        raise
    if isinstance(answer, str):
        raise InputError(f"{file}: {answer}")
    return answer


def _import_on_first_use(name: str) -> None:
    stand_in = sys.modules[name] = ModuleType(name)

    def load(attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), attribute)

    vars(stand_in)["__getattr__"] = load


def _serve() -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    gc.set_threshold(1_000_000)
    # These are half of the import. SQL is optional to it, and few expectations use the others.
    sys.modules["sqlalchemy"] = None  # type: ignore[assignment]
    _import_on_first_use("altair")
    _import_on_first_use("scipy.stats")
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig
    from great_expectations.exceptions.exceptions import GreatExpectationsError

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("speechmart").add_dataframe_asset("table")
    whole = asset.add_batch_definition_whole_dataframe("whole")
    kinds = {n.lower(): k for n, k in vars(gx.expectations).items() if n.startswith("Expect")}

    def validate(frame: "pd.DataFrame", suite: Suite) -> list[str] | str:
        expectations = []
        for name, arguments in (item for step in suite for item in step.items()):
            kind = kinds.get(name.lower().replace("_", ""))
            if kind is None:
                return f"Great Expectations has no `{name}`"
            try:
                expectations.append(kind(**arguments))
            except (ValueError, GreatExpectationsError) as error:
                return f"{name}: {' '.join(str(error).split())}"
        batch = whole.get_batch({"dataframe": frame})
        outcome = batch.validate(gx.ExpectationSuite("suite", expectations), result_format="BASIC")
        return [_describe(result) for result in outcome.results if not result.success]

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            pickle.dump(validate(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


def _short(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def in_words(name: str, arguments: dict[str, Any]) -> str:
    """An expectation as a sentence, such as "`icc`: values must be between 0 and 1."."""
    given = {k: _short(v) if isinstance(v, float) else v for k, v in arguments.items()}
    column, low, high = (given.pop(key, None) for key in ("column", "min_value", "max_value"))
    rule = name.removeprefix("expect_").removeprefix("column_").replace("_", " ")
    rule = rule.replace(" to ", " must ", 1).replace(" in set", " one of")
    if low is not None and high is not None:
        rule += f" {low} and {high}"
    elif low is not None:
        rule = rule.replace(
            "between", f"{'above' if given.pop('strict_min', 0) else 'at least'} {low}"
        )
    elif high is not None:
        rule = rule.replace(
            "between", f"{'below' if given.pop('strict_max', 0) else 'at most'} {high}"
        )
    if "value_set" in given:
        rule += " " + ", ".join(map(str, given.pop("value_set")))
    rest = ", ".join(f"{key} {value}" for key, value in given.items())
    return (f"`{column}`: {rule}" if column else rule.capitalize()) + (
        f" ({rest})." if rest else "."
    )


def _describe(result: Any) -> str:
    config, found = result.expectation_config, result.result
    rule = in_words(config.type, {k: v for k, v in config.kwargs.items() if k != "batch_id"})
    if "unexpected_count" in found:
        values = dict.fromkeys(map(_short, found.get("partial_unexpected_list", ())))
        return f"{rule} {found['unexpected_count']} fail, such as {', '.join(list(values)[:5])}."
    if "observed_value" in found:
        return f"{rule} Found {found['observed_value']}."
    return f"{rule} It could not be evaluated; is the column there, with a fitting type?"


if __name__ == "__main__":
    _serve()
