"""SQL statements, checked and tokenised by sqlglot.

A statement becomes a tree of templates such as `SELECT {} FROM {} WHERE {}` and `city.name = {}`.
They hold the statement's own words, so its dialect is kept. Every literal is a leaf of its own.
"""

import logging
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from ...util.errors import MLParseError
from ..nodes import NUMBER, Node, quote_of, quoted, unquoted
from .base import check_size

DIALECTS = ("sqlite", "postgres", "mysql", "tsql")
HOLE = "{}"
# These take any number of children. Scores ignore the order under the first two.
JOINERS = {"and": " AND ", "or": " OR ", ",": ", "}
PATTERNS = ("%{}%", "{}%", "%{}")  # Of LIKE, around a string.
_SET_OPERATORS = {"UNION", "EXCEPT", "INTERSECT"}
_CLAUSES = {
    *("SELECT", "FROM", "WHERE", "GROUP_BY", "HAVING", "ORDER_BY", "LIMIT", "OFFSET"),
    *("JOIN", "ON", "UPDATE", "SET", "DELETE", "VALUES"),
}
_COMPARISONS = {"EQ", "NEQ", "GT", "GTE", "LT", "LTE", "LIKE", "ILIKE"}
_SPACED = {*_COMPARISONS, "PLUS", "DASH", "SLASH", "STAR", "STRING", "NUMBER"}
# These are upper-cased. Other words that sqlglot knows, such as `date`, may be names.
_KEYWORDS = {
    *_SET_OPERATORS,
    *_CLAUSES,
    *_COMPARISONS,
    *("AND", "OR", "NOT", "IN", "IS", "NULL", "BETWEEN", "EXISTS", "ALL", "ANY", "DISTINCT"),
    *("ALIAS", "ASC", "DESC", "INNER", "OUTER", "LEFT", "RIGHT", "CROSS", "INSERT", "INTO", "WITH"),
    *("CASE", "WHEN", "THEN", "ELSE", "END", "TRUE", "FALSE"),
}
_AGGREGATES = {"COUNT", "MIN", "MAX", "SUM", "AVG"}


class Part(NamedTuple):
    """A token, or a pair of brackets with the parts `inside` them."""

    kind: str
    text: str
    touches: bool  # Whether no space stands before it.
    inside: Sequence["Part"] = ()


@dataclass(frozen=True)
class Sql:
    """One SQL statement. `ending` is written after it."""

    ending: str

    def read(self, form: str) -> Node:
        return check_size(_read(_nest(_tokenize(form), form)))

    def write(self, node: Node) -> str:
        return _write(node) + self.ending


def column_of(template: str, position: int) -> str:
    """Return the column, or else the last word, that stands before a hole of a template."""
    before = HOLE.join(template.split(HOLE)[: position + 1])
    words = re.findall(r"[^\W\d]\w*", before)
    return next((w for w in reversed(words) if w not in _KEYWORDS), words[-1] if words else "")


def can_copy(label: str) -> bool:
    """Return whether a leaf is a value in every dialect. In MySQL, a backslash escapes a quote."""
    return bool(NUMBER.fullmatch(label) or (quote_of(label) and "\\" not in unquoted(label)))


def _tokenize(form: str) -> list[Any]:
    """Return the tokens of one statement, in the first dialect in which it is valid."""
    import sqlglot  # It takes a while, and few users need it.

    # It would warn of a statement that it cannot parse, for which there is an error below.
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    reasons = []
    for dialect in map(sqlglot.Dialect.get_or_raise, DIALECTS):
        try:
            tokens = dialect.tokenize(form)
            statements = list(filter(None, dialect.parser().parse(tokens, form)))
        except sqlglot.errors.SqlglotError as error:
            details = getattr(error, "errors", None)
            reasons.append(f"look near {details[0]['highlight']!r}" if details else "check quotes")
            continue
        kinds = (sqlglot.exp.Query, sqlglot.exp.Insert, sqlglot.exp.Update, sqlglot.exp.Delete)
        if len(statements) == 1 and isinstance(statements[0], kinds):
            return [token for token in tokens if token.token_type.name != "SEMICOLON"]
        reasons.append("expected one SELECT, INSERT, UPDATE or DELETE")
    raise MLParseError(f"The form {form[:80]!r} is not valid SQL: {reasons[0]}.")


def _nest(tokens: Sequence[Any], form: str) -> list[Part]:
    """Group tokens by their brackets, and give literals their labels."""
    levels: list[list[Part]] = [[]]
    for previous, token in zip([None, *tokens], tokens, strict=False):
        parts, kind, text = levels[-1], token.token_type.name, form[token.start : token.end + 1]
        touches = previous is not None and previous.end + 1 == token.start
        if parts and parts[-1].kind == "DOT":
            kind = "VAR" if kind != "STAR" else kind
        elif kind == "STRING" or _is_string(token, parts, form):
            kind, text = "STRING", quoted(token.text, "'")
        elif kind == "NUMBER" and not NUMBER.fullmatch(text):
            kind = "VAR"
        elif kind == "NUMBER":
            if parts and parts[-1].kind == "DASH" and _is_sign(parts[:-1]):
                text, touches = "-" + text, parts.pop().touches
        elif kind in _KEYWORDS or (text.upper() in _AGGREGATES and _follows(token, form, "(")):
            text = " ".join(text.upper().split())
        if kind == "R_PAREN":
            inside = levels.pop()
            levels[-1][-1] = levels[-1][-1]._replace(inside=inside)
        else:
            parts.append(Part(kind, text, touches))
            if kind == "L_PAREN":
                levels.append([])
    return levels[0]


