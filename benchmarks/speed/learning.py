"""Features of music beside librosa, and frequent itemsets beside mlxtend."""

import math
import os
from collections.abc import Iterator
from functools import partial
from statistics import mean

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks.harness.command import Setting
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Race, agree
from benchmarks.harness.timing import in_turns, pooled, timed
from benchmarks.inputs import graphs
from benchmarks.inputs.sound import decoded
from mddb.mining.itemsets import frequent_itemsets
from mddb.model.steps import SAMPLE_RATE
from mddb.perception.music.description import describe_music


def music(setting: Setting) -> None:
    """Both have one thread, and start from the same decoded samples."""
    os.environ["OMP_NUM_THREADS"] = "1"
    race = Race("All features of a clip, beside MFCCs, contrast and tempo.", "librosa")
    with threadpool_limits(1), Remote(setting.peers, "peers.librosa") as peer:
        for seconds in 30, 3:
            paths = sorted(setting.data.glob(f"music-gtzan-{seconds}s/*/*.ogg"))
            pairs = [
                in_turns(
                    partial(timed, describe_music, [sound], len(sound) / SAMPLE_RATE),
                    partial(peer.timed, "features", sound),
                    turns=3,
                    budget=math.inf,  # librosa compiles its code in the first turn.
                )
                for sound in map(decoded, paths[: setting.sized(len(paths))])
            ]
            race.faster(f"Mean of {len(pairs)} clips of {seconds} s", *pooled(pairs, mean), 2)


def itemsets(setting: Setting) -> None:
    race = Race("Frequent itemsets of one Boolean matrix.", "FP-growth")
    with Remote(setting.peers, "peers.mlxtend") as peer:
        for name, rows, support in _baskets(setting):
            ours, theirs = in_turns(
                partial(timed, frequent_itemsets, rows, support),
                partial(peer.timed, "mine", rows, support),
                turns=3,
                budget=7,
            )
            agree(ours.answer, peer.call("counts"), name)
            about = f"{len(rows):,} by {rows.shape[1]:,}, support {support}"
            race.faster(f"{name}, {about}: {len(ours.answer):,} itemsets", ours, theirs, 2)


def _baskets(setting: Setting) -> Iterator[tuple[str, NDArray[np.bool_], float]]:
    units = [each["units"][0] for each in graphs.vrd(setting.data / "scene-graphs" / "vrd")]
    words = [{part["type"] for part in unit["objects"] + unit["relations"]} for unit in units]
    items = sorted(set().union(*words))
    yield "VRD's labels", np.array([[item in each for item in items] for each in words]), 0.002
    chance = np.random.default_rng(0)
    bundles = chance.random((300, 1000)) < 0.004
    bought = chance.choice(300, (setting.sized(50_000, 2000), 3), p=chance.dirichlet(np.ones(300)))
    yield "Sparse", bundles[bought].any(1), 0.005
    kinds, count = chance.random((12, 90)) < 0.3, setting.sized(8000, 500)
    yield "Dense", kinds[chance.integers(12, size=count)] ^ (chance.random((count, 90)) < 0.1), 0.15
