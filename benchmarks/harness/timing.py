"""Wall time, of one call and of rivals that take turns."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Timed(NamedTuple):
    seconds: float
    answer: Any = None
    turns: int = 1


def timed(work: Callable[..., object], *arguments: Any, **options: Any) -> Timed:
    began = time.perf_counter()
    answer = work(*arguments, **options)
    return Timed(time.perf_counter() - began, answer)


def in_turns(*sides: Callable[[], Timed], turns: int = 9, budget: float = 10) -> list[Timed]:
    """Each side's median time and last answer. No turn begins after `budget` seconds.

    Taking turns gives all sides the same share of a machine's good and bad moments.
    """
    rounds: list[list[Timed]] = []
    began = time.perf_counter()
    while not rounds or (len(rounds) < turns and time.perf_counter() - began < budget):
        rounds.append([side() for side in sides])
    return [
        Timed(statistics.median(each.seconds for each in runs), runs[-1].answer, len(runs))
        for runs in zip(*rounds, strict=True)
    ]


def pooled(pairs: list[list[Timed]], average: Callable[[list[float]], float]) -> list[Timed]:
    """One time for each side, from the results of `in_turns` on several inputs."""
    return [
        Timed(
            average([each.seconds for each in side]),
            [each.answer for each in side],
            min(each.turns for each in side),
        )
        for side in zip(*pairs, strict=True)
    ]