def _follows(token: Any, form: str, text: str) -> bool:
    return form[token.end + 1 :].lstrip().startswith(text)


def _is_sign(before: Sequence[Part]) -> bool:
    return not before or before[-1].kind in {*_KEYWORDS, "COMMA"} - {"END", "NULL"}


def _is_string(token: Any, before: Sequence[Part], form: str) -> bool:
    """Return whether double quotes hold a string, as in `city = "Graz"` of SQLite and MySQL."""
    return (
        form[token.start] == '"'
        and len(before) > 1
        and before[-1].kind in _COMPARISONS
        and not before[-2].text.startswith('"')
        and not _follows(token, form, ".")
    )


def _read(parts: Sequence[Part]) -> Node:
    """Split parts at the operators that bind most loosely."""
    top = _outside_case(parts)
    for kinds in (_SET_OPERATORS, _CLAUSES):
        if cuts := {i for i in top if parts[i].kind in kinds}:
            return _read_clauses(parts, cuts)
    for kind, label in (("COMMA", ","), ("OR", "or"), ("AND", "and")):
        cuts = {i for i in top if parts[i].kind == kind}
        if kind == "AND":
            between = (i for i in top if parts[i].kind == "BETWEEN")
            cuts -= {min((cut for cut in cuts if cut > i), default=-1) for i in between}
        if cuts:
            runs = groupby(range(len(parts)), cuts.__contains__)
            return Node(label, tuple(_read([parts[i] for i in r]) for cut, r in runs if not cut))
    return _read_expression(parts)


def _outside_case(parts: Sequence[Part]) -> list[int]:
    """Return the positions that are not between CASE and END."""
    depth, positions = 0, []
    for i, part in enumerate(parts):
        depth += (part.kind == "CASE") - (part.kind == "END")
        positions += [i] * (depth <= 0)
    return positions


def _read_clauses(parts: Sequence[Part], cuts: Container[int]) -> Node:
    """Make a template of the keywords at the cuts, with a hole for each run between them."""
    words, children = [], []
    for cut, positions in groupby(range(len(parts)), cuts.__contains__):
        run = [parts[i] for i in positions]
        # The words that qualify a keyword stay with it.
        first = int(not cut and run[0].kind in ("DISTINCT", "ALL") and len(run) > 1)
        last = len(run)
        while last > first and (cut or run[last - 1].kind in ("INNER", "OUTER", "LEFT", "CROSS")):
            last -= 1
        words += [part.text for part in run[:first]] + [HOLE] * (last > first)
        words += [part.text for part in run[last:]]
        children += [_read(run[first:last])] if last > first else []
    return Node(" ".join(words), tuple(children))


def _read_expression(parts: Sequence[Part]) -> Node:
    """Make a template with a hole for each literal, and for each bracket that has structure."""
    label, children = "", []
    for before, part in zip([None, *parts], parts, strict=False):
        text = part.text.replace("{", "{{").replace("}", "}}")
        if part.kind in ("STRING", "NUMBER"):
            is_pattern = before is not None and before.kind in ("LIKE", "ILIKE")
            text = HOLE
            children.append(_read_pattern(part.text) if is_pattern else Node(part.text))
        elif part.kind == "L_PAREN":
            inner = _read(part.inside) if part.inside else Node("")
            has_hole = inner.is_call or NUMBER.fullmatch(inner.label) or inner.label[:1] == "'"
            text = f"({HOLE if has_hole else inner.label})"
            children += [inner] * bool(has_hole)
        label += " " * (before is not None and _is_spaced(before, part)) + text
    return children[0] if label == HOLE else Node(label, tuple(children))


def _read_pattern(label: str) -> Node:
    text = unquoted(label)
    core = text.removeprefix("%").removesuffix("%")
    pattern = text.replace(core, HOLE, 1) if core else ""
    return Node(pattern, (Node(quoted(core, "'")),)) if pattern in PATTERNS else Node(label)


def _is_spaced(before: Part, part: Part) -> bool:
    if "DOT" in (before.kind, part.kind) or part.kind == "COMMA":
        return False
    if part.kind == "L_PAREN":
        return before.kind in {*_KEYWORDS, *_SPACED} - {"LEFT", "RIGHT"}
    is_parameter = before.kind in ("COLON", "PARAMETER", "PLACEHOLDER") and part.touches
    is_free = {before.kind, part.kind} & {*_SPACED, *_KEYWORDS} and not is_parameter
    return bool(is_free) or not part.touches


def _write(node: Node) -> str:
    if quote_of(node.label) == "'" and not node.is_call:
        return _string(unquoted(node.label))
    if node.label in PATTERNS and len(node.children) == 1:
        return _string(node.label.format(unquoted(node.children[0].label)))
    children = [_write(child) for child in node.children]
    if node.is_call and node.label in JOINERS:
        return JOINERS[node.label].join(children)
    try:
        return node.label.format(*children)
    except IndexError:
        raise MLParseError(f"{node.label!r} has too few arguments.") from None


def _string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
