"""The syntax tree, built as the parser reduces each rule of `grammar.lark`."""

from __future__ import annotations

from typing import Any

from lark import Token, v_args
from msgspec.structs import replace

from mddb.errors import QueryError, Span
from mddb.querylang import syntax as s
from mddb.querylang.syntax import name_of
from mddb.querylang.syntax_learning import LearningBuilder
from mddb.querylang.syntax_mining import MiningBuilder

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}
_KEYWORDS = {"TRUE": True, "FALSE": False, "NULL": None}


def _span(first: Any, last: Any = None) -> Span:
    """From the start of a token or node to the end of another."""
    last = first if last is None else last
    start = first.start_pos if isinstance(first, Token) else first.span.start
    end = last.end_pos if isinstance(last, Token) else last.span.end
    return Span(start or 0, end or 0)


def _unquoted(token: Token) -> str:
    return token[1:-1].replace(token[0] * 2, token[0])


def _names(terms: Any) -> tuple[s.Name, ...]:
    return tuple(map(name_of, terms or ()))


def _negated(operation: s.Operation, negation: Token | None) -> s.Operation:
    return s.Operation("NOT", (operation,), operation.span) if negation else operation


@v_args(inline=True)
class Builder(LearningBuilder, MiningBuilder):
    """The parser has put each parameter's value on its token."""

    def several(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    # Names and values

    def name(self, token: Token) -> s.Name:
        return s.Name(_unquoted(token) if token.type == "QUOTED" else str(token), _span(token))

    def variable(self, token: Token) -> s.Variable:
        return s.Variable(str(token), _span(token))

    def parameter(self, token: Token) -> s.Literal:
        return s.Literal(token.value, _span(token))

    def string(self, token: Token) -> s.Literal:
        return s.Literal(_unquoted(token), _span(token))

    def number(self, token: Token) -> s.Literal:
        whole = token.isdigit() and len(token) < 20
        return s.Literal(int(token) if whole else float(token), _span(token))

    def negative(self, minus: Token, token: Token) -> s.Literal:
        return s.Literal(-self.number(token).value, _span(minus, token))

    def duration(self, token: Token) -> s.Literal:
        amount = token.lower().rstrip("hims n")
        return s.Literal(
            float(amount) * _SECONDS[token[len(amount) :].strip().lower()], _span(token)
        )

    def keyword(self, token: Token) -> s.Literal:
        return s.Literal(_KEYWORDS[token.type], _span(token))

    def list(self, opening: Token, *rest: Any) -> s.Literal:
        return s.Literal([each.value for each in rest[:-1] if each], _span(opening, rest[-1]))

    # Patterns

    def facet(self, quantifier: str | None, word: Any, comparison: Any, share: Any) -> s.Facet:
        return s.Facet(quantifier, name_of(word), comparison, share)

    def quantifier(self, token: Token) -> str:
        return token.lower()

    def node_name(self, value: s.Literal) -> s.Node:
        return s.Node(names=(value,))

    def node_words(self, value: s.Literal) -> s.Node:
        return s.Node(words=(value,))

    def node_facets(self, *facets: s.Facet) -> s.Node:
        return s.Node(facets=facets)

    def node_where(self, where: s.Expression) -> s.Node:
        return s.Node(where=where)

    def node(self, opening: Token, term: Any, *parts: s.Node | s.Variable) -> s.Node:
        variables = [part for part in parts if isinstance(part, s.Variable)]
        if term is None and not variables:
            raise QueryError("a node needs a type, * or a variable", _span(opening))
        if variables[1:]:
            raise QueryError("a node takes one variable", variables[1].span)
        rest = [part for part in parts if isinstance(part, s.Node)]
        return s.Node(
            term and name_of(term),
            variables[0] if variables else None,
            tuple(each for part in rest for each in part.names),
            tuple(each for part in rest for each in part.words),
            tuple(each for part in rest for each in part.facets),
            rest[-1].where if rest else None,
        )

    def relation(self, stored: Token | None, term: Any) -> s.Relation:
        return s.Relation(name_of(term), stored is not None)

    def link(self, *parts: Any) -> s.Link:
        return s.Link(*parts)

    def any_link(self, variable: s.Variable, *limits: Any) -> s.Link:
        return s.Link((s.Relation(s.Name("*", variable.span), False),), variable, *limits)

    def forwards(self, link: s.Link) -> s.Edge:
        return s.Edge(0, 1, link)

    def backwards(self, link: s.Link) -> s.Edge:
        return s.Edge(1, 0, link)

    def chain(self, *parts: Any) -> s.Pattern:
        return s.Pattern(parts[::2], tuple(_moved(e, at) for at, e in enumerate(parts[1::2])))

    def pattern(self, *chains: s.Pattern) -> s.Pattern:
        nodes: tuple[s.Node, ...] = ()
        edges: tuple[s.Edge, ...] = ()
        for chain in chains:
            edges += tuple(_moved(edge, len(nodes)) for edge in chain.edges)
            nodes += chain.nodes
        return s.Pattern(nodes, edges)

    # Expressions

    def attribute(self, owner: Any, name: s.Name) -> s.Attribute:
        return s.Attribute(owner, name, _span(owner, name))

    def any_of(self, *operands: s.Expression) -> s.Operation:
        return s.Operation("OR", operands, _span(operands[0], operands[-1]))

    def all_of(self, *operands: s.Expression) -> s.Operation:
        return s.Operation("AND", operands, _span(operands[0], operands[-1]))

    def prefixed(self, operator: Token, operand: s.Expression) -> s.Operation:
        name = "NOT" if operator.type == "NOT" else "NEGATE"
        return s.Operation(name, (operand,), _span(operator, operand))

    def infixed(self, left: s.Expression, operator: str, right: s.Expression) -> s.Operation:
        return s.Operation(operator.upper(), (left, right), _span(left, right))

    def comparison(self, token: Token) -> str:
        return {"==": "=", "!=": "<>"}.get(token, str(token))

    def has_words(self, left: s.Expression, words: s.Literal) -> s.Operation:
        return self.infixed(left, "~", words)

    def like(self, left: Any, negation: Any, operator: Token, right: Any) -> s.Operation:
        return _negated(self.infixed(left, operator, right), negation)

    def between(self, value: Any, negation: Any, low: Any, high: Any) -> s.Operation:
        both = self.all_of(self.infixed(value, ">=", low), self.infixed(value, "<=", high))
        return _negated(both, negation)

    def is_null(self, value: s.Expression, negation: Any, null: Token) -> s.Operation:
        return _negated(s.Operation("IS NULL", (value,), _span(value, null)), negation)

    def bracketed(self, opening: Token, inner: s.Expression, closing: Token) -> s.Operation:
        return s.Operation("()", (inner,), _span(opening, closing))

    def call(self, function: s.Name, distinct: Token | None, *rest: Any) -> s.Call:
        return s.Call(function, distinct is not None, rest[:-1], _span(function, rest[-1]))

    def exists(self, keyword: Token, pattern: s.Pattern, where: Any, closing: Token) -> s.Exists:
        return s.Exists(pattern, _with_nodes(pattern, where), _span(keyword, closing))

    def example(self, is_file: Token | None, value: s.Literal) -> s.Example:
        return s.Example(value, is_file is not None)

    def looks_like(self, keyword: Token, examples: Any, least: Any) -> s.LooksLike:
        return s.LooksLike(examples, least, _span(keyword, least or examples[-1].value))

    def contains(self, keyword: Token, example: s.Literal) -> s.Contains:
        return s.Contains(example, _span(keyword, example))

    def conforms(self, keyword: Token, model: Any) -> s.Conforms:
        return s.Conforms(name_of(model), _span(keyword, model))

    # Tree formulas

    def tree(self, keyword: Token, formula: s.Formula, closing: Token) -> s.Tree:
        return s.Tree(formula, _span(keyword, closing))

    def tree_any(self, *operands: s.Formula) -> s.Connective:
        return s.Connective("OR", operands)

    def tree_all(self, *operands: s.Formula) -> s.Connective:
        return s.Connective("AND", operands)

    def tree_not(self, operand: s.Formula) -> s.Connective:
        return s.Connective("NOT", (operand,))

    def tree_constant(self, token: Token) -> s.Connective:
        return s.Connective("AND" if token.type == "TRUE" else "OR", ())

    def transformed(self, *parts: Any) -> s.Transformed:
        return s.Transformed(parts[:-1], parts[-1])

    def some(self, element: s.Formula) -> s.Some:
        return s.Some(element)

    def axis(self, *words: Token) -> str:
        return " ".join(words).upper()

    def related(self, element: s.Formula, axis: str, other: s.Formula) -> s.Related:
        return s.Related(element, axis, other)

    def tag(self, name: s.Name) -> s.Atom:
        return s.Atom("tag", name)

    def label(self, name: s.Name) -> s.Atom:
        return s.Atom("label", name)

    def element_attribute(self, name: s.Name, value: s.Literal | None) -> s.Atom:
        return s.Atom("attribute", name, value)

    def element_words(self, name: s.Name, value: s.Literal) -> s.Atom:
        if name.text.casefold() != "text":
            raise QueryError("~ searches an element's text", name.span, 'write text ~ "words"')
        return s.Atom("words", name, value)

    # Statements

    def item(self, expression: s.Expression, alias: s.Name | None) -> s.Item:
        return s.Item(expression, alias)

    def order(self, expression: s.Expression, direction: Token | None) -> s.Order:
        return s.Order(expression, direction is not None and direction.type == "DESC")

    def select(self, keyword: Token, modifiers: Any, pattern: Any, *clauses: Any) -> s.Select:
        within, where, shrink, project, returning, having, order, limit = clauses
        where = _with_nodes(pattern, where) if isinstance(pattern, s.Pattern) else where
        flags = {each.type for each in modifiers}
        distinct, *items = returning or (None,)
        return s.Select(
            _span(keyword),
            pattern if isinstance(pattern, s.Pattern) else s.Pattern(),
            "HOMOMORPHIC" in flags,
            "PARTIAL" in flags,
            within,
            where,
            shrink is not None,
            project,
            distinct is not None,
            tuple(items),
            having,
            order or (),
            *(limit or ()),
        )

    def explain(self, select: s.Select) -> s.Explain:
        return s.Explain(select)

    def show(self, what: s.Name) -> s.Show:
        return s.Show(what)

    def drop(self, what: s.Name, name: Any) -> s.Drop:
        return s.Drop(what, name_of(name))

    def transaction(self, token: Token) -> s.Transaction:
        return s.Transaction(token.type)

    def role(self, relation: Any, filler: Any) -> tuple[s.Name, s.Name | None]:
        return name_of(relation), filler and name_of(filler)

    def define_type(self, name: Any, parents: Any, roles: Any) -> s.DefineType:
        return s.DefineType(name_of(name), _names(parents), roles or ())

    def trait(self, keyword: Token, *terms: Any) -> tuple[str, tuple[s.Name, ...]]:
        return keyword.type, _names(terms)

    def define_relation(self, name: Any, parents: Any, *traits: Any) -> s.DefineRelation:
        return s.DefineRelation(name_of(name), _names(parents), dict(traits))

    def define_concept(self, name: s.Name, select: s.Select) -> s.DefineConcept:
        return s.DefineConcept(name, select)

    def define_synonym(self, word: s.Literal, meaning: Any) -> s.DefineSynonym:
        return s.DefineSynonym(word, name_of(meaning))

    def define_near(self, distance: s.Literal | None = None) -> s.DefineNear:
        return s.DefineNear(distance)

    def marking(self, _: Token, label: s.Name, some: s.Some) -> s.Action:
        return s.Action("LABEL", label, some.element)

    def pruning(self, verb: Token, some: s.Some) -> s.Action:
        return s.Action(verb.type, element=some.element)

    def calling(self, name: s.Name, *arguments: s.Literal) -> s.Action:
        return s.Action("CALL", name, arguments=arguments)

    def define_transformation(self, name: s.Name, *actions: s.Action) -> s.DefineTransformation:
        return s.DefineTransformation(name, actions)

    def address(self, uri: s.Literal, segment: s.Literal | None) -> s.Address:
        return s.Address(uri, segment)

    def assignment(self, owner: Any, field: s.Name, value: s.Literal) -> s.Assignment:
        return s.Assignment(owner, field, value)

    def insert_document(self, uri: s.Literal, assignments: Any) -> s.InsertDocument:
        return s.InsertDocument(uri, assignments or ())

    def insert(self, pattern: s.Pattern, target: s.Target, assignments: Any) -> s.Insert:
        return s.Insert(_unconditional(pattern), target, assignments or ())

    def update(self, target: s.Target, assignments: Any) -> s.Update:
        return s.Update(target, assignments)

    def name_object(self, variable: s.Variable, name: s.Literal, target: s.Target) -> s.Update:
        return s.Update(target, (s.Assignment(variable, s.Name("name", name.span), name),))

    def delete_document(self, uri: s.Literal) -> s.DeleteDocuments:
        return s.DeleteDocuments(s.Address(uri, None))

    def delete_documents(self, target: s.Target) -> s.DeleteDocuments:
        return s.DeleteDocuments(target)

    def delete_objects(self, *parts: Any) -> s.DeleteObjects:
        return s.DeleteObjects(parts[:-1], parts[-1])

    def delete_relations(self, pattern: s.Pattern, target: s.Target) -> s.DeleteRelations:
        return s.DeleteRelations(_unconditional(pattern), target)


def _with_nodes(pattern: s.Pattern, where: s.Expression | None) -> s.Expression | None:
    """A condition together with those that stand in a pattern's nodes."""
    parts = [each for each in (*(node.where for node in pattern.nodes), where) if each]
    if parts[1:]:
        return s.Operation("AND", tuple(parts), _span(parts[0], parts[-1]))
    return parts[0] if parts else None


def _unconditional(pattern: s.Pattern) -> s.Pattern:
    if where := _with_nodes(pattern, None):
        raise QueryError("a condition cannot stand here", where.span, "put it in the SELECT")
    return pattern


def _moved(edge: s.Edge, by: int) -> s.Edge:
    return replace(edge, source=edge.source + by, target=edge.target + by)
