"""The one way into openSMILE: its C interface, without the Python wrapper's imports and tables."""

import ctypes
import os
import tempfile
import threading
from contextlib import closing
from ctypes import byref, c_char_p, c_int, c_long, c_void_p
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from speechmart.features.smile_config import KEEP_ALL, component, declare, joined, package_folder

Samples = NDArray[np.int16] | NDArray[np.float32]

_Sink = ctypes.CFUNCTYPE(c_int, c_void_p, c_long, c_void_p)
_LOCK = threading.Lock()
_IDLE: dict[tuple[str, int, int], "_Instance"] = {}  # by configuration, rate and sample format
_MAX_IDLE = 16


class SmileError(RuntimeError):
    """openSMILE refused a configuration or a signal."""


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


def run(config: str, samples: Samples, rate: int) -> NDArray[np.float64]:
    """The features of one mono signal, in the order of `names`; all NaN if it is too short.

    16-bit samples have their full scale at 1; 32-bit floats are taken as they are.
    """
    return run_together((config,), samples, rate)[0]


def run_together(
    configs: tuple[str, ...], samples: Samples, rate: int
) -> list[NDArray[np.float64]]:
    """What `run` gives for each configuration, in one pass that takes their common steps once."""
    rows: dict[int, bytes] = {}

    def receive(number: int, values: int, count: int, _: object) -> int:
        rows.setdefault(number, ctypes.string_at(values, 4 * count))
        return 1

    key = joined(configs), rate, {"int16": 16, "float32": 33}[samples.dtype.name]
    callbacks = [_Sink(partial(receive, number)) for number in range(len(configs))]
    with _LOCK:
        smile = _IDLE.pop(key, None) or _Instance(*key)
        try:
            for number, callback in enumerate(callbacks):
                smile.call("extsink_set_data_callback", b"sink%d" % number, callback, None)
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
    return [
        np.frombuffer(rows[number], np.float32).astype(np.float64)
        if number in rows
        else np.full(len(names(config)), np.nan)
        for number, config in enumerate(configs)
    ]


class _Instance:
    """One configured openSMILE."""

    def __init__(self, config: str, rate: int = 16000, bits: int = 16) -> None:
        source = component(
            "wave", "cExternalAudioSource", sampleRate=rate, nBits=bits, channels=1, **KEEP_ALL
        )
        text = declare("dataMemory", "cDataMemory") + "printLevelStats = 0\n" + source + config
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


@cache
def _library() -> ctypes.CDLL:
    (path,) = package_folder().glob("bin/*/*SMILEapi.*")  # a wheel holds one platform's
    library = ctypes.CDLL(str(path))
    library.smile_new.restype = c_void_p
    library.smile_error_msg.restype = c_char_p
    return library
