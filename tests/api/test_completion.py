import pytest

import mddb


@pytest.fixture(scope="module")
def db():
    with mddb.connect(":memory:") as database:
        database.execute(
            "DEFINE TYPE `3D print`; DEFINE RELATION feeds; DEFINE CONCEPT Walkies AS SELECT [Dog];"
            'INSERT DOCUMENT "a" SET doc.genre = "jazz"; INSERT [Dog] INTO DOCUMENT "a"'
        )
        yield database


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("sel", "SELECT"),
        ("SHOW TYPES; SELECT [do", "Dog"),
        ("SELECT [traffic_l", "TrafficLight"),
        ("SELECT [print", "`3D print`"),
        ("SELECT [wal", "Walkies"),
        ("SELECT [Dog]->(fe", "feeds"),
        ("SELECT [Dog]<-(near | STORED fe", "feeds"),
        ("SELECT [Dog {mostly re", "red"),
        ("SELECT [Dog] wh", "WHERE"),
        ("SELECT [Dog] -- it's; a dog\n WITHIN sc", "SCENE"),
        ("SELECT [Dog] PROJECT ph", "PHYSICAL"),
        ("SELECT [Dog] WHERE doc.ge", "genre"),
        ("SELECT [Dog ?rex] WHERE ?", "?rex"),
        ("SELECT [Dog ?rex] RETURN ?rex.conf", "confidence"),
        ("SELECT [Dog] RETURN cou", "count"),
        ("SELECT * WHERE TREE(<<cle", "clean"),
        ("DEFINE TYPE Puppy < Do", "Dog"),
        ("DEFINE RELATION nurses < fe", "feeds"),
        ("DROP CONCEPT ", "Walkies"),
        ("SHOW rel", "RELATIONS"),
    ],
)
def test_the_best_completion(db, text, first):
    assert db.complete(text)[0].text == first


@pytest.mark.parametrize(
    "text", ['SELECT [Dog ~ "sel', "SELECT -- [Do", "-- sel", "SELECT ] ", "SELECT [Dog] LIMIT wh"]
)
def test_nothing_is_offered_where_nothing_fits(db, text):
    assert db.complete(text) == []


def test_a_completion_says_where_it_starts_and_how_many_there_are(db):
    assert db.complete("SELECT [Anim") == [("Animal", 8, "type", 1)]


def test_no_beginning_of_a_statement_is_an_error(db):
    text = 'SELECT [Dog: $n ?d {red >= 4}]->(near)->[*] WHERE ?d.id IN ("a") ORDER BY 1 LIMIT 2;'
    offered = [db.complete(text[:end]) for end in range(len(text) + 1)]
    assert offered[0] == [each._replace(start=0) for each in offered[-1]] != []
