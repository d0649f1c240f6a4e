"""Granularity levels, from the lattice of types as far as some objects tell its types apart."""

from __future__ import annotations

from collections.abc import Collection, Mapping


def granularities(
    types: Mapping[str, Collection[int]], own: Collection[str], everything: int
) -> list[list[str]]:
    """The types of each level, coarsest first.

    `types` lists subtypes before their supertypes, and `own` has those that objects have as their
    own type. Of types with the same objects only the first counts, and one that all `everything`
    objects have says nothing. An own type stays on at the levels below its first.
    """
    named: dict[frozenset[int], str] = {}
    for name, objects in types.items():
        if objects and (len(objects) < everything or name in own):
            named.setdefault(frozenset(objects), name)
    depths: dict[frozenset[int], int] = {}
    for each in sorted(named, key=len, reverse=True):
        depths[each] = 1 + max((depth for more, depth in depths.items() if each < more), default=0)
    return [
        sorted(
            named[each]
            for each, depth in depths.items()
            if depth == level or (depth < level and named[each] in own)
        )
        for level in range(1, max(depths.values(), default=0) + 1)
    ]
