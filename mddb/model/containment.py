"""Fitting the objects of one document into another, each to a different one, unit by unit."""

from __future__ import annotations

from collections.abc import Sequence

from mddb.model.stopping import Check

Address = tuple[str, str]
"""The id of a unit, and of an object in it."""
Pairs = set[tuple[Address, Address]]
Options = dict[Address, set[Address]]
Link = tuple[Address, Address, Pairs]
"""Two objects, and the pairs that they may go to."""


def embeds(options: Options, links: Sequence[Link], check: Check) -> bool:
    """Whether each object can take one of its options. `check` may raise, to stop the search.

    It branches only on units and on linked objects. The rest is a bipartite matching, so that ten
    people do not try every order of nine.
    """
    linked = {end for link in links for end in link[:2]}
    waiting = [options]
    while waiting:
        check()
        options = _narrowed(waiting.pop(), links)
        if not _has_matching(options):
            continue
        homes = {each: {unit for unit, _ in places} for each, places in options.items()}
        if spread := next((each for each in options if len(homes[each]) > 1), None):
            waiting += [_within(options, spread[0], home) for home in homes[spread]]
        elif free := [each for each in linked if len(options[each]) > 1]:
            first = min(free, key=lambda each: (len(options[each]), each))
            waiting += [options | {first: {place}} for place in options[first]]
        else:
            return True
    return False


def _within(options: Options, unit: str, home: str) -> Options:
    return {
        each: {place for place in places if place[0] == home} if each[0] == unit else places
        for each, places in options.items()
    }


def _narrowed(options: Options, links: Sequence[Link]) -> Options:
    """Without the options that a link, or the home of an object's unit, rules out."""
    before = None
    while before != options:
        before, options = options, dict(options)
        for a, z, pairs in links:
            kept = [(x, y) for x, y in pairs if x in options[a] and y in options[z]]
            kept = [(x, y) for x, y in kept if (x == y) == (a == z)]
            options[a], options[z] = {x for x, _ in kept}, {y for _, y in kept}
        homes: dict[str, set[str]] = {}
        for (unit, _), places in options.items():
            theirs = {home for home, _ in places}
            homes[unit] = homes.get(unit, theirs) & theirs
        options = {e: {p for p in places if p[0] in homes[e[0]]} for e, places in options.items()}
    return options


def _has_matching(options: Options) -> bool:
    import networkx as nx

    graph = nx.Graph(((0, each), place) for each, places in options.items() for place in places)
    if not all(options.values()):
        return False
    matching = nx.bipartite.hopcroft_karp_matching(graph, [(0, each) for each in options])
    return len(matching) == 2 * len(options)
