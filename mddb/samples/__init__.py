"""A few free photos for the demo and the tests. CREDITS.md names their sources."""

from pathlib import Path


def photos() -> dict[str, Path]:
    """The path of each by name: astronaut, cat, coffee, photographer and rocket."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.jpg"))}
