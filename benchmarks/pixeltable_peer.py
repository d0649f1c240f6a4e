"""Pixeltable, for other benchmarks to run in the peers' environment.

Arguments: a function's name, then its own. The last line printed is the seconds that it took.
"""

import json
import os
import signal
import statistics
import sys
import tempfile
import time


def shots(video: str) -> float:
    """Shots, and a stored thumbnail of every frame from which to pick their keyframes."""
    from pixeltable.functions.video import frame_iterator

    videos = pxt.create_table("videos", {"video": pxt.Video})
    videos.add_computed_column(shots=videos.video.scene_detect_adaptive())
    frames = pxt.create_view("frames", videos, iterator=frame_iterator(videos.video))
    frames.add_computed_column(thumbnail=frames.frame.resize((320, 180)))
    began = time.perf_counter()
    videos.insert([{"video": video}])
    return time.perf_counter() - began


def lookup(jsonl: str, *uris: str) -> float:
    """The median time to fetch a document by its uri, which is the table's indexed key."""
    columns = {"uri": pxt.Required[pxt.String], "units": pxt.Json}
    table = pxt.create_table("documents", columns, primary_key="uri")
    table.add_btree_index("uri", if_exists="ignore")
    with open(jsonl) as lines:  # noqa: PTH123
        documents = (each for each in map(json.loads, lines) if "uri" in each)
        rows = ({name: each[name] for name in columns} for each in documents)
        while batch := [row for _, row in zip(range(5000), rows, strict=False)]:
            table.insert(batch)
    times = []
    for uri in uris:
        began = time.perf_counter()
        assert table.where(table.uri == uri).collect()[0]["units"]
        times.append(time.perf_counter() - began)
    return statistics.median(times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"PIXELTABLE_HOME": home}
        import pixeltable as pxt
        import psutil
        from pixeltable.env import Env

        try:
            seconds = globals()[sys.argv[1]](*sys.argv[2:])
        finally:
            # It would leave its Postgres running, which listens on a socket in `home`.
            server = psutil.Process(Env.get()._db_server.get_pid())
            server.send_signal(signal.SIGINT)
            psutil.wait_procs([server], 10)
    print(f"\n{seconds}", flush=True)
    os._exit(0)  # Its exit handlers would look for the server.
