"""`CONTAINS DOCUMENT`."""

import itertools
import random

import pytest

import mddb
from mddb import Document, Mapping, Members, Object, Relation, Unit
from mddb.model.containment import embeds


def containing(db, example):
    text = "SELECT * WITHIN DOCUMENT WHERE CONTAINS DOCUMENT $e RETURN uri"
    return [row.uri for row in db.execute(text, {"e": example})]


def pictured(uri, mapped, kinds=("Dog", "Cat")):
    regions = (Object("a", "Region"), Object("b", "Region"))
    units = (
        Unit("c", "structural", objects=regions, relations=(Relation("above", ("a",), ("b",)),)),
        Unit("s", "semantic", objects=tuple(Object(each, each) for each in kinds)),
    )
    mapping = Mapping(Members("c", (mapped,)), Members("s", (kinds[0],)))
    return Document(uri, units=units, mappings=(mapping,))


def test_the_mappings_of_an_example_must_hold_too(db):
    db.add(pictured("dog above", "a"), pictured("dog below", "b"))
    assert containing(db, pictured("example", "a", ["Dog"])) == ["dog above"]
    assert containing(db, pictured("example", "b", ["Animal"])) == ["dog below"]


def test_an_example_matches_deduced_relations(db):
    ends = Object("x", "Region"), Object("y", "Region"), Object("z", "Region")
    chain = [Relation("Right", (a,), (z,)) for a, z in ("xy", "yz", "xz")]
    example = Document("e", units=(Unit("u", "structural", None, ends, tuple(chain)),))
    assert containing(db, example) == ["golden-ball"]


def test_many_alike_objects_are_counted_and_not_permuted(db):
    def crowd(uri, size):
        people = tuple(Object(str(n), "Person") for n in range(size))
        return Document(uri, units=(Unit("u", "semantic", objects=people),))

    db.add(crowd("19", 19), crowd("20", 20))
    assert containing(db, crowd("e", 20)) == ["20"]


def test_an_unknown_type_in_an_example_is_an_error(db):
    with pytest.raises(mddb.QueryError, match="did you mean Dog"):
        containing(db, pictured("example", "a", ["Dogg"]))


def test_embedding_agrees_with_trying_every_assignment():
    rng, outcomes = random.Random(1), set()
    mine = [("u", "a"), ("u", "b"), ("v", "c"), ("v", "d")]
    theirs = list(itertools.product("xy", "123"))
    for _ in range(150):
        options = {each: set(rng.sample(theirs, rng.randint(2, 5))) for each in mine}
        pairs = list(itertools.permutations(theirs, 2))
        links = [
            (*rng.sample(mine, 2), set(rng.sample(pairs, 9))) for _ in range(rng.randint(0, 3))
        ]
        expected = any(
            all(to[each] in options[each] for each in mine)
            and all((to[a], to[z]) in allowed for a, z, allowed in links)
            and all(to[a][0] == to[z][0] for a in mine for z in mine if a[0] == z[0])
            for to in (dict(zip(mine, e, strict=True)) for e in itertools.permutations(theirs, 4))
        )
        assert embeds(options, links, lambda: None) == expected
        outcomes.add(expected)
    assert outcomes == {True, False}
