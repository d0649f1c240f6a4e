"""CLEVR's questions as queries, checked against their published answers.

Each program becomes one query. Shapes are types, the other attributes are properties, and the
scenes' relationships are stored relations.
"""

import gzip
import json
from collections import Counter
from typing import Any

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.tables import Table

ATTRIBUTES = ("color", "size", "material", "shape")
COMPARISONS = ("less_than", "greater_than", "equal_integer")


def document(scene: dict[str, Any]) -> dict[str, Any]:
    objects = [
        {"id": str(at), "type": each["shape"], "properties": {n: each[n] for n in ATTRIBUTES}}
        for at, each in enumerate(scene["objects"])
    ]
    relations = [
        {"type": f"clevr_{name}", "from": list(map(str, those)), "to": [str(at)]}
        for name, lists in scene["relationships"].items()
        for at, those in enumerate(lists)
        if those
    ]
    unit = {"id": "scene", "layer": "semantic", "objects": objects, "relations": relations}
    return {"uri": scene["image_filename"], "units": [unit]}


def member(program: list[dict[str, Any]], at: int, x: str) -> str:
    """The condition that the node `x` is in the set that a step gives."""
    step = program[at]
    verb, _, attribute = step["function"].partition("_")
    value = (step["value_inputs"] or [None])[0]
    y = f"?y{at}"
    inputs = [
        member(program, each, y if verb in ("relate", "same") else x) for each in step["inputs"]
    ]
    match verb:
        case "scene":
            return "TRUE"
        case "unique":
            return inputs[0]
        case "filter" if attribute == "shape":
            return f"{inputs[0]} AND EXISTS ([{value} {x}])"
        case "filter":
            return f'{inputs[0]} AND {x}.{attribute} = "{value}"'
        case "union":
            return f"(({inputs[0]}) OR ({inputs[1]}))"
        case "relate":
            return f"EXISTS ([{x}]->(clevr_{value})->[{y}] WHERE {inputs[0]})"
    assert verb == "same", step
    return f"EXISTS ([{y}] WHERE {y} <> {x} AND {y}.{attribute} = {x}.{attribute} AND {inputs[0]})"


def query(program: list[dict[str, Any]]) -> str:
    """HOMOMORPHIC lets two sets of a question share an object."""
    last = program[-1]
    verb, _, attribute = last["function"].partition("_")
    item = {"count": "count(?x)", "exist": "count(?x) > 0", "query": f"?x.{attribute}"}[verb]
    where = member(program, last["inputs"][0], "?x")
    return f"SELECT HOMOMORPHIC [?x] WHERE uri = $scene AND {where} RETURN {item}"


def clevr(setting: Setting) -> None:
    folder = setting.data / "scene-graphs" / "clevr"
    scenes, questions = (
        json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))[name]
        for name in ("scenes", "questions")
    )
    tally: Counter[str] = Counter(Right=0, Wrong=0)
    with mddb.connect(":memory:") as db:
        db.add(*map(document, scenes))
        for each in questions:
            if each["program"][-1]["function"] in COMPARISONS:
                tally["Not stated: they compare two counts"] += 1
                continue
            rows = db.execute(query(each["program"]), {"scene": each["image_filename"]}).fetchall()
            tally["Right" if rows == [(each["answer"],)] else "Wrong"] += 1
    Table(f"CLEVR's {len(questions):,} questions.", *tally).add(*tally.values())
