import random
from pathlib import Path

import pytest

import mddb
from mddb import Asset, Document, Object, Segment, Unit

CLINTON = '[Man: "Bill Clinton" ?a]'
VIDEO = 'doc.kind = "video"'


@pytest.mark.parametrize(
    ("request_", "query"),
    [
        # Zrigui's six kinds of request, in the paper's words.
        ("find the video segments showing a rally", f"[Rally] WHERE {VIDEO}"),
        (
            "find the video segments showing both events ending at the same time",
            f"[Event]->(finishes | finished_by | equals)->[Event] WHERE {VIDEO}",
        ),
        (
            "find the video segments in which Bill Clinton spoke",
            f'[Man: "Bill Clinton"]->(says)->[Speech] WHERE {VIDEO}',
        ),
        (
            "find the video segments showing Bill Clinton",
            f"{CLINTON} WHERE ?a.box IS NOT NULL AND {VIDEO}",
        ),
        (
            "Find the video segments showing a flag with a red, white and blue striped texture",
            f"[Flag {{red, white, blue, striped}}] WHERE {VIDEO}",
        ),
        (
            "Bill Clinton speak on Iraq and where at least part of the flag is visible",
            '[Man: "Bill Clinton"]->(says)->[Speech ~ "Iraq"], [Flag]',
        ),
        (
            "Bill Clinton talking about Iraq with a red, white and blue flag behind him",
            f'{CLINTON}->(says)->[Speech ~ "Iraq"], [Flag {{red, white, blue}}]->(behind)->[?a]',
        ),
        (
            "a person left of a red car while someone says 'strike'",
            '[Person]->(left_of)->[Car {red}], [Speech ~ "strike"]',
        ),
        ("a table under a heading about results", '[Heading ~ "results"]->(on_top)->[Table]'),
        ("two dogs and no people", "[Dog], [Dog] WHERE NOT EXISTS ([Person])"),
        ("traffic lights above buses", "[TrafficLight]->(above)->[Bus]"),
        ("a bike next to a sofa", "[Bicycle]->(near)->[Couch]"),
        ("people handling animals", "[Person]->(handles)->[Animal]"),
        ("a dog or a cat", "[* ?a] WHERE (EXISTS ([Dog ?a]) OR EXISTS ([Cat ?a]))"),
        ("a man not near a car", "[Man ?a] WHERE NOT EXISTS ([?a]->(near)->[Car])"),
        ("a car with no person near it", "[Car ?a] WHERE NOT EXISTS ([Person]->(near)->[?a])"),
        (
            "a dog to the left of a man and above a car",
            "[Dog ?a]->(left_of)->[Man], [?a]->(above)->[Car]",
        ),
        (
            "a flag before a dog within 2 seconds",
            "[Flag]->(before WITHIN 2s)->[Dog] WITHIN DOCUMENT",
        ),
        ("a flag that is at least 40% red", "[Flag {red >= 40}]"),
        ("a flag that is not blue", "[Flag {blue < 15}]"),
        ("a man in red", "[Man {red}]"),
        ("an orange cat next to an orange", "[Cat {orange}]->(near)->[Orange]"),
        ("a dog on a beach", "[Dog], [Beach]"),
        (
            'Clinton says "talk about"',
            """[Man: "Bill Clinton"]->(says)->[Speech ~ '"talk about"']""",
        ),
        ("someone mentions Clinton", '[Speech ~ "Clinton"]'),
        ("someone talking about the war in Iraq", '[Speech ~ "war Iraq"]'),
        ("Clinton says no", '[Man: "Bill Clinton"]->(says)->[Speech ~ "no"]'),
        ("more than two people", "[Person], [Person], [Person]"),
        ("at most two people", "[Person] WHERE NOT EXISTS ([Person], [Person])"),
        ("exactly two people", "[Person], [Person] WHERE NOT EXISTS ([Person])"),
        ("a car without two dogs", "[Car] WHERE NOT EXISTS ([Dog], [Dog])"),
        ("a dog -cat", "[Dog] WHERE NOT EXISTS ([Cat])"),
        ("cars that are not red or blue", "[Car {red < 15, blue < 15}]"),
        (
            "a dog, then a car, then a flag",
            "[Dog]->(before)->[Car]->(before)->[Flag] WITHIN DOCUMENT",
        ),
        ("clips longer than ten seconds", f"* WITHIN DOCUMENT WHERE {VIDEO} AND doc.duration > 10"),
        ("a dog and a flag in the same scene", "[Dog], [Flag] WITHIN SCENE"),
        ("tables on page 2", "[Table] WHERE page = 2"),
    ],
)
def test_translation(library, request_, query):
    assert library.translate(request_) == (f"SELECT {query}", ())


