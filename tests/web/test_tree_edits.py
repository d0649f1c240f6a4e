import random

import pytest

from mddb.model.document import Element
from mddb.model.trees import kept, labelled, removed, unwrapped


def random_tree(rng):
    """Each element's tag and text are its first position."""
    tree, path = [Element("0", text="0")], [0]
    for at in range(1, rng.randint(1, 14)):
        del path[rng.randint(1, len(path)) :]
        tree.append(Element(str(at), path[-1], str(at)))
        path.append(at)
    return tuple(tree)


def line(tree, at):
    """An element's tag and those of its ancestors, nearest first."""
    return [] if at < 0 else [int(tree[at].tag), *line(tree, tree[at].parent)]


def lines(tree):
    return [line(tree, at) for at in range(len(tree))]


@pytest.mark.parametrize("seed", range(5))
def test_edits_agree_with_lists_of_ancestors(seed):
    rng = random.Random(seed)
    for _ in range(100):
        tree = random_tree(rng)
        chosen = {at for at in range(len(tree)) if rng.random() < 0.25}
        before = lines(tree)
        above = {each for at in chosen for each in before[at]} | {0}
        assert lines(removed(tree, chosen)) == [
            each for each in before if each == [0] or chosen.isdisjoint(each)
        ]
        assert lines(kept(tree, chosen)) == [
            each for each in before if each[0] in above or chosen.intersection(each)
        ]
        left = [[at for at in each if at == 0 or at not in chosen] for each in before]
        after = unwrapped(tree, chosen)
        assert lines(after) == [each for at, each in enumerate(left) if each[0] == at]
        for element in after:
            heirs = [str(at) for at, each in enumerate(left) if each[0] == int(element.tag)]
            assert element.text.split() == heirs


def test_removing_the_root_empties_it():
    tree = (Element("a", text="x"), Element("b", 0))
    assert removed(tree, [0]) == (Element("a"),)


def test_a_label_is_set_once():
    tree = (Element("a"), Element("b", 0, labels=("x",)))
    assert [each.labels for each in labelled(labelled(tree, [0, 1], "x"), [1], "y")] == [
        ("x",),
        ("x", "y"),
    ]


def test_no_tree_stays_none():
    assert removed((), []) == kept((), []) == unwrapped((), []) == labelled((), [], "x") == ()
