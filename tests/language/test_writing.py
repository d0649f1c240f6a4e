"""Statements that change documents and vocabulary, and those that list them."""

import signal
from decimal import Decimal

import pytest

import mddb
from mddb.storage.writer import Writer


def rows(db, text, **parameters):
    return sorted(tuple(row) for row in db.execute(text, parameters))


def test_an_inserted_object_is_related_to_a_matched_one(db):
    text = 'INSERT [?d]->(near)->[Person: "Ann" ?a] INTO (SELECT [Dog ?d]) SET ?a.age = 7'
    assert rows(db, text) == [(2,)]
    found = "SELECT [Dog]->(STORED near)->[Person ?p] RETURN ?p.name, ?p.age, start, end"
    assert rows(db, found) == [("Ann", 7, 10.0, 14.0)]
    assert rows(db, "SELECT [Dog ?d] RETURN count(?d)") == [(1,)]


def test_a_document_is_made_and_described_by_statements(db):
    db.execute('INSERT DOCUMENT "note" SET doc.kind = "memo", doc.year = 2001')
    db.execute('INSERT [Text ~ "Ünïcode words"] INTO DOCUMENT "note"')
    assert rows(db, 'SELECT [Text ~ "unicode"] RETURN doc.kind, doc.year') == [("memo", 2001)]


def test_an_update_changes_types_names_and_words_at_once(db):
    db.execute('UPDATE (SELECT [Cat ?c]) SET ?c.type = "Dog", ?c.name = "Rex", doc.year = 1')
    db.execute('UPDATE (SELECT [Speech ?s ~ "iraq"]) SET ?s.text = "Peace at last"')
    assert rows(db, 'SELECT [Dog: "rex"] RETURN uri, doc.year') == [("garden", 1)]
    assert rows(db, "SELECT [Cat]") == rows(db, 'SELECT [Speech ~ "iraq"]') == []
    assert rows(db, 'SELECT [Speech ~ "peace"] RETURN segment') == [("s1",)]


def test_a_named_voice_is_the_person_of_that_name(db):
    db.execute(
        'INSERT [Voice]->(says)->[Speech ~ "good dog"] INTO DOCUMENT "broadcast" SEGMENT "s3"'
    )
    db.execute('NAME ?v "Ann" IN (SELECT [Voice ?v]->(says)->[Speech ~ "dog"])')
    assert rows(db, 'SELECT [Person ?p]->(says)->[Speech ~ "dog"] RETURN ?p.name') == [("Ann",)]


def test_deleting_a_node_takes_its_region_and_relations(db):
    assert rows(db, "DELETE ?f FROM (SELECT [Flag ?f {striped}])") == [(1,)]
    assert rows(db, "SELECT [* {striped}] WITHIN UNIT") == []
    assert rows(db, "SELECT [Man]->(covers)->[*]") == []
    assert rows(db, "SELECT [Flag] RETURN segment") == [("s2",)]


def test_deleting_one_pair_keeps_the_rest_of_its_set(db):
    parts = 'SELECT [?a]->(CompBy)->[?b] WITHIN UNIT WHERE ?a.id = "O3"'
    db.execute(f'DELETE [?a]->(CompBy)->[?b] FROM ({parts} AND ?b.id = "O5")')
    assert rows(db, f"{parts} RETURN ?b.id") == [("O4",), ("O6",)]


def test_documents_are_deleted_by_uri_or_by_query(db):
    assert rows(db, "DELETE DOCUMENTS FROM (SELECT [Animal])") == [(2,)]
    db.execute('DELETE DOCUMENT "swatches"')
    assert rows(db, "SHOW DOCUMENTS") == [("golden-ball", "news")]


def test_a_bad_change_stores_nothing(db):
    before = list(db.documents())
    with pytest.raises(mddb.DocumentError, match="bad box"):
        db.execute("UPDATE (SELECT [Animal ?a]) SET ?a.box = [0.5, 0, 0.1, 1]")
    assert list(db.documents()) == before


def test_the_lattice_changes_answers_at_once(db):
    db.execute("DEFINE TYPE Pet; DEFINE TYPE Dog < Pet; DEFINE TYPE Cat < Pet")
    assert rows(db, "SELECT [Pet] RETURN segment") == [("g1",), ("s3",)]
    db.execute("DROP TYPE Cat")
    assert rows(db, "SELECT [Pet] RETURN segment") == [("s3",)]
    assert rows(db, "SELECT [Animal] RETURN segment") == [("g1",), ("s3",)]


def test_a_cycle_is_refused(db):
    with pytest.raises(mddb.QueryError, match="cannot lie under itself"):
        db.execute("DEFINE TYPE Animal < Dog")


def test_a_relation_joins_only_its_types(db):
    db.execute("DEFINE RELATION handles FROM Person TO Animal")
    with pytest.raises(mddb.DocumentError, match="handles leads from Person only"):
        db.execute("INSERT [?b]->(strokes)->[?c] INTO (SELECT [Bench ?b], [Cat ?c])")
    with pytest.raises(mddb.QueryError, match="stored data breaks this definition"):
        db.execute("DEFINE RELATION strokes TO Cat")