@pytest.mark.parametrize(
    ("request_", "segments"),
    [
        ("animals but not dogs", ["g1"]),
        ("animals except cats", ["s3"]),
        ("animals except cats and dogs", []),
        ("Clinton or a cat", ["g1", "s1", "s3"]),
        ("a yellow or blue flag", ["s1", "s2"]),
        ("a yellow flag or a dog", ["s2", "s3"]),
        ("someone says Iraq or cafe", ["s1", "s2"]),
        ("flags in videos or photos", ["s1", "s2"]),
        ("flags not in videos", []),
        ("animals from the 1990s", ["s3"]),
        ("animals before 1998", []),
        ("an animal for at least 5 seconds", ["g1"]),
        ("a flag in the first 5 seconds", ["s1"]),
        ("a flag after 5 seconds", ["s2"]),
        ("a flag on the left", ["s2"]),
    ],
)
def test_answers(library, request_, segments):
    assert library.translate(request_).unknown == ()
    assert sorted(row.segment for row in library.search(request_)) == segments


@pytest.mark.parametrize(
    ("request_", "unknown"),
    [
        ("a dog behind him", {"behind", "him"}),
        ("a cup at the top of a bench", {"at the top"}),
        ("Clinton talking about taxes with a smile", {"smile"}),
        ("a man talking to Gore", {"Gore"}),
        ("a dog with notes, bees and cans", {"notes", "bees", "cans"}),
    ],
)
def test_known_words_that_found_no_use_are_named(library, request_, unknown):
    assert set(library.translate(request_).unknown) == unknown


@pytest.fixture(scope="module")
def archive():
    """Files of each kind, with the properties that ingest gives them, and a vector."""

    def having(*types):
        objects = tuple(Object(f"o{n}", x, text="The budget") for n, x in enumerate(types))
        return (Unit("u", "semantic", None, objects),)

    photo = {"taken": "2021-07-04T18:30:00", "camera_make": "Canon", "artist": "Ansel Adams"}
    film = {"duration": 15.0, "has_sound": False, "width": 1080, "height": 1920, "language": "fr"}
    vector = Asset("embedding", "photo", bytes(4 * 768))
    with mddb.connect(":memory:") as db:
        segments, units = (Segment("photo", "photo"),), having("Person", "DiningTable")
        db.add(Document("/trips/a.jpeg", "image", photo, segments, units, assets=(vector,)))
        db.add(Document("/b.mp4", "video", film | {"year": 1965}, units=having("Dog")))
        db.add(Document("/c.pdf", "paged", {"pages": 12}, units=having("Table", "Figure")))
        yield db


@pytest.mark.parametrize(
    ("request_", "names"),
    [
        ("photos taken in July 2021", "a"),
        ("photos from 4 July 2021", "a"),
        ("photos from August 2021", ""),
        ("1960s footage of dogs", "b"),
        ("footage from the 70s", ""),
        ("photos by Ansel Adams", "a"),
        ("photos taken with a Nikon", ""),
        ("files in the folder trips", "a"),
        ("jpgs", "a"),
        ("b.mp4", "b"),
        ("silent vertical HD videos in French", "b"),
        ("4K videos", ""),
        ("videos with sound", ""),
        ("clips between 10 and 20 seconds long", "b"),
        ("PDFs with more than 10 pages", "c"),
        ("pages with photos", "c"),
        ("documents without a table", "ab"),
        ("budget PDFs", "c"),
        ("a dog in podcasts", ""),
        ("what videos do we have containing dogs?", "b"),
    ],
)
def test_requests_about_files(archive, request_, names):
    assert "".join(sorted(Path(row.uri).stem for row in archive.search(request_))) == names


GREY = 'LOOKS LIKE "a black and white photo" >= 0.04'


