"""`USING layout` classifies documents. `USING page_labels` learns from corrected labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from mddb.classify.machines import GaussianMachines
from mddb.classify.ranking import Numbers
from mddb.classify.state import arrays_of, restored
from mddb.database.learning.methods import BuiltIn
from mddb.errors import MddbError
from mddb.model.conclusions import retracted
from mddb.model.document import Document
from mddb.model.learned import Array, Model
from mddb.model.method import Conclusion, Item, Options, Predictor
from mddb.model.pages import corrected_labels, labels_unit, relabelled
from mddb.perception.layout.description import layout_vector
from mddb.perception.layout.features import VERSION, Features, features_of
from mddb.perception.layout.labeller import Labeller, retrained
from mddb.perception.layout.stored import pages_of


class LayoutMethod(BuiltIn[Numbers]):
    name = "layout"
    lacking = "had no pages"

    def describe(
        self, document: Document, items: Sequence[Item], options: Options
    ) -> list[Numbers | None]:
        return [layout_vector(document)]

    def fit(
        self, features: Sequence[Numbers], labels: Sequence[tuple[str, ...]], options: Options
    ) -> Model:
        names, codes = np.unique([each[0] for each in labels], return_inverse=True)
        machines = GaussianMachines().fit(np.array(features), codes, check=self.check)
        return Model(self.name, {"labels": names.tolist()}, arrays_of(machines, "model"))

    def predictor(self, model: Model) -> Predictor[Numbers]:
        machines = restored(GaussianMachines(), "model", model.arrays)
        return lambda features: [
            [Conclusion(model.settings["labels"][each.argmax()], each.max())]
            for each in machines.predict_proba(np.array(features))
        ]


class _Block(NamedTuple):
    row: Features
    is_corrected: bool
    is_checked: bool
    """Whether any label of its page is corrected, so that a user has seen it."""


class PageLabelsMethod(BuiltIn[_Block]):
    name = "page_labels"
    level = "object"
    fewest = 1
    options: ClassVar[Options] = {"pages": ("corrected", "all")}
    lacking = "were no labelled blocks of a page"
    untaught = "lay on pages with no corrected label; (pages = all) takes them too"

    def describe(
        self, document: Document, items: Sequence[Item], options: Options
    ) -> list[_Block | None]:
        wanted, corrected = {_label(each)[0] for each in items}, corrected_labels(document)
        found: dict[tuple[str, str], _Block] = {}
        for page in pages_of(document):
            unit = labels_unit(page.segment.id)
            if unit in wanted and (blocks := page.upright()):
                addresses = [(unit, name) for name in blocks]
                checked = not corrected.isdisjoint(addresses)
                rows = features_of(list(blocks.values()), page.segment.page == 1)
                for address, row in zip(addresses, rows, strict=True):
                    found[address] = _Block(row, address in corrected, checked)
        return [found.get(_label(each)) for each in items]

    def teaches(self, features: _Block, options: Options) -> bool:
        # Unchecked pages repeat the very mistakes that were corrected elsewhere.
        return features.is_checked or options["pages"] == "all"

    def fit(
        self, features: Sequence[_Block], labels: Sequence[tuple[str, ...]], options: Options
    ) -> Model:
        rows = np.array([each.row for each in features])
        corrected = [each.is_corrected for each in features]
        labeller = retrained(rows, [each[0] for each in labels], corrected, options["seed"])
        arrays = {name: Array.of(each) for name, each in labeller.arrays().items()}
        return Model(self.name, {"labels": list(labeller.labels), "version": VERSION}, arrays)

    def predictor(self, model: Model) -> Predictor[_Block]:
        if model.settings["version"] != VERSION:
            raise MddbError("this model was made by another version of mddb; TRAIN it again")
        arrays = {name: each.numpy() for name, each in model.arrays.items()}
        labeller = Labeller.of(model.settings["labels"], arrays)
        return lambda features: [
            [Conclusion(*label)] for label in labeller.predict(np.array([e.row for e in features]))
        ]

    def revise(
        self, document: Document, name: str, found: Sequence[tuple[Item, Sequence[Conclusion]]]
    ) -> Document:
        """A block has one label, so the new one takes the old one's place."""
        labels = {_label(item): (each.label, each.confidence) for item, (each,) in found}
        return relabelled(
            retracted(document, name, {e.id for e in document.segments}), name, labels
        )


def _label(item: Item) -> tuple[str, str]:
    """The unit and id of an item's label, if it is a block of a page."""
    unit = labels_unit(item.segment.id) if item.segment else ""
    return next(((unit, each.objects[0]) for each in item.members if each.unit == unit), ("", ""))
