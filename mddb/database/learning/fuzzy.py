"""`TRAIN ... USING fuzzy`: concepts of clips, from the lengths and activity of their shots."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec

from mddb.database.learning.methods import BuiltIn
from mddb.database.statements.options import check_range
from mddb.errors import MddbError
from mddb.mining.fuzzy.classifier import FuzzyRules
from mddb.mining.fuzzy.descriptors import ACTIVITIES, LENGTHS, NAMES, descriptors
from mddb.mining.fuzzy.learning import Step
from mddb.mining.fuzzy.memory import FuzzyRule, Memory
from mddb.model.document import Document
from mddb.model.learned import Model, Table
from mddb.model.method import Conclusion, Item, Options, Predictor

_RULES = FuzzyRules().get_params()


class _Settings(msgspec.Struct):
    peaks: Sequence[Sequence[float]]
    rules: Sequence[FuzzyRule]
    concepts: list[str]


class FuzzyMethod(BuiltIn[list[float]]):
    name = "fuzzy"
    several = True
    options: ClassVar[Options] = _RULES | {
        "words": list(_RULES["words"]),
        "lengths": list(LENGTHS),
        "activities": list(ACTIVITIES),
        "properties": [],
        "possibility": 0.5,
    }
    lacking = "have no shots; ingest videos with the step structure"

    def describe(
        self, document: Document, items: Sequence[Item], options: Options
    ) -> Sequence[list[float] | None]:
        _validate(options)
        lengths, activities = [], []
        for each in document.segments:
            is_shot = each.kind == "shot" or (each.kind == "segment" and document.kind != "audio")
            if is_shot and each.start is not None and (each.end or 0) > each.start:
                lengths.append((each.end or 0) - each.start)
                activities.append(_number((each.properties or {}).get("activity")))
        values = descriptors(lengths, activities, options["lengths"], options["activities"])
        known = {name.casefold(): value for name, value in document.properties.items()}
        values += [_number(known.get(name.casefold())) for name in options["properties"]]
        return [None if all(map(math.isnan, values)) else values for _ in items]

    def fit(
        self, features: Sequence[list[float]], labels: Sequence[tuple[str, ...]], options: Options
    ) -> Model:
        concepts = sorted({name for each in labels for name in each})
        truth = [[name in each for name in concepts] for each in labels]
        fitted = FuzzyRules(**{name: options[name] for name in _RULES})
        fitted.fit(features, truth, self.check)
        memory, words = fitted.memory_, options["words"]
        for name, peaks in zip(options["properties"], memory.peaks[len(NAMES) :], strict=True):
            if not peaks:
                raise MddbError(f'no example has a number for the property "{name}"')
        if not memory.rules:
            raise MddbError(
                f"no rule holds of two examples with confidence {options['confidence']:g}; "
                "add examples, or lower it with USING fuzzy (confidence = ...)"
            )
        variables = [*NAMES, *options["properties"]]
        rules = zip(fitted.sentences(variables, concepts), memory.rules, strict=True)
        sets = (
            (name, word, round(peak, 4))
            for at, name in enumerate(variables)
            for word, peak in zip(memory.words(at, words), memory.peaks[at], strict=True)
        )
        tables = {
            "rules": Table(
                ("rule", "support", "confidence"),
                tuple((text, round(e.support, 4), round(e.confidence, 4)) for text, e in rules),
            ),
            "sets": Table(("variable", "word", "peak"), tuple(sets)),
            "neck": Table(Step._fields, tuple(map(tuple, fitted.steps_))),
        }
        settings = msgspec.to_builtins(_Settings(memory.peaks, memory.rules, concepts))
        return Model(self.name, settings, tables=tables)

    def predictor(self, model: Model) -> Predictor[list[float]]:
        settings = msgspec.convert(model.settings, _Settings)
        memory = Memory(settings.peaks, settings.rules, len(settings.concepts))
        least = model.options["possibility"]

        def concluded(degrees: list[float], evidence: list[float]) -> list[Conclusion]:
            ranked = sorted(zip(degrees, evidence, settings.concepts, strict=True), reverse=True)
            return [
                Conclusion(name, degree)
                for rank, (degree, _, name) in enumerate(ranked)
                if degree > 0 and (degree >= least or not (rank or model.several))
            ]

        return lambda features: list(map(concluded, *(e.tolist() for e in memory.infer(features))))


def _number(value: Any) -> float:
    return float(value) if type(value) in (int, float) and abs(value) < 1e300 else math.nan


def _validate(options: Options) -> None:
    words = options["words"]
    for name in "words", "properties":
        if not all(isinstance(each, str) for each in options[name]):
            raise MddbError(f"{name} takes a list of strings")
    if not 2 <= len(set(words)) == len(words) <= 9:
        raise MddbError('words takes 2 to 9 different words, such as ["low", "mid", "high"]')
    for name in "lengths", "activities":
        bounds = list(map(_number, options[name]))
        if len(bounds) != 2 or not bounds[0] < bounds[1]:
            raise MddbError(f"{name} takes two rising numbers, where medium begins and ends")
    for name in "membership", "support", "confidence", "possibility":
        check_range(options, name, 0, 1)
    check_range(options, "length", 1, 6)
    check_range(options, "neck", 1, math.inf)
