"""What the `objects` and `embed` steps cost for each second of some videos, decoding included.

python benchmarks/detection_video.py VIDEO...
"""

import argparse
import resource
import time
from pathlib import Path

from mddb import samples
from mddb.ingest.embed import EmbedStep
from mddb.ingest.objects import ObjectsStep
from mddb.ingest.source import FileSource
from mddb.ingest.structure import StructureStep
from mddb.model.document import Document


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("videos", type=Path, nargs="+")
    steps = ObjectsStep(), EmbedStep()
    for path in [samples.photos()["cat"], *parser.parse_args().videos]:
        source = FileSource(path)
        document = StructureStep().run(source, Document(str(path)))
        seconds, costs = document.properties.get("duration", 1), []
        for step in steps:
            wall, cpu = time.perf_counter(), time.process_time()
            step.run(source, document)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            costs.append(f"{step.name} {wall / seconds:.2f} wall, {cpu / seconds:.2f} CPU")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        if document.kind == "video":  # The photo only has the models converted and loaded.
            shots = len(document.segments)
            print(
                f"{path.name}: {seconds:.0f} s, {shots} shots; {'; '.join(costs)}; peak {peak} MB"
            )


if __name__ == "__main__":
    main()
