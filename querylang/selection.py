"""Selection: from a pattern and a condition to the places that match, each with its best match."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from mddb.querylang import bound as b
from mddb.querylang import partial
from mddb.querylang.expressions import to_sql
from mddb.querylang.fields import Fields
from mddb.querylang.match import Match, Needs, may_coincide, rivals
from mddb.querylang.matching_still import match_still
from mddb.querylang.matching_timed import match_timed
from mddb.querylang.sources import Branch
from mddb.querylang.sql import FOREVER, Context, same, select, stretches, union
from mddb.storage import schema

Trees = Callable[[b.Tree, Context, str], str]
"""Gives the test of whether a formula holds of the document whose id is in a column."""


class Selection:
    """Compiles the matching of a query, and of the saved queries that it uses."""

    def __init__(self, context: Context, trees: Trees) -> None:
        self.context = context
        self._trees = trees
        self._concepts: dict[int, str] = {}
        catalog = context.catalog
        still = catalog.rows.get(schema.documents.name, 0) > catalog.timed_documents
        self.kinds = (False, True) if still and catalog.timed_documents else (not still,)

    def places(self, query: b.Query, bindings: Collection[int]) -> str:
        """A row for each place that matches, each stretch of it, and each of the `bindings`.

        It has `place`, `doc`, `lo`, `hi` and `score`; `id{n}` or `name{n}` for the bindings; and
        of the best match, `key{n}` for each node and `factor{n}` for each node and edge, and
        where there are times, `since` and `until`.
        """
        rows = union(self._branch(query, timed, bindings) for timed in self.kinds)
        if not query.partial:
            return rows
        weakest = "coalesce(min(score) FILTER (rank = 0) OVER (), 1) * 0.99"
        score = f"CASE WHEN rank = 0 THEN score ELSE score * {weakest} END"
        return f"SELECT * REPLACE ({score} AS score) FROM ({rows})"

    def objects(self, query: b.Query) -> str:
        """The `doc`, `place` and `key` of every node in any match. For `*`, no key."""
        numbers = [node.number for node in query.pattern.nodes]
        rows = union(self._matches(query, timed, numbers) for timed in self.kinds)
        keys = ", ".join(f"key{number}" for number in numbers) or "NULL::BIGINT"
        return f"SELECT DISTINCT doc, place, unnest([{keys}]) AS key FROM ({rows})"

    def _branch(self, query: b.Query, timed: bool, bindings: Collection[int]) -> str:
        pattern = query.pattern
        groups = ["place"]
        best = {"score": "max(score)", "doc": "any_value(doc)", "rank": "min(rank)"}
        for each in (*pattern.nodes, *pattern.edges):
            stem = "id" if isinstance(each, b.Node) else "name"
            others = ["factor", *(["key"] if isinstance(each, b.Node) else [])]
            if each.number in bindings:
                groups.append(f"{stem}{each.number}")
            else:
                others.append(stem)
            for other in others:
                best[f"{other}{each.number}"] = f"arg_max_null({other}{each.number}, score)"
        if True in self.kinds:
            for name, end in ("since", "lo"), ("until", "hi"):
                best[name] = f"arg_max({end}, score)" if timed else "NULL::DOUBLE"
        rows = self._matches(query, timed, bindings)
        if not query.partial and pattern.nodes[1:]:
            # The root is the same for every match, so it can wait until the best is known.
            best["score"] = f"pow(max(score), 1 / {len(pattern.nodes)})"
        if timed and query.scope == "segment":
            return stretches(rows, groups, best)
        columns = {**same(*groups), "lo": "min(lo)", "hi": "max(hi)", **best}
        if not timed:
            columns |= dict.fromkeys(("lo", "hi"), "NULL::DOUBLE")
        return select(columns, f"({rows})", rest=f"GROUP BY {', '.join(groups)}", offer=True)

    def _matches(self, query: b.Query, timed: bool, bindings: Collection[int]) -> str:
        """Every match. `rank` is 0 for a full one, and rises with what a partial one lacks."""
        branch = Branch(self.context, query.scope, timed, query.homomorphic, self._concept)
        found = [self._of_pattern(branch, query, query.pattern, bindings)]
        if not query.partial:
            return found[0]
        doubting = replace(branch, doubtful=True)
        found += [
            self._of_pattern(doubting, query, p, bindings) for p in partial.parts(query.pattern)
        ]
        return f"SELECT * FROM ({union(found)}) QUALIFY rank = min(rank) OVER (PARTITION BY place)"

    def _of_pattern(
        self, branch: Branch, query: b.Query, pattern: b.Pattern, bindings: Collection[int]
    ) -> str:
        observed = {*bindings, *b.mentioned(query.where)}
        match = _match(
            branch, pattern, Needs(observed, _is_impartial(branch, pattern, query.where))
        )
        size, whole = partial.elements(pattern), partial.elements(query.pattern)
        score = f"pow({match.product()}, 1 / {max(len(pattern.nodes), 1)})"
        if size < whole:
            score += f" * {size} / {whole}"
        self._require(
            branch,
            query.where,
            Fields(self.context, query.scope, match, pattern, (branch.timed,), score),
        )
        columns = {
            "place": match.place,
            "doc": match.doc,
            "lo": match.lo,
            "hi": match.hi,
            "score": score if query.partial else match.product(),
            "rank": str(1 + whole - size if branch.doubtful else 0),
        }
        for node in query.pattern.nodes:
            columns[f"id{node.number}"] = match.ids.get(node.number, "NULL::BIGINT")
            columns[f"key{node.number}"] = match.keys.get(node.number, "NULL::BIGINT")
        for each in (*query.pattern.nodes, *query.pattern.edges):
            columns[f"factor{each.number}"] = match.factors.get(each.number, "NULL::DOUBLE")
        for edge in query.pattern.edges:
            columns[f"name{edge.number}"] = match.names.get(edge.number, "NULL::VARCHAR")
        return match.join.select(columns, offer=True)

    def _require(self, branch: Branch, where: b.Expression | None, fields: Fields) -> None:
        def special(condition: b.Exists | b.Tree, around: Fields) -> str:
            if isinstance(condition, b.Tree):
                return self._trees(condition, self.context, around.match.doc)
            return self._exists(replace(branch, doubtful=False), condition, around)

        if where is not None:
            fields.match.join.require(to_sql(where, fields, special))

    def _exists(self, branch: Branch, exists: b.Exists, around: Fields) -> str:
        pattern, outer = exists.pattern, around.match
        levels = [around]
        while levels[-1].outer:
            levels.append(levels[-1].outer)
        outside = {
            node.number: (node, each.match) for each in levels for node in each.pattern.nodes
        }
        shared = {node.number for node in pattern.nodes if node.outer is not None}
        needs = Needs(
            b.mentioned(exists.where) | shared,
            _is_impartial(branch, pattern, exists.where),
            tuple(node for node, _ in outside.values()),
        )
        match = _match(branch, pattern, needs)
        match.join.require(f"{match.place} = {outer.place}")
        if branch.timed and not branch.is_wide:
            match.join.require(f"{match.lo} < {outer.hi} AND {outer.lo} < {match.hi}")
        for node in pattern.nodes:
            mine = match.ids[node.number]
            if node.outer is not None:
                theirs = around.get(b.Field("integer", "node", "identity", node.outer))
                match.join.require(f"{mine} = {theirs}")
                continue
            for other, holder in outside.values():
                if may_coincide(branch, node, other):
                    match.join.require(f"{mine} <> {holder.ids[other.number]}")
        inner = Fields(self.context, branch.scope, match, pattern, around.kinds, "", around)
        self._require(branch, exists.where, inner)
        return f"EXISTS ({match.join.select(same('1'))})"

    def _concept(self, concept: b.Concept) -> str:
        if id(concept) not in self._concepts:
            node = concept.node
            rows = self.places(concept.query, () if node is None else (node,))
            columns = same("place", "lo", "hi", "score") | {
                "id": "0" if node is None else f"id{node}"
            }
            self._concepts[id(concept)] = self.context.shared(
                "concept", f"({select(columns, f'({rows})')})"
            )
        return self._concepts[id(concept)]


def _is_impartial(branch: Branch, pattern: b.Pattern, where: b.Expression | None) -> bool:
    """Whether a condition depends on no more of a match than the variables that it names.

    If not, a worse match may meet it where the best one fails.
    """
    for each in b.walk(where):
        if isinstance(each, b.Field) and each.owner == "row":
            if each.name in ("score", "start", "end"):
                return False
        elif isinstance(each, b.Exists):
            own = [node for node in each.pattern.nodes if node.outer is None]
            if (branch.timed and not branch.is_wide) or rivals(branch, pattern.nodes, own):
                return False
    return True


def _match(branch: Branch, pattern: b.Pattern, needs: Needs) -> Match:
    if not pattern.nodes:
        return _every_place(branch)
    if branch.timed:
        return match_timed(branch, pattern, needs)
    return match_still(branch, pattern, needs)


def _every_place(branch: Branch) -> Match:
    alias = branch.context.alias("p")
    match = Match(place=f"{alias}.id", doc=f"{alias}.doc")
    match.join.sources.append(f"places {alias}")
    match.join.require(f"{alias}.scope = {schema.SCOPES.index(branch.scope)} AND {alias}.listed")
    match.join.require(f"{alias}.timed = {branch.timed}")
    if branch.timed:
        match.lo, match.hi = (
            f"coalesce({alias}.start, -{FOREVER})",
            f"coalesce({alias}.end, {FOREVER})",
        )
    return match
