"""The one way into openSMILE: its C interface, without the Python wrapper's imports and tables.

A configuration is text that reads the level `wave` and writes the level `func`.
"""

import ctypes
import os
import re
import tempfile
import threading
from collections.abc import Sequence
from contextlib import closing
from ctypes import byref, c_char_p, c_int, c_long, c_void_p
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_Sink = ctypes.CFUNCTYPE(c_int, c_void_p, c_long, c_void_p)
_LOCK = threading.Lock()
_IDLE: dict[tuple[str, int, int], "_Instance"] = {}  # by configuration, rate and sample format
_MAX_IDLE = 16


class SmileError(RuntimeError):
    """openSMILE refused a configuration or a signal."""


def _declare(name: str, kind: str) -> str:
    return f"\n[componentInstances:cComponentManager]\ninstance[{name}].type = {kind}\n"


def component(name: str, kind: str, reads: str = "", /, **settings: object) -> str:
    """Configuration text for one component, which writes the level `name`.

    `Moments__variance=1` stands for `Moments.variance = 1`, and a list for an array.
    """
    lines = [f"{_declare(name, kind)}[{name}:{kind}]"]
    if reads:
        lines.append(f"reader.dmLevel = {reads}")
    if not kind.endswith("Sink"):
        lines.append(f"writer.dmLevel = {name}")
    for key, value in settings.items():
        text = ";".join(map(str, value)) if isinstance(value, list) else value
        lines.append(f"{key.replace('__', '.')} = {text}")
    return "\n".join(lines) + "\n"


# Settings for a level that functionals read, which must hold the whole recording.
KEEP_ALL = {"writer__levelconf__growDyn": 1, "writer__levelconf__isRb": 0}
# Levels inherit that from `wave`, unless the framer that reads it has these.
KEEP_FEW = {
    "writer__levelconf__growDyn": 0,
    "writer__levelconf__isRb": 1,
    "writer__levelconf__nT": 5,
}


def packaged(files: Sequence[str], outputs: Sequence[str]) -> str:
    """A configuration from files in the installed package, whose features are the `outputs`.

    Components that no output depends on are left out, since openSMILE would still run them.
    """
    text = "".join(_expand(_package() / "config" / file) for file in files)
    writers = {}
    for section in re.finditer(r"^\[(\w+):(\w+)\][^\n]*\n(.*?)(?=^\[|\Z)", text, re.M | re.S):
        if level := re.search(r"^writer\.dmLevel\s*=\s*(\w+)", section[3], re.M):
            writers[level[1]] = section
    needed, pending = set(), list(outputs)
    while pending:
        if (name := pending.pop()) in writers and name not in needed:
            needed.add(name)
            for levels in re.findall(r"reader\d?\.dmLevel\s*=(.*)", writers[name][3]):
                pending += re.findall(r"\w+", levels)
    kept = [_declare(s[1], s[2]) + s[0] for level, s in writers.items() if level in needed]
    return "".join(kept) + component(
        "func", "cVectorConcat", ";".join(outputs), includeSingleElementFields=1
    )


@cache
def names(config: str) -> tuple[str, ...]:
    """The names of a configuration's features."""
    with _LOCK, closing(_Instance(config + component("sink", "cExternalSink", "func"))) as smile:
        count, name = c_long(), c_char_p()
        smile.call("extsink_get_num_elements", b"sink", byref(count))
        found = []
        for position in range(count.value):
            smile.call("extsink_get_element_name", b"sink", c_long(position), byref(name))
            found.append((name.value or b"").decode())
        return tuple(found)


def run(
    config: str, samples: NDArray[np.int16] | NDArray[np.float32], rate: int
) -> NDArray[np.float64]:
    """The features of one mono signal, in the order of `names`; all NaN if it is too short.

    16-bit samples have their full scale at 1; 32-bit floats are taken as they are.
    """
    rows: list[bytes] = []

    def receive(values: int, count: int, _: object) -> int:
        rows.append(ctypes.string_at(values, 4 * count))
        return 1

    key = config, rate, {"int16": 16, "float32": 33}[samples.dtype.name]
    callback = _Sink(receive)
    with _LOCK:
        smile = _IDLE.pop(key, None) or _Instance(config + _NAMELESS_SINK, *key[1:])
        try:
            smile.call("extsink_set_data_callback", b"sink", callback, None)
            smile.call("extaudiosource_write_data", b"wave", samples.tobytes(), samples.nbytes)
            smile.call("extaudiosource_set_external_eoi", b"wave")
            smile.call("run")
            smile.call("reset")  # makes every component anew, and keeps only the parsed settings
        except BaseException:
            smile.close()
            raise
        _IDLE[key] = smile
        if len(_IDLE) > _MAX_IDLE:
            _IDLE.pop(next(iter(_IDLE))).close()
    if not rows:
        return np.full(len(names(config)), np.nan)
    return np.frombuffer(rows[0], np.float32).astype(np.float64)


# A sink looks up every name in a list, in quadratic time, so it gets the features as one array.
_NAMELESS_SINK = component(
    "row", "cVectorConcat", "func", processArrayFields=0, preserveFieldNames=0
) + component("sink", "cExternalSink", "row")


class _Instance:
    """One configured openSMILE."""

    def __init__(self, config: str, rate: int = 16000, bits: int = 16) -> None:
        source = component(
            "wave", "cExternalAudioSource", sampleRate=rate, nBits=bits, channels=1, **KEEP_ALL
        )
        text = _declare("dataMemory", "cDataMemory") + "printLevelStats = 0\n" + source + config
        with tempfile.TemporaryDirectory() as folder:  # openSMILE reads only from files
            path = Path(folder, "smile.conf")
            path.write_bytes(os.fsencode(text))
            self._handle = c_void_p(_library().smile_new())
            self.call("initialize", os.fsencode(path), 0, None, 0, 0, 0, None)

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(_library(), f"smile_{function}")(self._handle, *arguments):
            message = _library().smile_error_msg(self._handle) or b""
            raise SmileError(f"{function} failed ({status}): {message.decode(errors='replace')}")

    def close(self) -> None:
        _library().smile_free(self._handle)


def _expand(path: Path) -> str:
    """A packaged file without its comments, and with the buffer and frame modes filled in."""
    text = re.sub(r"/\*.*?\*/|^\s*(;|//)[^\n]*", "", path.read_text("latin-1"), flags=re.M | re.S)

    def included(option: re.Match[str]) -> str:
        name = option[1][0].upper() + option[1][1:]
        return _expand(_package() / "config" / "shared" / f"{name}.conf.inc")

    return re.sub(r"^\\\{\\cm\[(\w+)Conf.*", included, text, flags=re.M) + "\n"


@cache
def _package() -> Path:
    spec = find_spec("opensmile")  # importing it would bring in pandas
    if not spec or not spec.origin:
        raise ImportError("The opensmile package is not installed.")
    return Path(spec.origin).parent / "core"


@cache
def _library() -> ctypes.CDLL:
    (path,) = _package().glob("bin/*/*SMILEapi.*")  # a wheel holds one platform's
    library = ctypes.CDLL(str(path))
    library.smile_new.restype = c_void_p
    library.smile_error_msg.restype = c_char_p
    return library
