"""Publishers' weights: fetched at a pinned revision or read from a folder, converted once."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mddb.drafts import drafted
from mddb.errors import ModelError
from mddb.model.cache import cache_folder

FOLDER_VARIABLE = "MDDB_MODELS"
FETCHING = threading.Event()
"""Set while a model is fetched or converted, which may take long and is no hang."""


@dataclass(frozen=True, slots=True)
class Weights:
    """Some files of one repository on the Hugging Face Hub."""

    repository: str
    revision: str
    files: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


def converted(weights: Weights, recipe: str, convert: Callable[[Path, Path], None]) -> Path:
    """The folder that `convert(publisher's folder, new folder)` fills, made on first use.

    `recipe` names the conversion: change it when `convert` writes something else.
    """
    supplied = _supplied(weights)
    edition = _fingerprint(supplied, weights) if supplied else weights.revision
    target = cache_folder() / "models" / f"{weights.name}-{edition[:12]}-{recipe}"
    if target.is_dir():
        return target
    FETCHING.set()
    try:
        _convert(weights, supplied or _fetch(weights), target, convert)
    finally:
        FETCHING.clear()
    return target


def _convert(
    weights: Weights, source: Path, target: Path, convert: Callable[[Path, Path], None]
) -> None:
    from filelock import FileLock

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"), drafted(target) as draft:
            if not target.is_dir():
                draft.mkdir()
                convert(source, draft)
    except Exception as error:
        raise ModelError(f"cannot convert {weights.repository} from {source}: {error}") from error


def _supplied(weights: Weights) -> Path | None:
    root = os.environ.get(FOLDER_VARIABLE)
    if not root or not (folder := Path(root, weights.name)).is_dir():
        return None
    if missing := [name for name in weights.files if not (folder / name).is_file()]:
        raise ModelError(f"{folder} lacks {', '.join(missing)} of {weights.repository}")
    return folder


def _fingerprint(folder: Path, weights: Weights) -> str:
    stats = [(folder / name).stat() for name in weights.files]
    marks = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
    return hashlib.sha256(repr((str(folder.resolve()), marks)).encode()).hexdigest()


def _fetch(weights: Weights) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        paths = [
            hf_hub_download(weights.repository, name, revision=weights.revision)
            for name in weights.files
        ]
    except Exception as error:  # The hub's client raises those of several HTTP libraries.
        raise ModelError(
            f"the model {weights.repository} could not be fetched ({type(error).__name__}). "
            f"To supply it, put {', '.join(weights.files)} from "
            f"https://huggingface.co/{weights.repository} in a folder DIR/{weights.name}, "
            f"set {FOLDER_VARIABLE}=DIR and run again"
        ) from error
    return Path(paths[0]).parents[len(Path(weights.files[0]).parts) - 1]
