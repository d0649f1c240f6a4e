"""Sound as the steps hear it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mddb.ingest.source import FileSource

if TYPE_CHECKING:
    from mddb.model.steps import Samples


def decoded(path: Path) -> Samples:
    return np.concatenate(list(FileSource(path).sound()))