@pytest.mark.parametrize(
    ("request_", "query"),
    [
        ("black and white photos of dogs", f'[Dog] WHERE doc.kind = "image" AND {GREY}'),
        ("a dog in colour", f"[Dog] WHERE NOT {GREY}"),
        ("a black and white dog", "[Dog {black, white}]"),
        ("blue shots of a dog", '[Dog] WHERE LOOKS LIKE "blue shots of a dog"'),
        ("a blue sky", '[Sky] WHERE LOOKS LIKE "blue sky"'),
        ("a person in a red coat", '[Person {red}] WHERE LOOKS LIKE "person in a red coat"'),
        ("a person not riding a horse", '[Person] WHERE NOT LOOKS LIKE "riding a horse"'),
        ("a dog and no sleepy cats", '[Dog] WHERE NOT LOOKS LIKE "sleepy cats"'),
        (
            "a wet dog and no cats at 1:30",
            '[Dog] WHERE start <= 90 AND end > 90 AND LOOKS LIKE "wet dog" AND NOT EXISTS ([Cat])',
        ),
        ("cats or lions", '* WHERE LOOKS LIKE "cats or lions"'),
        ("budget", '* WHERE (EXISTS ([* ~ "budget"]) OR LOOKS LIKE "budget")'),
        ("the word budget in a heading", '[Heading ~ "budget"]'),
        ("anything with a non-red car", "[Car {red < 15}]"),
        ("a group of people at a train station", "[Person], [Person], [Person], [Station]"),
        ("contracts that mention a budget", '[* ~ "budget"]'),
        ("a dog eating a letter", '[Dog] WHERE LOOKS LIKE "dog eating a letter"'),
        ("a person speaking at a table", "[Person], [Speech], [DiningTable]"),
        ("top 5 dogs", "[Dog] LIMIT 5"),
        ("the longest shots", "* ORDER BY end - start DESC"),
    ],
)
def test_requests_where_pictures_have_vectors(archive, request_, query):
    assert archive.translate(request_).query == f"SELECT {query}"


@pytest.mark.parametrize(
    ("request_", "word"),
    [
        ("black and white photos of dogs", "black and white"),
        ("a dog is not visible", "not"),
        ("a dog at least 5 seconds after a flag", "at least"),
        ("a 5 minute video", "5"),
        ("two people or a dog", "or"),
        ("a dog near a car or a cat near a bench", "or"),
        ("cats or lions", "or"),
        ("dogs from last year", "last year"),
        ("photos by Ansel Adams", "by Ansel Adams"),
        ("how many dogs", "how many"),
        ("a dog bigger than a cat", "than"),
        ("applause", "applause"),
    ],
)
def test_a_request_that_would_get_a_wrong_answer_is_refused(library, request_, word):
    with pytest.raises(mddb.QueryError, match=f'cannot search for "{word}"'):
        library.translate(request_)


def test_the_papers_request_finds_its_shot(library):
    request = "Bill Clinton talking about Iraq with a red, white and blue flag behind him"
    assert [(row.uri, row.segment) for row in library.search(request)] == [("broadcast", "s1")]


def test_words_that_were_not_understood_are_named(library):
    translation = library.translate("a sleepy cat left of a bench on a rainy day")
    assert translation == ("SELECT [Cat]->(left_of)->[Bench]", ("sleepy", "rainy", "day"))


def test_a_kind_of_person_that_nothing_detects_is_a_person(library):
    assert library.translate("a woman near a dog") == ("SELECT [Person]->(near)->[Dog]", ("woman",))


def test_a_request_of_unknown_words_searches_the_texts(library):
    assert [row.segment for row in library.search("東京")] == ["s2"]


def test_synonyms_and_concepts_are_the_databases_own(db):
    db.execute('DEFINE SYNONYM "old glory" FOR Flag; DEFINE SYNONYM "pet" FOR strokes')
    db.execute("DEFINE CONCEPT RedThing AS SELECT [* ?x {mostly red}] RETURN ?x")
    assert db.translate("Old Glory").query == "SELECT [Flag]"
    assert db.translate("a man petting dogs").query == "SELECT [Man]->(strokes)->[Dog]"
    assert [row.segment for row in db.search("red things")] == ["s2"]


def test_a_table_among_furniture_is_furniture(db):
    db.execute('INSERT [DiningTable] INTO DOCUMENT "garden"')
    assert db.translate("a cat under a table").query == "SELECT [Cat]->(below)->[DiningTable]"


JUMBLE = (
    "a|no|not|or|and|with|while|two|40|%|seconds|within|dog|man|Clinton|flag|table|heading|red|"
    "striped|mostly|left|of|near|before|him|it|says|about|'x'|\"y|z\"|named|zork|showing|,|nobody|"
    "someone|in|on|video|`|?|]|ending|at|the|same|time|except|exactly|at most|alone|on the left|"
    "for|from 1998|-cat|riding|shirt|sky|photos|pages|containing|b&w|longest|1:30|anything|orange|"
    "top 3|silent|woman"
)


def test_any_jumble_of_words_gives_a_query_that_runs_or_a_reason(library, archive):
    rng, ran = random.Random(0), 0
    for db in [library, archive] * 300:
        request = " ".join(rng.choices(JUMBLE.split("|"), k=rng.randint(1, 9)))
        try:
            query = db.translate(request).query
        except mddb.QueryError:
            continue
        if rng.random() < 0.4 and "LOOKS LIKE" not in query:  # That would load a model.
            db.execute(query)
            ran += 1
    assert ran > 50
