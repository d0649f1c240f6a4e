"""PySceneDetect, for shots.py: prints, for each video, the first frame of each later shot."""

import json
import sys

from scenedetect import AdaptiveDetector, detect

shots = (detect(video, AdaptiveDetector()) for video in sys.argv[1:])
print(json.dumps([[start.frame_num for start, _ in each[1:]] for each in shots]))
