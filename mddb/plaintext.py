"""The text of files that people save with any program: subtitles and tables."""

from __future__ import annotations

import json
from contextlib import suppress

_MOST_MESS = 0.3
"""Western text scores under 0.1 as Windows-1252, and Russian or Greek text 0.5 or more."""


def decoded(data: bytes) -> tuple[str, bool]:
    """Unicode or Windows-1252, and whether it was the latter. Any other is a `UnicodeError`.

    Given a free choice, the detector reads short French or Portuguese files as Windows-1250.
    """
    with suppress(UnicodeError):
        return data.decode(json.detect_encoding(data)), False
    from charset_normalizer import from_bytes

    if (match := from_bytes(data, cp_isolation=["cp1252"], threshold=_MOST_MESS).best()) is None:
        raise UnicodeError("it is neither UTF-8 nor Western text; save it as UTF-8")
    return str(match), True
