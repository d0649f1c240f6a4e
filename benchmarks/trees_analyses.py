"""How well `like_image` and `#music` do on real files.

    python benchmarks/trees_analyses.py DATA

Each picture is looked for among restyled copies of itself, and among all the other pictures.
"""

import argparse
import io
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from mddb.ingest.outline import THUMBNAIL_SIDE, jpeg
from mddb.ingest.readers import IMAGE_SUFFIXES, RECORDING_SUFFIXES
from mddb.ingest.transformations.findings import MUSICAL
from mddb.perception.design import ALIKE, Design
from mddb.perception.media.photo import Photo
from mddb.perception.media.sound import read_sound
from mddb.perception.music.tonality import music_share

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from stamps import RESTYLINGS


def files(folder, suffixes):
    return [each for each in sorted(folder.rglob("*")) if each.suffix.lower() in suffixes]


def spread(paths, count=40):
    return paths[:: max(1, len(paths) // count)][:count]


def stored(picture):
    picture = picture.copy()
    picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return np.asarray(Image.open(io.BytesIO(jpeg(np.asarray(picture)))))


def likeness(paths):
    pictures = {path: Image.fromarray(Photo(path).picture(0, 1333)[0]) for path in paths}
    pictures = {path: each for path, each in pictures.items() if min(each.size) >= 32}
    thumbnails = {path: stored(each) for path, each in pictures.items()}
    found, confused = Counter(), []
    for path, picture in pictures.items():
        design = Design(thumbnails[path])
        for name, restyle in RESTYLINGS.items():
            found[name] += design.likeness(stored(restyle(picture))) >= ALIKE
        others = (other for other in pictures if other != path)
        confused += [(path, o) for o in others if design.likeness(thumbnails[o]) >= ALIKE]
    count = len(pictures)
    print(
        f"found {found.total()} of {count * len(found)} copies of {count} pictures: {dict(found)}"
    )
    print(f"took {len(confused)} of {count * (count - 1)} other pictures for the example")
    for path, other in confused:
        print(f"  {path.name} and {other.name}")


def music(name, paths):
    musical = Counter(
        path.parent.name for path in paths if music_share(read_sound(path, None, print)) >= MUSICAL
    )
    print(f"#music on {musical.total()} of {len(paths)} {name} files: {dict(musical)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    likeness(files(data / "web", IMAGE_SUFFIXES))
    music("music", spread(files(data / "music-gtzan-30s", RECORDING_SUFFIXES)))
    music("speech", spread(files(data / "speech-librispeech", RECORDING_SUFFIXES)))
