"""The strong rules among frequent patterns, without those that others make redundant."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.errors import LimitError
from mddb.mining.itemsets import least_count
from mddb.mining.spatial.counting import Counter
from mddb.mining.spatial.patterns import (
    TOGETHER,
    Arm,
    Atom,
    Level,
    Pattern,
    Rule,
    Scenes,
    is_connected,
    is_loose,
)
from mddb.mining.spatial.search import Space
from mddb.model.stopping import Check, never

LENGTH = 3
IMPROVEMENT = 0.05
MOST_PATTERNS = 200_000

_NOTHING: Arm = frozenset()
_LOOSE = Atom(1, "link", TOGETHER)
_ROUNDING = 1e-9


def mine_rules(
    scenes: Scenes,
    levels: Sequence[Level],
    *,
    length: int = LENGTH,
    depth: int = 1,
    improvement: float = IMPROVEMENT,
    check: Check = never,
) -> list[Rule]:
    """The strong rules, shortest body and best support first, each at its coarsest level.

    A rule concludes one thing: a test of the reference object, or something of one neighbour.
    Its conclusion says all that can be said at the same support. Its body has nothing that does
    not raise the confidence by `improvement`.
    """
    if not scenes.references:
        return []
    counter = Counter(scenes, depth, check)
    rules: dict[tuple[Pattern, Pattern], Rule] = {}
    seen = itertools.count()
    for level in levels:
        space = Space(counter, level, least_count(level.support, counter.total), length)
        finder = _Finder(counter, space, improvement)
        for pattern in space.patterns():
            if next(seen) > MOST_PATTERNS:
                raise LimitError(
                    f"over {MOST_PATTERNS:,} patterns are frequent; raise the support, or ask for "
                    "shorter rules or fewer relations and attributes"
                )
            finder.consider(pattern, level.confidence)
        for claim, count in finder.strongest():
            body, whole = claim.body(), claim.whole()
            figures = count / counter.total, count / counter.count(body)
            rules.setdefault((body, whole), Rule(body, whole, *figures, level.number))
    return sorted(rules.values(), key=_rank)


def _rank(rule: Rule) -> tuple[object, ...]:
    spelt = [(sorted(each.own), list(map(sorted, each.arms))) for each in (rule.body, rule.pattern)]
    given = len(rule.body.own) + sum(map(len, rule.body.arms))
    is_vague = any(map(is_loose, rule.pattern.arms))
    return given, -rule.support, -rule.confidence, is_vague, -rule.level, spelt


class _Claim(NamedTuple):
    """A rule in parts. `head` is one atom of the reference object, or a whole arm."""

    context: Pattern
    given: Arm
    """What the body already says of the head's neighbour."""
    head: Arm

    @property
    def is_own(self) -> bool:
        return next(iter(self.head)).hop == 0

    def body(self) -> Pattern:
        own, arms = self.context
        return Pattern(own, (*arms, self.given)) if self.given else self.context

    def whole(self) -> Pattern:
        own, arms = self.context
        return Pattern(own | self.head, arms) if self.is_own else Pattern(own, (*arms, self.head))


class _Finder:
    def __init__(self, counter: Counter, space: Space, improvement: float) -> None:
        self.counter, self.space, self.improvement = counter, space, improvement
        self.heads: dict[tuple[Pattern, Arm, int], set[Arm]] = defaultdict(set)
        """The conclusions from each body that have each count."""
        self.best: dict[_Claim, float] = {}

    def consider(self, pattern: Pattern, confidence: float) -> None:
        count = self.counter.count(pattern)
        for claim in _claims(pattern):
            found = self.confidence(claim)
            if found < confidence - _ROUNDING or not self.improves(claim, found):
                continue
            known = self.heads[claim.context, claim.given, count]
            if not any(claim.head <= each for each in known) and (
                head := self.closed(claim, count)
            ):
                known.add(head)

    def strongest(self) -> Iterator[tuple[_Claim, int]]:
        for (context, given, count), heads in self.heads.items():
            for head in heads:
                if not any(head < other for other in heads):
                    yield _Claim(context, given, head), count

    def confidence(self, claim: _Claim) -> float:
        """0 where the pattern does not imply its body, as `before` does not imply together."""
        body, whole = self.counter.holders(claim.body()), self.counter.holders(claim.whole())
        if not whole or whole & body != whole:
            return 0
        return self.counter.size(whole) / self.counter.size(body)

    def improves(self, claim: _Claim, confidence: float) -> bool:
        bar = confidence - max(self.improvement - _ROUNDING, _ROUNDING)
        return all(self.best_of(each) <= bar for each in _simpler(claim))

    def best_of(self, claim: _Claim) -> float:
        """The highest confidence of a rule and all that are simpler."""
        if claim not in self.best:
            self.best[claim] = max([self.confidence(claim), *map(self.best_of, _simpler(claim))])
        return self.best[claim]

    def closed(self, claim: _Claim, count: int) -> Arm | None:
        """The head with all that costs no support. A loose one that could be tied is dropped."""
        head = claim.head

        def keeps(arm: Arm) -> bool:
            return self.counter.count(claim._replace(head=arm).whole()) == count

        if claim.is_own:
            return head
        for link in self.space.links(head):
            if not is_loose(head):
                head |= {link} if keeps(head | {link}) else _NOTHING
            elif not claim.context.arms and keeps(head - {_LOOSE} | {link}):
                return None
        for test in self.space.tests(head):
            head |= {test} if keeps(head | {test}) else _NOTHING
        return head


def _claims(pattern: Pattern) -> Iterator[_Claim]:
    """Each way to read a pattern as a rule."""
    own, arms = pattern.own, _ordered(pattern.arms)
    for atom in own:
        yield _Claim(Pattern(own - {atom}, arms), _NOTHING, frozenset({atom}))
    for at, arm in enumerate(arms):
        context = Pattern(own, arms[:at] + arms[at + 1 :])
        yield _Claim(context, _NOTHING, arm)
        for size in range(1, len(arm)):
            for part in map(frozenset, itertools.combinations(sorted(arm), size)):
                if is_connected(part):
                    if not is_loose(part) or any(atom.kind == "type" for atom in part):
                        yield _Claim(context, part, arm)
                elif not context.arms and _may_loosen(part, arm):
                    yield _Claim(context, part | {_LOOSE}, arm)


def _may_loosen(part: Arm, arm: Arm) -> bool:
    """Whether a body may say only that such a neighbour is there, and conclude the relation."""
    is_typed = any(atom.kind == "type" for atom in part)
    return is_typed and not is_loose(arm) and all(atom.hop == 1 for atom in arm)


def _simpler(claim: _Claim) -> Iterator[_Claim]:
    """The rules that conclude as much from a little less."""
    (own, arms), given, head = claim
    for atom in own:
        yield claim._replace(context=Pattern(own - {atom}, arms))
    for at, arm in enumerate(arms):
        others = arms[:at] + arms[at + 1 :]
        yield claim._replace(context=Pattern(own, others))
        for atom in arm:
            if atom.kind != "type" and is_connected(arm - {atom}):
                yield claim._replace(context=Pattern(own, _ordered((*others, arm - {atom}))))
    if given:
        yield claim._replace(given=_NOTHING)
    for atom in given:
        if is_connected(less := given - {atom}) and not (is_loose(less) and atom.kind == "type"):
            yield claim._replace(given=less)
            if atom.kind != "type" and is_connected(head - {atom}):
                yield claim._replace(given=less, head=head - {atom})


def _ordered(arms: Iterable[Arm]) -> tuple[Arm, ...]:
    return tuple(sorted(arms, key=sorted))