def test_an_event_needs_its_roles(db):
    db.execute("DEFINE TYPE Sale < Event REQUIRES (seller)->[Person]")
    with pytest.raises(mddb.DocumentError, match=r"every Sale needs \(seller\)->\[Person\]"):
        db.execute('INSERT [Sale]->(seller)->[Dog] INTO DOCUMENT "garden"')
    db.execute('INSERT [Sale]->(seller)->[Man] INTO DOCUMENT "garden"')
    assert rows(db, "SHOW ROLES") == [("Sale", "seller", "Person")]


def test_a_saved_query_is_a_concept_of_objects_or_of_moments(db):
    db.execute("DEFINE CONCEPT Speaker AS SELECT [Person ?p]->(says)->[Speech] RETURN ?p")
    db.execute("DEFINE CONCEPT Walk AS SELECT [Dog], [Person]")
    assert rows(db, "SELECT [Speaker]->(covers)->[Flag] RETURN start, end") == [(1.0, 4.0)]
    assert rows(db, "SELECT [Walk] RETURN start, end") == [(10.0, 12.0)]
    assert rows(db, "SELECT [Speaker]->(before)->[Walk] WITHIN DOCUMENT RETURN uri") == [
        ("broadcast",)
    ]
    with pytest.raises(mddb.QueryError, match="defined by itself"):
        db.execute("DEFINE CONCEPT Walk AS SELECT [Walk]")


def test_what_a_concept_needs_cannot_be_dropped(db):
    db.execute(
        "DEFINE CONCEPT Walk AS SELECT [Dog], [Person]; DEFINE CONCEPT Outing AS SELECT [Walk]"
    )
    with pytest.raises(mddb.QueryError, match="the concept Outing uses Walk"):
        db.execute("DROP CONCEPT Walk")
    db.execute("DROP CONCEPT Outing; DROP CONCEPT Walk")
    assert rows(db, "SHOW CONCEPTS") == []


def test_a_property_is_set_under_the_spelling_that_reads_it(db):
    db.execute("UPDATE (SELECT [Dog ?d]) SET doc.Year = 2000, ?d.Age = 1")
    db.execute("UPDATE (SELECT [Dog ?d]) SET ?d.age = 2")
    assert db.get("broadcast").properties == {"year": 2000}
    assert rows(db, "SELECT [Dog ?d] RETURN ?d.Age, ?d.age") == [(2, 2)]


def test_near_follows_the_databases_constant(db):
    assert rows(db, "SELECT [Dog]->(near)->[Person]") == []
    db.execute("DEFINE NEAR 0.7")
    assert rows(db, "SELECT [Dog]->(near)->[Person] RETURN segment") == [("s3",)]


def test_a_transaction_is_kept_or_undone_whole(db):
    db.execute('BEGIN; DELETE DOCUMENT "garden"; DEFINE TYPE Pet')
    assert rows(db, "SELECT [Cat]") == []
    db.execute("ROLLBACK")
    assert rows(db, "SELECT [Cat] RETURN uri") == [("garden",)]
    with pytest.raises(mddb.QueryError, match="unknown type"):
        db.execute("SELECT [Pet]")
    db.execute('BEGIN; DELETE DOCUMENT "garden"; COMMIT')
    assert db.get("garden") is None


def test_no_statement_of_a_script_runs_unless_all_parse(db):
    with pytest.raises(mddb.QueryError, match="line 2"):
        db.execute('DELETE DOCUMENT "garden";\nSELECT [')
    assert db.get("garden")


def test_listings_count_what_queries_find(db):
    types = {row.type: row for row in db.execute("SHOW TYPES")}
    for name in "Entity", "Person", "Region", "Animal", "Zebra":
        assert rows(db, "SELECT [$t ?x] RETURN count(?x)", t=name) == [(types[name].objects,)]
    assert types["Trophy"].parents == ["Award", "Ornament"]
    relations = {row.relation: row for row in db.execute("SHOW RELATIONS")}
    assert relations["similar"][2:] == (["transitive", "symmetric"], 4)
    assert relations["right_of"].traits == ["computed"]
    assert dict(rows(db, "SHOW COUNTS"))["documents"] == 4
    assert rows(db, "SHOW PROPERTIES") == [("doc", "year", ["integer"])]


def test_a_result_says_which_objects_matched_and_why(db):
    text = "SELECT [Man ?m]->(covers)->[Flag] RETURN score, matches, why"
    ((score, matches, why),) = db.execute(text)
    assert [(each["variable"], each["id"]) for each in matches] == [("?m", "p"), (None, "f")]
    assert why["exhaustivity"] == pytest.approx((0.9 * 0.8) ** 0.5, abs=1e-5)
    assert score == pytest.approx(why["exhaustivity"] * why["specificity"], abs=1e-5)


def test_explain_keeps_values_out_of_the_sql(db):
    stages = dict(rows(db, 'EXPLAIN SELECT [Person: "Ronaldo"]'))
    assert "ronaldo" in stages["parameters"]
    assert "ronaldo" not in stages["sql"].lower()
    assert stages["plan"]


