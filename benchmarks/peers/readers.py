"""Other projects' readers of the formats that mddb writes."""

from pathlib import Path

import opentimelineio as otio
import webvtt
from pycocotools.coco import COCO


def boxes(path: Path) -> int:
    return len(COCO(path).anns)


def cues(path: Path) -> int:
    return len(webvtt.read(path))


def cuts(path: Path) -> list[tuple[str, float, float]]:
    """Each clip's name, start and end. An EDL does not hold its rate, which is NTSC's here."""
    options = {"rate": 30000 / 1001} if path.suffix == ".edl" else {"adapter_name": "fcp_xml"}
    track = otio.adapters.read_from_file(str(path), **options).video_tracks()[0]
    ranges = ((clip.name, clip.source_range) for clip in track.find_clips())
    return [
        (name, r.start_time.to_seconds(), r.end_time_exclusive().to_seconds()) for name, r in ranges
    ]
