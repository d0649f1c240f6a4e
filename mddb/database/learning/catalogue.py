"""Finding, listing and inspecting the stored models."""

from __future__ import annotations

from mddb.database.reading import Reader
from mddb.database.result import Result
from mddb.model.learned import Model
from mddb.querylang import syntax as s
from mddb.querylang.binder import choice
from mddb.querylang.binding_patterns import unknown


def stored(reader: Reader, name: s.Name) -> tuple[str, Model]:
    """A model, after its name as that was first spelt."""
    models = reader.library.models
    spelling = models.spelling(name.text)
    if spelling is None or (model := models.get(spelling)) is None:
        raise unknown("model", name, models.names(), "SHOW MODELS lists them")
    return spelling, model


def listing(reader: Reader) -> Result:
    columns = ("name", "method", "labels", "examples", "accuracy", "attached")
    models = reader.library.models.all().items()
    facts = (_facts(model) | {"name": name} for name, model in models)
    return Result(columns, [tuple(each[column] for column in columns) for each in facts])


def inspected(model: Model, table: s.Name | None) -> Result:
    if table and model.tables:
        chosen = choice("table", table, model.tables)
        return Result(chosen.columns, chosen.rows)
    return Result(("fact", "value"), list(_facts(model).items()))


def _facts(model: Model) -> dict[str, object]:
    scores = model.tables.get("scores")
    overall = (
        dict(zip(scores.columns, scores.rows[0], strict=True)) if scores and scores.rows else {}
    )
    return {
        "method": model.method,
        "statement": model.statement,
        "examples": model.examples,
        "labels": list(model.labels.values()),
        "accuracy": overall.get("accuracy"),
        "options": model.options,
        "attached": model.attached,
        "arrays": {name: list(each.shape) for name, each in model.arrays.items()},
        "tables": list(model.tables),
    }
