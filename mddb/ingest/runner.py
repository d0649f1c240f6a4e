"""Running the steps that are due on one file."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

from msgspec.structs import replace

from mddb.errors import DocumentError, MddbError, MediaError, ModelError
from mddb.ingest.merging.annotations import findings, without_steps
from mddb.ingest.source import FileSource
from mddb.ingest.steps import STRUCTURE, Plan
from mddb.model.document import Document, Origin
from mddb.model.embedded import MARKUP
from mddb.model.steps import Step
from mddb.model.validation import normalised, validate


class Analysis:
    """One file on its way through the steps. Its document holds nothing of the user's but
    properties, so that no step can harm an annotation.
    """

    def __init__(self, plan: Plan, source: FileSource, stamp: str, stored: Document | None) -> None:
        self._plan = plan
        self._source = source
        self._stamp = stamp
        self._stored = stored
        self.failures: dict[str, str] = {}
        """What to say of each step that failed."""

    def run(
        self, lacking: dict[str, str], left_out: Collection[str], begun: Callable[[str], None]
    ) -> Iterator[Document]:
        """Run what is due, and give the whole document after each step.

        `lacking` gathers, across files, the steps whose model cannot be had. Raises only if the
        file cannot be read at all. Any other step's failure costs that step.
        """
        plan, stored = self._plan, self._stored
        document = Document(str(self._source.path), origin=Origin(self._stamp))
        if stored and stored.origin and stored.origin.stamp == self._stamp:
            document = findings(stored, plan.needs)
        while due := plan.due(document.origin, self._stamp, {*lacking, *left_out, *self.failures}):
            step = next(step for step in plan.steps if step.name == due[0])
            begun(step.name)
            try:
                document = self._after(step, document)
            except ModelError as error:
                lacking.setdefault(step.name, str(error))
            except Exception as error:  # A plug-in's fault must not cost the other steps.
                if step.name == STRUCTURE:
                    raise
                self.failures[step.name] = f"the step {step.name} failed: {cause(error)}"
            else:
                yield document

    def _after(self, step: Step, document: Document) -> Document:
        """The document with the step's new findings, and without its dependants' old ones."""
        origin = document.origin or Origin(self._stamp)
        if step.name == STRUCTURE:
            before, origin = Document(document.uri), Origin(self._stamp)
        else:
            undone = {step.name, *self._plan.dependants(step.name)}
            before = without_steps(document, undone)
            steps = {name: version for name, version in origin.steps.items() if name not in undone}
            origin = replace(origin, steps=steps)
        after = before
        if self._plan.media.accepts(step, before):
            try:
                after = _marked(self._plan.media.run(step, self._source, before), before, step.name)
            except MediaError as error:
                if step.name == STRUCTURE:
                    raise
                # Trying again would fail again, so the step counts as run.
                self._source.note(f"the step {step.name} was left out: {error}")
        if step.name == STRUCTURE:
            self._stamp = self._source.site.stamp(self._stamp)
        written = [name for name in after.properties if name not in before.properties]
        steps = {**origin.steps, step.name: self._plan.version(step.name)}
        origin = Origin(
            self._stamp, steps, self._pending(after, steps), (*origin.properties, *written)
        )
        return replace(after, origin=origin)

    def _pending(self, document: Document, done: Collection[str]) -> tuple[str, ...]:
        """The steps that suit and have not run, with any plug-in's that is not at hand now."""
        accepts = self._plan.media.accepts
        names = [s.name for s in self._plan.steps if s.name not in done and accepts(s, document)]
        if self._stored and (old := self._stored.origin):
            ran = {each.step for each in self._stored.units} | {a.step for a in self._stored.assets}
            absent = [*(name for name in old.steps if name in ran), *old.pending]
            names += [name for name in absent if name not in self._plan.needs and name not in done]
        return tuple(dict.fromkeys(names))


def cause(error: Exception) -> str:
    """What to tell the user of an error, which may be a plug-in's or a decoder's."""
    return str(error) if isinstance(error, MddbError) else f"{type(error).__name__}: {error}"


def _marked(after: Document, before: Document, name: str) -> Document:
    """A step's result, checked, with what is new in it marked as the step's."""
    if not isinstance(after, Document):
        raise DocumentError(f"it returned {type(after).__name__}, not the document")
    makers = {unit.id: unit.step for unit in before.units}
    # A web page's tree is large, and is normal as it comes from the parser.
    parsed = name == STRUCTURE and after.kind == MARKUP
    own = after.tree if parsed or after.tree is before.tree else ()
    after = normalised(replace(after, tree=()) if own else after)
    after = replace(
        after,
        uri=before.uri,
        units=tuple(replace(unit, step=makers.get(unit.id, name)) for unit in after.units),
        mappings=tuple(dict.fromkeys(after.mappings)),
        assets=tuple(each if each.step else replace(each, step=name) for each in after.assets),
    )
    validate(after)
    return replace(after, tree=own) if own else after
