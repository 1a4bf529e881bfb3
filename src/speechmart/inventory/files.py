"""Finding a study's files on disk, without opening them."""

import hashlib
import os
import posixpath
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from speechmart.clutter import is_clutter
from speechmart.problems import InputError
from speechmart.settings.study import Study

AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".sph", ".au", ".caf"),
    *(".mp3", ".m4a", ".mp4", ".aac", ".ogg", ".oga", ".opus", ".webm", ".amr", ".3gp", ".wma"),
    *(
        ".nsp",
        ".dss",
        ".wv",
        ".ac3",
        ".mka",
        ".mkv",
        ".mov",
        ".m4v",
        ".avi",
        ".wmv",
        ".asf",
        ".mpg",
    ),
)


def is_audio(path: str) -> bool:
    return path.lower().endswith(AUDIO_SUFFIXES)


def sas_catalogs(path: str) -> list[str]:
    """Where the value labels of a SAS data set may be, in order of preference."""
    stem, suffix = posixpath.splitext(path)
    usual = posixpath.join(posixpath.dirname(path), "formats.sas7bcat")
    return [f"{stem}.sas7bcat", usual] if suffix.lower() == ".sas7bdat" else []


class Files:
    """The files below a study's folders. Each folder is walked once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._walked: dict[str, list[str]] = {}

    def below(self, root: str) -> list[str]:
        """Paths from `root`, which must exist."""
        if root not in self._walked:
            if not (self.folder / root).is_dir():
                raise InputError(
                    f"the folder {self.folder / root} is missing; mount it, or correct the path "
                    "in study.toml",
                    "missing_folder",
                )
            self._walked[root] = self._walk(self.folder / root, strict=True)
        return self._walked[root]

    def nearby(self, roots: Iterable[str]) -> list[str]:
        """What the study's own folder holds outside these folders."""
        return self._walk(self.folder, strict=False, skip=[self.folder / root for root in roots])

    def seen(self) -> Iterator[str]:
        """Every path walked so far, and the rest of the study's own folder."""
        yield from self.nearby(self._walked)
        for root, paths in self._walked.items():
            yield from map(posixpath.join(root, "").__add__, paths)

    def _walk(self, top: Path, strict: bool, skip: Iterable[Path] = ()) -> list[str]:
        """Sorted paths from `top`. Links are followed, but not to a folder that holds them."""
        paths: list[str] = []

        def enter(real: str, prefix: str, barred: frozenset[str]) -> None:
            if real in barred:
                return
            try:
                with os.scandir(real) as found:
                    entries = [(e, e.is_dir()) for e in found if not is_clutter(e.name)]
            except OSError as error:
                if not strict:
                    return
                message = f"cannot list {top / prefix}: {error.strerror}"
                raise InputError(message, "missing_folder") from None
            for entry, is_folder in entries:
                if is_folder:
                    target = os.path.realpath(entry) if entry.is_symlink() else entry.path
                    enter(target, f"{prefix}{entry.name}/", barred | {real})
                else:
                    paths.append(prefix + entry.name)

        barred = frozenset(map(os.path.realpath, [self.folder / "warehouse", *skip]))
        enter(os.path.realpath(top), "", barred)
        return sorted(paths)


def full_path(study: Study, path: str) -> str:
    """One name for a file, however the study reaches it."""
    return os.path.normpath(path if path.startswith("/") else f"{study.folder}/{path}")


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def current_hash(path: Path) -> str | None:
    """None for a file that cannot be read. One that has not changed is read only once."""
    try:
        stat = path.stat()
        return _hash_once(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    except OSError:
        return None


@lru_cache(maxsize=100_000)
def _hash_once(path: Path, *signature: int) -> str:
    return hash_file(path)
