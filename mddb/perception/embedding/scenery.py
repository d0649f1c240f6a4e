"""Recognising scene concepts by comparing a picture's vector with those of their descriptions."""

from __future__ import annotations

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mddb.perception.embedding.likeness import TEXT_SLOPE, logistic
from mddb.perception.embedding.siglip import Siglip, Vector
from mddb.perception.networks import hub
from mddb.perception.networks.editions import SIGLIP, SIGLIP_RECIPE

DESCRIPTIONS = {
    "Airport": "an airport",
    "BaseballField": "a baseball game",
    "Bathroom": "a bathroom",
    "Beach": "a beach",
    "Bedroom": "a bedroom",
    "Bridge": "a bridge",
    "Building": "the outside of a building",
    "Cartoon": "an animated cartoon",
    "Chart": "a chart or diagram",
    "Church": "the inside of a church",
    "Classroom": "a classroom",
    "Concert": "a concert",
    "ConstructionSite": "a construction site",
    "Crowd": "a crowd of people",
    "Desert": "a desert",
    "Factory": "the inside of a factory",
    "Farm": "a farm",
    "Field": "a grassy field",
    "Fire": "a fire with flames",
    "Fireworks": "fireworks",
    "Forest": "a forest",
    "Garden": "a garden",
    "Gym": "a gym",
    "Harbor": "a harbor",
    "Highway": "a highway",
    "Hospital": "a hospital room",
    "Kitchen": "a kitchen",
    "Lake": "a lake",
    "LivingRoom": "a living room",
    "Map": "a map",
    "Market": "a market",
    "Meeting": "a meeting",
    "Mountain": "mountains",
    "Office": "an office desk",
    "OuterSpace": "planets and galaxies in outer space",
    "Parade": "a parade",
    "Park": "a park",
    "ParkingLot": "a parking lot",
    "Party": "a party",
    "Rally": "a protest rally",
    "Restaurant": "a restaurant",
    "River": "a river",
    "Road": "a road",
    "Screenshot": "a screenshot of a computer program",
    "Sea": "the sea",
    "Shop": "the inside of a shop",
    "SkiSlope": "a ski slope",
    "Sky": "the sky",
    "Skyline": "a city skyline",
    "Snow": "a snowy landscape",
    "Stadium": "a stadium",
    "Stage": "a stage performance",
    "Station": "a train station",
    "Street": "a city street",
    "Studio": "a television news studio",
    "Sunset": "a sunset",
    "SwimmingPool": "a swimming pool",
    "TennisCourt": "a tennis match",
    "TitleCard": "title text on a plain background",
    "Underwater": "an underwater scene",
    "Waterfall": "a waterfall",
    "Wedding": "a wedding",
}
_RIVALS = (
    "a blank image", "a black screen", "a blurry image", "a texture", "a close-up of an object",
    "a person", "a face", "an animal", "food", "a film scene", "a collage", "a sign", "a room",
)  # fmt: skip
"""What else a picture may be of. These compete with the concepts, and are never reported."""
_LEAST_COSINE = 0.06
_LEAST_CONFIDENCE = 0.55
_BEHIND_BEST = 0.012


class Scenery:
    """Tells which scene concepts a picture shows as a whole."""

    def __init__(self, model: Siglip) -> None:
        self._model = model

    def concepts(self, vector: Vector) -> dict[str, float]:
        """Those that fit well, better than any rival and nearly as well as the best."""
        cosines, rivals = np.split(self._vectors @ vector, [len(DESCRIPTIONS)])
        confidences = logistic(cosines, max(_LEAST_COSINE, float(rivals.max())), TEXT_SLOPE)
        kept = (confidences >= _LEAST_CONFIDENCE) & (cosines >= cosines.max() - _BEHIND_BEST)
        confidences = confidences.round(4)
        return {name: float(confidences[at]) for at, name in enumerate(DESCRIPTIONS) if kept[at]}

    @cached_property
    def _vectors(self) -> NDArray[np.float32]:
        """Cached on disk, so that ingesting needs no text tower."""
        texts = [*DESCRIPTIONS.values(), *_RIVALS]

        def write(_: Path, target: Path) -> None:
            np.save(target / "vectors.npy", [self._model.concept(text) for text in texts])

        digest = hashlib.sha256(repr(texts).encode()).hexdigest()[:8]
        folder = hub.converted(SIGLIP, f"{SIGLIP_RECIPE}-scenes-{digest}", write)
        return np.asarray(np.load(folder / "vectors.npy"), np.float32)
