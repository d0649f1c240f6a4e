"""Individuals across shots, variables of edges, and lists."""

import pytest

import mddb
from mddb import Document, Object, Relation, Segment, Unit

LEFT, RIGHT = (0.1, 0.1, 0.3, 0.9), (0.6, 0.1, 0.9, 0.9)
FEEDS = Relation("feeds", ("a",), ("d",), 0.5)
SCENE = (Object("a", "Person", "Ann", box=LEFT), Object("d", "Dog", box=RIGHT))


def rows(db, text):
    return sorted(tuple(row) for row in db.execute(text))


@pytest.fixture
def film():
    """Ann is seen in two shots, and heard in both."""
    heard = (Object("v", "Person", "Ann"), Object("s", "Speech", text="hi", start=8, end=12))
    units = (
        Unit("u1", "semantic", "s1", SCENE, (FEEDS,)),
        Unit("u2", "semantic", "s2", SCENE[:1]),
        Unit("sound", "semantic", None, heard, (Relation("says", ("v",), ("s",)),)),
    )
    shots = Segment("s1", start=0, end=10), Segment("s2", start=10, end=20)
    properties = {"tags": ["news", "dogs"], "reels": [1, 2]}
    with mddb.connect(":memory:") as db:
        db.add(Document("film", "video", properties, segments=shots, units=units))
        yield db


def test_deleting_a_face_in_one_shot_spares_the_voice(film):
    film.execute('DELETE ?p FROM (SELECT [Person ?p] WHERE segment = "s2")')
    assert rows(film, "SELECT [Person ?p] WITHIN UNIT RETURN ?p.id") == [("a",), ("v",)]


@pytest.mark.parametrize("scope", ["SEGMENT", "DOCUMENT"])
def test_a_change_reaches_an_individual_in_every_shot(film, scope):
    assert rows(film, f'NAME ?p "Bea" IN (SELECT [Person ?p] WITHIN {scope})') == [(1,)]
    assert rows(film, "SELECT [Person ?p] WITHIN UNIT RETURN ?p.name") == [("Bea",)] * 3
    assert rows(film, f"DELETE ?p FROM (SELECT [Person ?p] WITHIN {scope})") == [(1,)]
    assert rows(film, "SELECT [Person] WITHIN UNIT") == []


def test_an_edges_variable_is_each_relation_that_holds(film):
    film.add(Document("photo", units=(Unit("u", "semantic", None, SCENE, (FEEDS,)),)))
    film.execute("DEFINE RELATION feeds INVERSE fed_by")
    text = "SELECT [Person]->(left_of | far | near | feeds ?r)->[Dog] RETURN ?r, ?r.degree"
    assert rows(film, text) == sorted([("far", 1), ("feeds", 0.5), ("left_of", 1)] * 2)
    assert rows(film, "SELECT [Dog]->(fed_by ?r)->[Person] RETURN ?r") == [("fed_by",)] * 2
    assert rows(film, "SELECT [Person]->(?r)->[Dog] RETURN ?r") == [("feeds",)] * 2


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ('"dogs" IN doc.tags', 1),
        ('"dog" IN doc.tags', 0),
        ('"cats" NOT IN doc.tags', 1),
        ("2 IN doc.reels", 1),
        ("2 IN doc.tags", 0),
    ],
)
def test_in_looks_inside_a_list_property(film, condition, count):
    assert len(rows(film, f"SELECT [Dog] WHERE {condition}")) == count


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT [Person ?p] HAVING count(?p) > 1", "needs a RETURN"),
        ("SELECT [Person] WHERE end-start > 1", "needs spaces"),
        ("UPDATE (SELECT [Dog ?d]) SET ?d.box_x = 0.5", "cannot be changed"),
        ("UPDATE (SELECT [*]->(feeds ?r)->[Dog]) SET ?r.degree = 1", "stands for a relation"),
    ],
)
def test_a_mistake_is_explained(film, text, message):
    with pytest.raises(mddb.QueryError, match=message):
        film.execute(text)
