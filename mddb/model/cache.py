"""Where mddb keeps what it can make again: converted models and parser tables."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """`MDDB_CACHE`, or else the user's own cache folder."""
    return Path(os.environ.get("MDDB_CACHE") or user_cache_path("mddb"))
