"""Markdown tables, printed a row at a time so that a failure loses nothing."""

import statistics

from benchmarks.harness.timing import Timed


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def agree(ours: object, theirs: object, about: str) -> None:
    """A race counts only if both sides give the same answer."""
    if ours != theirs:
        raise RuntimeError(f"the answers to {about} differ: {ours!s:.300} and {theirs!s:.300}")


class Table:
    def __init__(self, title: str, *columns: str) -> None:
        self._width = len(columns)
        print(f"\n{title}\n")
        self.add(*columns)
        print("|---" * len(columns) + "|", flush=True)

    def add(self, *cells: object) -> None:
        """Cells that are left out stay empty."""
        texts = [*map(_text, cells), *[""] * (self._width - len(cells))]
        print(f"| {' | '.join(texts)} |", flush=True)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}"
    return f"{cell:,}" if type(cell) is int else str(cell).replace("|", r"\|")


class Race(Table):
    """Times of mddb beside those of a peer."""

    def __init__(self, title: str, peer: str, ours: str = "mddb") -> None:
        super().__init__(title, "Measure", ours, peer, "Turns", "Ratio", "Target", "Result")
        self._ratios: list[float] = []

    def faster(self, name: str, ours: Timed, theirs: Timed, least: float | None = None) -> None:
        """mddb should be `least` times faster."""
        self._ratios.append(ratio := theirs.seconds / ours.seconds)
        self.add(name, *_times(ours, theirs), *_faster(ratio, least))

    def within(self, name: str, ours: Timed, theirs: Timed, most: float) -> None:
        """mddb should take at most `most` times as long."""
        ratio = ours.seconds / theirs.seconds
        judged = f"{ratio:.2f} times as long", f"at most {most:g}", verdict(ratio <= most)
        self.add(name, *_times(ours, theirs), *judged)

    def mean(self, least: float) -> None:
        ratio = statistics.geometric_mean(self._ratios)
        self.add("Geometric mean", "", "", "", *_faster(ratio, least))


def flat_memory(title: str, runs: dict[str, Timed]) -> None:
    """Whole processes on a short input and a long one. Flat is taken as at most a fifth more."""
    table = Table(title, "Input", "Time", "Peak memory", "Growth", "At most 1.2")
    first = next(iter(runs.values()))
    for name, run in runs.items():
        growth = run.answer.megabytes / first.answer.megabytes
        judged = () if run is first else (f"{growth:.2f}", verdict(growth <= 1.2))
        table.add(name, duration(run.seconds), f"{run.answer.megabytes:,.0f} MB", *judged)


def _times(ours: Timed, theirs: Timed) -> tuple[str, str, int]:
    return duration(ours.seconds), duration(theirs.seconds), ours.turns


def _faster(ratio: float, least: float | None) -> list[str]:
    judged = [f"at least {least:g}", verdict(ratio >= least)] if least else []
    return [f"{ratio:.2f} times as fast", *judged]
