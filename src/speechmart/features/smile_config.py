"""Writes openSMILE configurations, and joins several so that they share their common steps.

A configuration is text that reads the level `wave` and writes the level `func`. A level is a
buffer of frames, which one component writes and others read.
"""

import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

# Settings for a level that functionals read, which must hold the whole recording.
KEEP_ALL = {"writer__levelconf__growDyn": 1, "writer__levelconf__isRb": 0}
# Levels inherit that from `wave`, unless the framer that reads it has these.
KEEP_FEW = {
    "writer__levelconf__growDyn": 0,
    "writer__levelconf__isRb": 1,
    "writer__levelconf__nT": 5,
}
# Makes a cVectorConcat write one array, in place of a named field for each value.
AS_ONE_ARRAY = {"processArrayFields": 0, "preserveFieldNames": 0}

_READS, _WRITES, _FRAMES_KEPT = "reader.dmLevel", "writer.dmLevel", "writer.levelconf.nT"
_STATED_DEFAULT = ("zeroPadSymmetric", "1")  # ComParE states it, and eGeMAPS does not


class Component(NamedTuple):
    """One section of a configuration. Its settings do not include the level that it writes."""

    kind: str
    settings: dict[str, str]


def declare(name: str, kind: str) -> str:
    return f"\n[componentInstances:cComponentManager]\ninstance[{name}].type = {kind}\n"


def component(name: str, kind: str, reads: str = "", /, **settings: object) -> str:
    """Configuration text for one component, which writes the level `name`.

    `Moments__variance=1` stands for `Moments.variance = 1`, and a list for an array.
    """
    lines = [f"{declare(name, kind)}[{name}:{kind}]"]
    if reads:
        lines.append(f"{_READS} = {reads}")
    if not kind.endswith("Sink"):
        lines.append(f"{_WRITES} = {name}")
    for key, value in settings.items():
        text = ";".join(map(str, value)) if isinstance(value, list) else value
        lines.append(f"{key.replace('__', '.')} = {text}")
    return "\n".join(lines) + "\n"


def parse(config: str) -> dict[str, Component]:
    """The components by the level that each writes, in the order in which they run."""
    found = {}
    for kind, body in re.findall(r"^\[\w+:(\w+)\][^\n]*\n(.*?)(?=^\[|\Z)", config, re.M | re.S):
        settings = dict(re.findall(r"^[ \t]*([\w.\[\]]+)[ \t]*=[ \t]*(.*\S)", body, re.M))
        if level := settings.pop(_WRITES, None):
            found[level] = Component(kind, settings)
    return found


def packaged(files: Sequence[str], outputs: Sequence[str]) -> dict[str, Component]:
    """The components in files of the installed package, whose features are the `outputs`.

    Those that no output depends on are left out, since openSMILE would still run them.
    """
    text = "".join(_expand(package_folder() / "config" / file) for file in files)
    text += component("func", "cVectorConcat", ";".join(outputs), includeSingleElementFields=1)
    components, needed, pending = parse(text), set(), ["func"]
    while pending:
        if (level := pending.pop()) in components and level not in needed:
            needed.add(level)
            pending += [each for read in _inputs(components[level]).values() for each in read]
    return {level: each for level, each in components.items() if level in needed}


def as_text(components: dict[str, Component]) -> str:
    return "".join(
        component(level, kind, **settings) for level, (kind, settings) in components.items()
    )


@cache
def joined(configs: tuple[str, ...]) -> str:
    """One configuration that gives each of these its own sink: `sink0`, `sink1` and so on.

    A component that does what an earlier one does, to the same input, is left out. eGeMAPS and
    ComParE share their frames and spectra in this way.
    """
    kept: dict[str, Component] = {}
    level_of: dict[object, str] = {}  # by what a component does
    sinks = ""
    for number, config in enumerate(configs):
        renamed = {"wave": "wave"}
        for level, each in _without_names(parse(config)).items():
            settings = each.settings | {
                key: ";".join(renamed.get(read, f"set{number}_{read}") for read in levels)
                for key, levels in _inputs(each).items()
            }
            work = {item for item in settings.items() if ".levelconf." not in item[0]}
            signature = each.kind, frozenset(work - {_STATED_DEFAULT})
            name = renamed[level] = level_of.setdefault(signature, f"set{number}_{level}")
            # A shared level has to hold as many frames as its slowest reader needs.
            if name not in kept or _frames_kept(settings) > _frames_kept(kept[name].settings):
                kept[name] = Component(each.kind, settings)
        sinks += component(f"sink{number}", "cExternalSink", renamed["row"])
    return as_text(kept) + sinks


def _without_names(components: dict[str, Component]) -> dict[str, Component]:
    """Adds the level `row`, with the features as one array.

    On a short recording, copying thousands of names from level to level costs more than the values.
    """
    reads = "func"
    if components["func"].kind == "cVectorConcat":
        reads = components.pop("func").settings[_READS]
    return components | parse(component("row", "cVectorConcat", reads, **AS_ONE_ARRAY))


def _inputs(each: Component) -> dict[str, list[str]]:
    """The levels that each of a component's readers reads."""
    return {
        key: re.findall(r"\w+", value)
        for key, value in each.settings.items()
        if key.endswith(".dmLevel")
    }


def _frames_kept(settings: dict[str, str]) -> int:
    return int(settings.get(_FRAMES_KEPT, 0))


def _expand(path: Path) -> str:
    """A packaged file without its comments, and with the buffer and frame modes filled in."""
    text = re.sub(r"/\*.*?\*/|^\s*(;|//)[^\n]*", "", path.read_text("latin-1"), flags=re.M | re.S)

    def included(option: re.Match[str]) -> str:
        name = option[1][0].upper() + option[1][1:]
        return _expand(package_folder() / "config" / "shared" / f"{name}.conf.inc")

    return re.sub(r"^\\\{\\cm\[(\w+)Conf.*", included, text, flags=re.M) + "\n"


@cache
def package_folder() -> Path:
    spec = find_spec("opensmile")  # importing it would bring in pandas
    if not spec or not spec.origin:
        raise ImportError("The opensmile package is not installed.")
    return Path(spec.origin).parent / "core"
