"""The peers of shots.py, which runs this in their environment. Prints JSON.

shots_peer.py scenedetect VIDEO...   the first frame of each shot after the first
shots_peer.py pixeltable VIDEO       the seconds taken, without starting and stopping
"""

import json
import os
import signal
import sys
import tempfile
import time


def scenedetect(*videos: str) -> object:
    from scenedetect import AdaptiveDetector, detect

    return [[start.frame_num for start, _ in detect(v, AdaptiveDetector())[1:]] for v in videos]


def pixeltable(video: str) -> object:
    """Shots, and a stored thumbnail of every frame from which to pick their keyframes."""
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"PIXELTABLE_HOME": home}
        import pixeltable as pxt
        import psutil
        from pixeltable.env import Env
        from pixeltable.functions.video import frame_iterator

        try:
            videos = pxt.create_table("videos", {"video": pxt.Video})
            videos.add_computed_column(shots=videos.video.scene_detect_adaptive())
            frames = pxt.create_view("frames", videos, iterator=frame_iterator(videos.video))
            frames.add_computed_column(thumbnail=frames.frame.resize((320, 180)))
            began = time.perf_counter()
            videos.insert([{"video": video}])
            return time.perf_counter() - began
        finally:
            # It would leave its Postgres running, which listens on a socket in `home`.
            server = psutil.Process(Env.get()._db_server.get_pid())
            server.send_signal(signal.SIGINT)
            psutil.wait_procs([server], 10)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])), flush=True)
    if sys.argv[1] == "pixeltable":
        os._exit(0)  # Its exit handlers would look for the server.
