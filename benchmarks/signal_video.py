"""The signal step's CPU time for each second of footage, decoding included.

python benchmarks/signal_video.py VIDEO...
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from mddb.ingest.objects import ObjectsStep
from mddb.ingest.signal import SignalStep
from mddb.ingest.source import FileSource
from mddb.ingest.structure import StructureStep
from mddb.model.document import Document
from mddb.perception.texture import shipped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    cv2.setNumThreads(1)
    threadpool_limits(1)
    shipped()
    objects = ObjectsStep()
    for path in parser.parse_args().videos:
        source = FileSource(path)
        document = objects.run(source, StructureStep().run(source, Document(str(path))))
        start = time.process_time()
        document = SignalStep().run(source, document)
        spent, duration = time.process_time() - start, document.properties["duration"]
        count = sum(bool(each.colors) for unit in document.units for each in unit.objects)
        print(f"{path.name}: {duration:.0f} s, {count} objects, {spent / duration:.3f} s a second")


if __name__ == "__main__":
    main()
