"""The sizes of pictures."""


def fitted(width: int, height: int, longest: int) -> tuple[int, int]:
    """A size shrunk, if need be, until no side is longer than `longest`."""
    scale = min(1.0, longest / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))
