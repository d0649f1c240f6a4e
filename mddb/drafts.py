"""Making a file or a folder whole or not at all."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """A path to make a file or a folder at. It takes `target`'s place if the block ends well.

    The draft has `target`'s suffix and lies in a hidden, private folder beside it. If the block
    makes nothing there, `target` stays as it is.
    """
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name[:50]}.") as scratch:
        yield (draft := Path(scratch, f"draft{target.suffix}"))
        if draft.is_file():
            # Or a power cut could leave the new name without its bytes.
            with draft.open("rb+" if os.name == "nt" else "rb") as file:
                os.fsync(file.fileno())
        if draft.exists():
            draft.replace(target)
