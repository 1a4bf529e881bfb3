"""The one definition of what a result is made from, and so of when it is stale.

Tables, checks, extracted values and stored models are each kept under their recipe's key.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from speechmart.digest import digest, digest_after

Versions = Mapping[str, str | None]
PACKAGES = ("", ".assets", ".expectations", ".pipelines", ".sql", ".warehouse")
IMPORT = re.compile(rb"from (speechmart\.[\w.]+) import (\([^)]*|.*)")


class Recipe(NamedTuple):
    code: Versions  # of speechmart's own code, and of libraries and resources
    settings: Any  # plain JSON values
    inputs: Versions  # of the data

    @property
    def method(self) -> str:
        """Names how the result is made, whatever the data."""
        return digest(self.code, self.settings)

    @property
    def key(self) -> str:
        return self.keys()(self.inputs)

    def keys(self) -> Callable[[Versions], str]:
        """A function that gives the key that this recipe would have with other inputs."""
        return digest_after(self.code, self.settings)


@cache
def _sources() -> dict[str, bytes]:
    """Every file of speechmart, by its dotted name. A checkout keeps them in several folders."""
    found = {}
    for package in (f"speechmart{name}" for name in PACKAGES):
        spec = find_spec(package)
        assert spec and spec.origin
        root = Path(spec.origin).parent
        for folder, _, names in os.walk(root):
            parts = Path(folder).relative_to(root).parts
            for name in names if "__pycache__" not in parts else ():
                dotted = ".".join([package, *parts, name]).removesuffix(".py")
                found[dotted.removesuffix(".__init__")] = Path(folder, name).read_bytes()
    return found


@cache
def _imports(module: str) -> set[str]:
    names = set()
    for package, members in IMPORT.findall(_sources()[module]):
        names |= {package, *(b"%s.%s" % (package, m) for m in re.findall(rb"\w+", members))}
    return {name.decode() for name in names} & _sources().keys()


@cache
def source_version(module: str | None = None) -> str:
    """A hash of a module's source and of all ours that it imports; by default, of every file."""
    names = {module} if module else set(_sources())
    while module and (more := set().union(*map(_imports, names)) - names):
        names |= more
    return hashlib.sha256(b"".join(_sources()[name] for name in sorted(names))).hexdigest()[:32]


@cache
def library_versions(libraries: tuple[str, ...]) -> dict[str, str | None]:
    """None for a library that is not installed."""
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in libraries}
    return {name: library.version if library else None for name, library in found.items()}


@cache
def code_versions(module: str | None = None) -> Versions:
    """The version of a module's code, and of all installed libraries together."""
    sites = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    installed = sorted(info.name for site in sites for info in site.glob("*.dist-info"))
    return {"speechmart": source_version(module), "libraries": digest(installed)}
