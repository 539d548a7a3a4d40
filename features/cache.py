"""The one cache of derived data, keyed by content and by the code that derives it."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from platformdirs import user_cache_path

from features.fingerprint import digest, module_digest
from features.storage import DamagedFileError, restore, store

Value = TypeVar("Value")


def cache_folder() -> Path:
    return Path(os.environ.get("STANCEBENCH_CACHE") or user_cache_path("stancebench") / "derived")


def cached(module: str, key: Any, compute: Callable[[], Value]) -> Value:
    """Return `compute()`, which may depend only on `key` and on the code that `module` imports."""
    path = cache_folder() / module / f"{digest(module_digest(module), key)}.safetensors"
    path.parent.mkdir(parents=True, exist_ok=True)
    # A second process waits for the first instead of repeating its work.
    with FileLock(path.with_suffix(".lock")):
        with suppress(FileNotFoundError, DamagedFileError):
            return restore(path)
        value = compute()
        store(value, path)
        return value
