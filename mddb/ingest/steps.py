"""The built-in steps, and the choice of which steps to run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from mddb.errors import MddbError, UsageError, suggest
from mddb.ingest.embed import EmbedStep
from mddb.ingest.markup.media import Media
from mddb.ingest.music import MusicStep
from mddb.ingest.objects import ObjectsStep
from mddb.ingest.ocr import OcrStep
from mddb.ingest.signal import SignalStep
from mddb.ingest.speech import SpeechStep
from mddb.ingest.structure import StructureStep
from mddb.model.document import Origin
from mddb.model.steps import Step

STRUCTURE = StructureStep.name


def builtin_steps() -> list[Step]:
    """The steps that run by default. Making them loads no model."""
    return [
        StructureStep(),
        OcrStep(),  # Early, as it lays scans out again, with the pictures that later steps look at.
        ObjectsStep(),
        SignalStep(),
        SpeechStep(),
        EmbedStep(),
        MusicStep(),
    ]


class Plan:
    """The available steps in running order, and those of them that the user wants run.

    A named step brings those it needs. Skipping a step leaves its dependants to run only on files
    where it has run before.
    """

    def __init__(
        self,
        available: Sequence[Step],
        steps: Iterable[str] | None = None,
        skip: Iterable[str] = (),
    ) -> None:
        self.media = Media()
        self._known = {step.name: step for step in available}
        self.needs = {
            name: {*map(self._checked, step.needs), self._checked(STRUCTURE)} - {name}
            for name, step in self._known.items()
        }
        """The steps that each builds on, directly or not."""
        try:
            TopologicalSorter(self.needs).prepare()
        except CycleError as error:
            raise MddbError(f"the steps {', '.join(error.args[1][1:])} need each other") from error
        self.steps: list[Step] = []
        for name in self._known:
            self._place(name)
        named = set(self._known if steps is None else self._names(steps))
        self.wanted = named.union(*(self.needs[name] for name in named)) - self._names(skip)
        if not self.wanted:
            raise MddbError("no step is left to run")
        self._versions = {step.name: step.version for step in self.steps}

    def version(self, name: str) -> str:
        return self._versions[name]

    def due(self, origin: Origin | None, stamp: str, lacking: Iterable[str] = ()) -> list[str]:
        """The steps to run on a file, without those that are `lacking` a model."""
        done = origin.steps if origin and origin.stamp == stamp else {}
        possible = self.wanted.difference(lacking)
        due: list[str] = []
        for name in (step.name for step in self.steps if step.name in possible):
            needs = self.needs[name]
            stale = done.get(name) != self._versions[name] or not needs.isdisjoint(due)
            ready = (n in due or (n in done and self.needs[n].isdisjoint(due)) for n in needs)
            if stale and all(ready):
                due.append(name)
        return due

    def dependants(self, name: str) -> set[str]:
        return {other for other, needs in self.needs.items() if name in needs}

    def _place(self, name: str) -> None:
        if all(step.name != name for step in self.steps):
            for need in [each for each in self._known if each in self.needs[name]]:
                self._place(need)
                self.needs[name] |= self.needs[need]
            self.steps.append(self._known[name])

    def _names(self, names: Iterable[str]) -> set[str]:
        listed = names.split(",") if isinstance(names, str) else names
        return {self._checked(name.strip()) for name in listed}

    def _checked(self, name: str) -> str:
        if name not in self._known:
            hint = suggest(name, self._known) or f"expected one of {', '.join(self._known)}"
            raise UsageError(f'unknown step "{name}"; {hint}')
        return name
