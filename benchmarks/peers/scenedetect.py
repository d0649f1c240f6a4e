"""PySceneDetect's adaptive detector."""

from pathlib import Path

from scenedetect import AdaptiveDetector, detect


def boundaries(video: Path | str) -> list[int]:
    """The first frame of each shot but the first."""
    return [start.frame_num for start, _ in detect(str(video), AdaptiveDetector())[1:]]
