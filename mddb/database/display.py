"""A result's values as people read them, in the shell, on the page and in notebooks."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import msgspec

_SNIPPET = 60


def counted(number: int, noun: str) -> str:
    """Such as `1 file` or `2,000 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def timecode(seconds: float) -> str:
    """Such as `1:02.50` or `1:00:02.50`."""
    minutes, hundredths = divmod(round(abs(seconds) * 100), 6000)
    hours, minutes = divmod(minutes, 60)
    clock = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{'-' * (seconds < 0)}{clock}:{hundredths / 100:05.2f}"


def is_match(value: Any) -> bool:
    """Whether a value is a matched object, as in `matches` or `RETURN ?p`."""
    return isinstance(value, dict) and {"variable", "id", "type", "box"} <= value.keys()


def shown(column: str, value: Any) -> str:
    """A value of a column in words: times as timecodes, and matched objects by type and name."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        if column.rpartition(".")[2] in ("start", "end", "duration"):
            return timecode(value)
        if column == "score" and value >= 0.001:
            return f"{value:.3f}"
        return f"{value:.4g}" if abs(value) < 1 else str(round(value, 4))
    if isinstance(value, list):
        return ", ".join(
            f"[{shown('', v)}]" if isinstance(v, list) else shown("", v) for v in value
        )
    if is_match(value):
        return _described(value)
    return msgspec.json.encode(value).decode() if isinstance(value, bool | dict) else str(value)


def _described(match: Mapping[str, Any]) -> str:
    text = " ".join((match.get("text") or "").split())
    if len(text) > _SNIPPET:
        text = f"{text[: _SNIPPET - 1]}…"
    name = f": {match['name']}" if match.get("name") else ""
    return f'{match["type"]}{name} "{text}"' if text else f"{match['type']}{name}"