@pytest.mark.parametrize("scope", ["SEGMENT", "SCENE", "DOCUMENT"])
def test_a_new_object_lasts_as_long_as_the_match_in_any_scope(db, scope):
    line = mddb.Object("a", "Speech", text="miaow", start=3.0, end=4.0)
    unit = mddb.Unit("u", "semantic", objects=(line,))
    db.add(mddb.Document("tape", "audio", {"duration": 9}, units=(unit,)))
    db.execute(f'INSERT [Cow] INTO (SELECT [Speech ~ "miaow"] WITHIN {scope})')
    assert rows(db, "SELECT [Cow] RETURN start, end") == [(3.0, 4.0)]


def test_a_photo_stays_one_place_when_the_whole_of_it_is_annotated(db):
    unit = mddb.Unit("u", "semantic", "s", (mddb.Object("a", "Zebra"),))
    db.add(mddb.Document("photo", "image", segments=(mddb.Segment("s"),), units=(unit,)))
    db.execute("INSERT [Cow] INTO (SELECT [Zebra] WITHIN DOCUMENT)")
    assert rows(db, "SELECT [Zebra], [Cow] RETURN uri") == [("photo",)]


def test_a_new_property_has_one_spelling(db):
    db.execute('INSERT DOCUMENT "note" SET doc.Shelf = 1, doc.shelf = 2')
    assert db.get("note").properties == {"Shelf": 2}


@pytest.mark.parametrize("begin", ["", "BEGIN;"])
def test_a_change_that_is_stored_in_parts_is_still_all_or_none(db, monkeypatch, begin):
    monkeypatch.setattr("mddb.database.statements.edits._HELD_BYTES", 0)
    for end in 9, 8, 2:
        unit = mddb.Unit("u", "semantic", objects=(mddb.Object("a", "Cow", start=0, end=end),))
        db.add(mddb.Document(f"tape{end}", units=(unit,)))
    update = "UPDATE (SELECT [Cow ?c] ORDER BY end DESC) SET ?c.start = $start"
    with pytest.raises(mddb.MddbError, match="ends before"):
        db.execute(begin + update, {"start": 5})
    assert rows(db, "SELECT [Cow] RETURN start") == [(0,)] * 3
    assert rows(db, update, start=1) == [(3,)]
    assert rows(db, "SELECT [Cow] RETURN start") == [(1,)] * 3


def test_half_of_an_interrupted_change_cannot_be_committed(db, monkeypatch):
    weights = iter([10**9])

    def weight(_):
        return next(weights, None) or signal.default_int_handler(signal.SIGINT, None)

    monkeypatch.setattr("mddb.database.statements.edits._weight", weight)
    with pytest.raises(KeyboardInterrupt):
        db.execute("BEGIN; UPDATE (SELECT * WITHIN DOCUMENT) SET doc.kind = 'half'")
    with pytest.raises(mddb.StorageError, match="none of it can be kept"):
        db.commit()
    assert rows(db, "SELECT * WHERE doc.kind = 'half'") == []


def test_ctrl_c_while_rows_are_handed_to_duckdb_is_still_ctrl_c(db, monkeypatch):
    insert = Writer.insert

    def interrupted(writer, target, columns, batches):
        rows = (signal.default_int_handler(signal.SIGINT, None) for _ in batches)
        insert(writer, target, columns, rows)

    monkeypatch.setattr(Writer, "insert", interrupted)
    with pytest.raises(KeyboardInterrupt):
        db.add(mddb.Document("new"))
    assert db.get("new") is None


def test_inserting_a_relation_again_gives_it_the_new_degree(db):
    db.execute('INSERT DOCUMENT "n"; INSERT [Cow]->(near >= 0.9)->[Zebra] INTO DOCUMENT "n"')
    db.execute("INSERT [?c]->(near >= 0.4)->[?z] INTO (SELECT [Cow ?c], [Zebra ?z])")
    assert [each.degree for each in db.get("n").units[0].relations] == [0.4]


def test_a_decimal_is_a_number():
    with mddb.connect(":memory:") as db:
        db.execute('INSERT DOCUMENT "a" SET doc.price = $price', {"price": Decimal("1.5")})
        assert db.execute("SELECT * WHERE doc.price > 1 RETURN doc.price").rows == [(1.5,)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('INSERT [Pet] INTO DOCUMENT "a"', "Pet is a saved query"),
        ("SELECT * WHERE TRUE WITHIN DOCUMENT", 'unexpected "WITHIN"'),
    ],
)
def test_a_rightly_spelt_word_gets_no_other_spelling(text, message):
    with mddb.connect(":memory:") as db:
        db.execute('INSERT DOCUMENT "a"; DEFINE CONCEPT Pet AS SELECT [Dog ?d] RETURN ?d')
        with pytest.raises(mddb.QueryError, match=message) as refusal:
            db.execute(text)
    assert "did you mean" not in str(refusal.value)
