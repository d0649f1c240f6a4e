"""Pixeltable. Importing this starts its Postgres server, in the folder PIXELTABLE_HOME."""

import itertools
import json
from functools import cache
from pathlib import Path
from typing import Any

import pixeltable as pxt
from PIL import Image
from pixeltable.functions.video import frame_iterator

pxt.init()
_PERSON = 1


def load(jsonl: Path) -> None:
    columns = {"uri": pxt.Required[pxt.String], "units": pxt.Json}
    table = pxt.create_table("documents", columns, primary_key="uri")
    table.add_btree_index("uri", if_exists="ignore")
    with jsonl.open() as lines:
        documents = (each for each in map(json.loads, lines) if "uri" in each)
        rows = ({name: each[name] for name in columns} for each in documents)
        while batch := list(itertools.islice(rows, 5000)):
            table.insert(batch)


@cache
def _documents() -> pxt.Table:
    return pxt.get_table("documents")


def get(uri: str) -> Any:
    table = _documents()
    return table.where(table.uri == uri).collect()[0]["units"]


def prepare_frames(fps: float | None = None) -> None:
    """Tables for shots, and for a thumbnail of each frame from which to pick their keyframes."""
    videos = pxt.create_table("videos", {"file": pxt.String, "video": pxt.Video})
    videos.add_computed_column(shots=videos.video.scene_detect_adaptive())
    frames = pxt.create_view("frames", videos, iterator=frame_iterator(videos.video, fps=fps))
    frames.add_computed_column(thumbnail=frames.frame.resize((320, 180)))


def add_video(video: Path) -> int:
    """Gives the number of its shots."""
    (videos := pxt.get_table("videos")).insert([{"file": str(video), "video": str(video)}])
    return len(videos.select(videos.shots).collect()[0]["shots"])


@pxt.udf
def _things(picture: Image.Image, weights: str) -> list:
    from benchmarks.peers.detr import detect

    return [list(each) for each in detect(weights, picture.convert("RGB"))]


@pxt.udf
def _person_left_of_another(things: list) -> bool:
    return len({box[0] + box[2] for kind, _, box in things if kind == _PERSON}) > 1


def whole_job(weights: str, paths: list[Path], video: Path) -> set[str]:
    """Index photos, and a video at a frame a second. Gives the files that answer a question."""
    prepare_frames(fps=1)
    frames = pxt.get_table("frames")
    frames.add_computed_column(things=_things(frames.frame, weights))
    photos = pxt.create_table("photos", {"file": pxt.String, "image": pxt.Image})
    photos.add_computed_column(thumbnail=photos.image.resize((320, 240)))
    photos.add_computed_column(things=_things(photos.image, weights))
    photos.insert([{"file": str(each), "image": str(each)} for each in paths])
    add_video(video)
    queries = (t.where(_person_left_of_another(t.things)).select(t.file) for t in (photos, frames))
    return {row["file"] for query in queries for row in query.collect()}
