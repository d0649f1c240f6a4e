"""mddb's detector beside the same weights in transformers and torch: time, and boxes kept.

    python benchmarks/detection.py DATA --peer-python PYTHON [--threads N] [--photos N]

DATA holds photos-coco. Both sides are timed from a decoded photo to its boxes, after a warm-up.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image

from mddb.model.steps import Detection
from mddb.perception.boxes import overlap
from mddb.perception.detr import Detr
from mddb.perception.families import sure_in_photo
from mddb.perception.vision_weights import DETR, DETR_FLOOR


def kept(theirs: list[Detection], ours: list[Detection]) -> int:
    """How many of their boxes have one of ours to themselves, of the same type and IoU >= 0.5."""
    free = list(ours)
    count = 0
    for wanted in theirs:
        like = [each for each in free if each.type == wanted.type]
        best = max(like, key=lambda each: overlap(each.box, wanted.box), default=None)
        if best and overlap(best.box, wanted.box) >= 0.5:
            free.remove(best)
            count += 1
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--threads", default="2")
    parser.add_argument("--photos", type=int, help="use only the first so many")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = arguments.threads
    paths = sorted((arguments.data / "photos-coco" / "images").iterdir())[: arguments.photos]

    detector = Detr()
    pictures = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    detector.detect(pictures[0])
    wall, cpu = time.perf_counter(), time.process_time()
    ours = [detector.detect(picture) for picture in pictures]
    spent = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}

    weights = hf_hub_download(DETR.repository, DETR.files[0], revision=DETR.revision)
    script = Path(__file__).with_name("detection_peer.py")
    command = [arguments.peer_python, script, weights, arguments.threads, *paths]
    peer = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    for clock, seconds in spent.items():
        mine, other = seconds / len(paths), np.mean([each[clock] for each in peer])
        print(f"{clock} s a photo: mddb {mine:.3f}, torch {other:.3f}, ratio {other / mine:.2f}")

    theirs = [
        [
            Detection(detector._types[label], score, tuple(np.clip(box, 0, 1)))
            for score, label, box in zip(each["scores"], each["labels"], each["boxes"], strict=True)
            if score >= 0.9
        ]
        for each in peer
    ]
    total = sum(map(len, theirs))
    sure = [sure_in_photo(each, DETR_FLOOR) for each in ours]
    for name, boxes in ("stored", ours), ("stored as sure", sure):
        count = sum(map(kept, theirs, boxes))
        print(f"torch's boxes of 0.9 or more, {name}: {count} of {total} ({count / total:.1%})")


if __name__ == "__main__":
    main()
