"""The scene concepts that the `embed` step recognises, and their place in the type lattice."""

_KINDS: dict[str, tuple[str, ...]] = {
    "Scene": ("Indoors", "Outdoors", "Gathering", "Graphic", "Stage", "Airport", "Station",
              "Market", "SwimmingPool"),
    "Outdoors": ("Landscape", "Cityscape", "Sky", "Road", "Garden", "Park", "Farm", "Harbor",
                 "SportsGround", "ConstructionSite", "Fire", "Underwater", "OuterSpace"),
    "Landscape": ("Forest", "Mountain", "Desert", "Field", "Snow", "Waterscape"),
    "Waterscape": ("Beach", "Sea", "Lake", "River", "Waterfall"),
    "Cityscape": ("Skyline", "Building", "Bridge", "Street"),
    "Sky": ("Sunset", "Fireworks"),
    "Road": ("Street", "Highway", "ParkingLot"),
    "SportsGround": ("Stadium", "TennisCourt", "BaseballField", "SkiSlope"),
    "Snow": ("SkiSlope",),
    "Indoors": ("Kitchen", "Bedroom", "Bathroom", "LivingRoom", "Office", "Classroom",
                "Restaurant", "Shop", "Hospital", "Gym", "Factory", "Church", "Studio"),
    "Gathering": ("Crowd", "Meeting", "Wedding", "Party"),
    "Crowd": ("Rally", "Concert", "Parade"),
    "Graphic": ("Cartoon", "Map", "Chart", "Screenshot", "TitleCard"),
}  # fmt: skip

SCENES: dict[str, tuple[str, ...]] = {
    kind: tuple(parent for parent, siblings in _KINDS.items() if kind in siblings)
    for kinds in _KINDS.values()
    for kind in kinds
}
"""The parents of each type. All lead up to `Scene`, which is not itself a key."""
