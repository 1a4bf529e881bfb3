"""Pretrained models, from a folder or from the Hugging Face hub."""

import hashlib
import logging
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = ("torch", "transformers")
MODEL_FILES = ["*.json", "*.txt", "model*.safetensors"]

# Which model is meant, in a form that travels to the workers, or under `missing` why there is none.
Location = dict[str, str]


def locate(study_folder: Path, name: str, setting: str) -> Location:
    """Find the model that a setting of [language] names, and download it if need be."""
    if not all(map(find_spec, LIBRARIES)):
        return {"missing": f"The model {name} needs `pip install 'speechmart[transcribe]'`."}
    try:
        if (folder := study_folder / Path(name).expanduser()).is_dir():
            return {"folder": str(folder.resolve()), "revision": _fingerprint(folder)}
        return {"name": name, "revision": _download(name).name}
    except Exception as error:  # the hub's client has many errors of its own
        # The cause differs from try to try, so it goes to the log and not into the content key.
        cause = " ".join(str(error).split())
        logging.getLogger(__name__).warning("%s could not be fetched (%s).", name, cause)
        advice = f"Run again with a network, or set `{setting}` under [language] to its folder."
        return {"missing": f"The model {name} could not be had. {advice}"}


def model_folder(location: Location) -> Path:
    """The model's files on this machine."""
    return Path(location.get("folder") or _download(location["name"], location["revision"]))


def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256((folder / "config.json").read_bytes())
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("*.bin")]):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _download(name: str, revision: str | None = None) -> Path:
    """A copy in the cache wins, so that a study's model does not change under it."""
    from huggingface_hub import constants, snapshot_download

    constants.HF_HUB_DISABLE_TELEMETRY = True

    def fetch(is_offline: bool) -> Path:
        found = snapshot_download(
            name, revision=revision, allow_patterns=MODEL_FILES, local_files_only=is_offline
        )
        if not any(Path(found).glob("model*.safetensors")):
            raise FileNotFoundError("it has no weights in the safetensors format")
        return Path(found)

    with suppress(OSError):
        return fetch(is_offline=True)
    return fetch(is_offline=False)
