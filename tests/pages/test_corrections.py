"""Corrections of any step's findings outlive a new analysis."""

from PIL import Image

from mddb.ingest.objects import ObjectsStep
from mddb.model.steps import Detection

LEFT, RIGHT = (0.1, 0.1, 0.5, 0.9), (0.25, 0.1, 0.65, 0.9)
FAR = (0.8, 0.1, 0.95, 0.5)
ANIMALS = "SELECT [Animal ?a] RETURN ?a.type, ?a.name, ?a.box"


class Dogs:
    def __init__(self, *boxes):
        self.boxes, self.version = boxes, str(boxes)

    def detect(self, picture):
        return [Detection("Dog", 1.0, box) for box in self.boxes]


def test_corrections_follow_their_objects_and_spare_the_neighbours(db, add, ask, only):
    db.register_step(ObjectsStep(Dogs(LEFT, RIGHT, FAR)))
    add(Image.new("RGB", (60, 40), "red"), "a.png", ["objects"])
    ids = {tuple(box): name for name, box in ask("SELECT [Dog ?d] RETURN ?d.id, ?d.box")}
    ask("DELETE ?d FROM (SELECT [Dog ?d] WHERE ?d.id = $id)", id=ids[LEFT])
    ask('UPDATE (SELECT [Dog ?d] WHERE ?d.id = $id) SET ?d.type = "Cat"', id=ids[FAR])
    ask('UPDATE (SELECT [Cat ?c]) SET ?c.name = "Tom"')
    wanted, count = sorted(ask(ANIMALS)), len(only().corrections)
    assert [(kind, name, tuple(box)) for kind, name, box in wanted] == [
        ("Cat", "Tom", FAR),
        ("Dog", None, RIGHT),
    ]
    for boxes in (FAR, LEFT, RIGHT), (RIGHT, FAR, LEFT):
        db.register_step(ObjectsStep(Dogs(*boxes)))
        for step in "objects", "signal":
            assert db.ingest([only().uri], steps=[step], jobs=1).ok
            assert (sorted(ask(ANIMALS)), len(only().corrections)) == (wanted, count)


def test_a_users_relation_between_found_objects_outlives_a_new_analysis(db, add, ask, only):
    db.register_step(ObjectsStep(Dogs(LEFT, FAR)))
    add(Image.new("RGB", (60, 40), "red"), "a.png", ["objects"])
    ask("DEFINE RELATION chases")
    ask("INSERT [?a]->(chases)->[?b] INTO (SELECT [Dog ?a]->(left_of)->[Dog ?b])")
    db.register_step(ObjectsStep(Dogs(FAR, LEFT)))
    assert db.ingest([only().uri], steps=["objects"], jobs=0).ok
    assert len(ask(ANIMALS)) == 2
    assert [tuple(box) for (box,) in ask("SELECT [Dog ?a]->(chases)->[Dog] RETURN ?a.box")] == [
        LEFT
    ]
