"""The types and relations that every database knows."""

from collections.abc import Iterable

from mddb.model.scenes import SCENES
from mddb.model.topics import TOPICS
from mddb.model.vocabulary import RelationType, Vocabulary, key

TOP = "Entity"
SPEECH = "Speech"

_DETECTED = {
    "LivingThing": "Person",
    "Animal": "Bird Cat Dog Horse Sheep Cow Elephant Bear Zebra Giraffe",
    "Plant": "PottedPlant",
    "Vehicle": "Bicycle Car Motorcycle Airplane Bus Train Truck Boat",
    "StreetFurniture": "TrafficLight FireHydrant StopSign ParkingMeter Bench",
    "Accessory": "Backpack Umbrella Handbag Tie Suitcase",
    "SportsEquipment": "Frisbee Skis Snowboard SportsBall Kite BaseballBat BaseballGlove "
    "Skateboard Surfboard TennisRacket",
    "Kitchenware": "Bottle WineGlass Cup Fork Knife Spoon Bowl",
    "Fruit": "Banana Apple Orange",
    "Vegetable": "Broccoli Carrot",
    "Food": "Sandwich HotDog Pizza Donut Cake",
    "Furniture": "Chair Couch Bed DiningTable Toilet Bench",
    "Electronics": "TV Laptop Mouse Remote Keyboard CellPhone",
    "Appliance": "Microwave Oven Toaster Sink Refrigerator HairDrier",
    "ManmadeObject": "Book Clock Vase Scissors TeddyBear Toothbrush",
}
_OTHERS = {
    TOP: "PhysicalObject Scene Event Place Speech Text Voice Media Region Block Topic "
    "Shot Photo Page Recording",
    "Topic": " ".join(TOPICS),
    "PhysicalObject": "LivingThing ManmadeObject NaturalObject Food",
    "LivingThing": "Animal Plant",
    "Person": "Man Woman Child",
    "Food": "Fruit Vegetable",
    "Plant": "Tree Flower Grass",
    "NaturalObject": "Rock PlantPart BodyPart",
    "Rock": "Pebble",
    "PlantPart": "Leaf Foliage Trunk",
    "BodyPart": "Face",
    "ManmadeObject": "Vehicle StreetFurniture Accessory SportsEquipment Kitchenware Furniture "
    "Electronics Appliance Construction Flag",
    "Construction": "Building Stairs Window Pillar Fence Floor",
    "Media": "Markup Paged TextFile Video Audio Image",
    "Block": "TextBlock Table Figure Formula",
    "Text": "TextBlock",
    "TextBlock": "Heading Author Affiliation Abstract Paragraph List Caption References "
    "RunningHead Footer PageNumber",
    "Footer": "Footnote",
    "Heading": "Title SectionTitle SubsectionTitle",
}

_OPPOSITES = {
    "left_of": "right_of",
    "above": "below",
    "covers": "behind",
    "part_of": "has_part",
    "next": "previous",
    "before": "after",
    "meets": "met_by",
    "overlaps": "overlapped_by",
    "starts": "started_by",
    "during": "contains",
    "finishes": "finished_by",
}
_SYMMETRIC = (
    "touches disconnected near far aligned_left aligned_right aligned_middle equals same_time"
)
_PLAIN = "on_top to_right says mentions EmbedIn"


def _types(children: dict[str, str]) -> Vocabulary:
    parents: dict[str, tuple[str, ...]] = {}
    for parent, names in children.items():
        for name in names.split():
            parents[name] = (*parents.get(name, ()), parent)
    return Vocabulary(types=parents)


BUILTIN = (
    Vocabulary(
        types=SCENES,
        relations={name: RelationType(inverse=other) for name, other in _OPPOSITES.items()}
        | {name: RelationType(symmetric=True) for name in _SYMMETRIC.split()}
        | {name: RelationType() for name in _PLAIN.split()},
    )
    .extended(_types(_DETECTED))
    .extended(_types(_OTHERS))
)

_FOUND_BY = {
    "objects": {*_types(_DETECTED).types, "Region"},
    "embed": set(SCENES),
    "speech": {SPEECH, "Voice"},
    "ocr": {"Text", *_OTHERS["TextBlock"].split(), *_OTHERS["Heading"].split(), "Footnote"},
}
_STEPS = {key(name): step for step, names in _FOUND_BY.items() for name in names}


def steps_for(types: Iterable[str]) -> set[str]:
    """The built-in steps that find objects of some types, given by their keys."""
    return {_STEPS[each] for each in types if each in _STEPS}
