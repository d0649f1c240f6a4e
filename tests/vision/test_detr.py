import itertools

import numpy as np
import pytest

from mddb import samples
from mddb.ingest.objects import ObjectsStep
from mddb.perception.boxes import overlap
from mddb.perception.networks.graph import Graph, quantise
from mddb.perception.networks.runtime import Network
from mddb.perception.objects.detr import Detr

# From the same weights in transformers and torch, in float32.
REFERENCE = {
    "astronaut": {"Person": (0.034, 0.029, 0.708, 0.997)},
    "coffee": {
        "DiningTable": (0.0, 0.003, 1.0, 0.99),
        "Cup": (0.287, 0.044, 0.684, 0.715),
        "Spoon": (0.545, 0.163, 0.711, 0.82),
    },
}


@pytest.fixture(scope="module")
def detr():
    return Detr()


@pytest.mark.parametrize("name", REFERENCE)
def test_it_finds_what_the_original_finds(detr, photos, name):
    found = detr.detect(photos[name])
    sure = {each.type: each.box for each in found if each.confidence > 0.97}
    assert sure.keys() == REFERENCE[name].keys()
    for kind, box in REFERENCE[name].items():
        assert sure[kind] == pytest.approx(box, abs=0.02)
    for a, b in itertools.combinations(found, 2):
        assert a.confidence >= b.confidence
        assert a.type != b.type or overlap(a.box, b.box) <= 0.7


def test_the_lattice_has_all_eighty_classes(detr):
    untrained = {0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83}
    assert len({name for at, name in detr._types.items() if at not in untrained}) == 80


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2), (90, 160)])
def test_a_blank_picture_of_any_shape_shows_nothing(shape):
    assert Detr(256).detect(np.zeros((*shape, 3), np.uint8)) == []


def test_the_default_step_finds_the_cat_and_nothing_else(analyse):
    document = analyse(ObjectsStep(), samples.photos()["cat"])
    (things,) = (unit for unit in document.units if unit.id == "photo/objects")
    assert [each.type for each in things.objects] == ["Cat"]


def test_no_two_products_of_a_byte_and_a_weight_overflow_sixteen_bits():
    weight = np.random.default_rng(0).normal(size=(32, 16, 3, 3)) * np.geomspace(1e-6, 9, 3)
    integers, scale = quantise(weight)
    assert 2 * 255 * int(np.abs(integers).max()) < 2**15
    error = np.abs(integers * scale[:, None, None, None] - weight).max(axis=(1, 2, 3))
    assert (error <= scale * 0.501).all()


@pytest.mark.parametrize("layer", ["linear", "linear8", "linear8_blocks"])
@pytest.mark.parametrize("extreme", [False, True])
def test_linear_layers_agree_with_numpy(layer, extreme):
    random = np.random.default_rng(1)
    weight, bias, x = (
        random.normal(size=shape).astype(np.float32) for shape in [(64, 256), 64, (1, 8, 256)]
    )
    if extreme:
        weight, x = np.sign(weight + 1), np.ones_like(x)
    graph = Graph({"a.weight": weight, "a.bias": bias})
    model = graph.serialise({"x": np.float32}, [getattr(graph, layer)("x", "a")])
    expected = x @ weight.T + bias
    assert Network(model)(x=x)[0] == pytest.approx(
        expected, abs=0.02 * float(np.abs(expected).max())
    )
