"""The sizes of pictures."""

from mddb.errors import MediaError

MOST_PIXELS = 500_000_000
MOST_FRAME_PIXELS = 16_384 * 8_192


def fitted(width: int, height: int, longest: int) -> tuple[int, int]:
    """A size shrunk, if need be, until no side is longer than `longest`."""
    scale = min(1.0, longest / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def check_pixels(pixels: int, limit: int = MOST_PIXELS) -> None:
    """Refuse a picture by the size in its header, before memory is taken for it."""
    if pixels > limit:
        raise MediaError(f"it has {pixels:,} pixels, and the limit is {limit:,}; scale it down")
