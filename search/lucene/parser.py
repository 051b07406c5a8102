"""Lucene's classic query syntax, as its multi-field parser reads it.

    query  := clause ( [AND | OR] clause )*
    clause := [+ | - | NOT] [field:] value [~n] [^n]
    value  := term | "phrase" | wild*card | /regex/ | [low TO high] | (query)

There is no precedence. Clauses are optional unless marked, AND marks both its neighbours as required, and
OR does nothing: `a OR b AND c` means `a +b +c`. A clause without a field tries every field. A clause that
analyzes to nothing, such as a stop word, is left out.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from math import isfinite

from ...values.control import Control
from ..analyzers import Analyzer
from . import patterns
from .errors import Malformed, QuerySyntaxError
from .lexer import Token, tokens, unescape
from .tree import AnyTerm, Boolean, Boosted, Everything, Fuzzy, Phrase, Query, Term

MAX_LENGTH = 100_000
MAX_NESTING = 100
MAX_CLAUSES = 20_000  # After analysis, and counted once for each field searched.
MAX_EXPANSIONS = 1024  # Clauses that have to try every term in a field.
MAX_PHRASE = 1024
MAX_EDITS = 2
MAX_BOOST = 1e38

_QUICK_LENGTH = 1000
_ONLY_WORDS = re.compile(r"(?:(?!AND|OR|NOT)[\w.,;']++(?: (?!$)|$))++")
_VALUES = {"term", "bare", "*", "wildcard", "regex", "quoted", "range"}
_BINDS_TO_TERM = {":", "*", "tilde", "boost", "and", "or"}


def parse(text: str, fields: Sequence[str], analyzer: Analyzer, control: Control) -> Query:
    if len(text) > _QUICK_LENGTH:
        control.blocking()
    try:
        if len(text) > MAX_LENGTH:
            raise Malformed(f"a query may have at most {MAX_LENGTH:,} characters.")
        return _Parser(analyzer).whole(text, fields)
    except Malformed as error:
        raise QuerySyntaxError(text, str(error)) from None


class _Parser:
    def __init__(self, analyzer: Analyzer) -> None:
        self._tokens: list[Token] = []
        self._position = 0
        self._analyzer = analyzer
        self._clauses = 0
        self._expansions = 0

    def whole(self, text: str, fields: Sequence[str]) -> Query:
        if _ONLY_WORDS.fullmatch(text):  # Most queries are, and need no tokens.
            return Boolean(tuple(self._terms(fields, text)))
        self._tokens = list(tokens(text))
        query = self._query(fields, 0)
        self._expect("the end of the query", "end")
        return query or Boolean()

    def _query(self, fields: Sequence[str], depth: int) -> Query | None:
        if depth > MAX_NESTING:
            raise Malformed(f"groups may be nested at most {MAX_NESTING} deep.")
        clauses: list[tuple[str, Query]] = []  # Each marked '', '+' or '-'.
        start = self._position
        while self._position == start or self._kind() not in (")", "end"):
            mark = ""
            if self._position > start and self._kind() in ("and", "or"):
                if self._take().kind == "and":
                    mark = "+"
                    if clauses and clauses[-1][0] == "":
                        clauses[-1] = ("+", clauses[-1][1])
            elif words := self._plain_words():
                clauses += [("", query) for query in self._terms(fields, words)]
                continue
            if self._kind() in ("+", "-"):
                mark = self._take().kind
            if query := self._clause(fields, depth):
                clauses.append((mark, query))
        marked = (tuple(query for mark, query in clauses if mark == wanted) for wanted in ("", "+", "-"))
        return Boolean(*marked) if clauses else None

    def _plain_words(self) -> str:
        """Two or more unmarked words in a row are analyzed together, which matters to `keyword`."""
        count = 0
        while self._kind(count) == "term" and (count == 0 or self._kind(count + 1) not in _BINDS_TO_TERM):
            count += 1
        return unescape(" ".join(self._take().text for _ in range(count))) if count > 1 else ""

    def _clause(self, fields: Sequence[str], depth: int) -> Query | None:
        if self._kind() in ("term", "*") and self._kind(1) == ":":
            fields = [unescape(self._take().text)]
            self._take()
        token = self._expect("a word, a phrase, a range or a group", "(", *_VALUES)
        if token.kind == "(":
            query = self._query(fields, depth + 1)
            self._expect("a closing parenthesis", ")")
            boost = self._suffix("boost")
        else:
            boost = self._suffix("boost")
            tilde = None if token.kind == "range" else self._suffix("tilde")
            boost = boost or self._suffix("boost")
            query = _any(self._value(token, tilde, fields))
        if boost and float(boost) > MAX_BOOST:
            raise Malformed("a boost is too large.")
        return Boosted(query, float(boost)) if query and boost else query

    def _value(self, token: Token, tilde: str | None, fields: Sequence[str]) -> list[Query]:
        """The token as one query for each field."""
        text, normalize = token.text, self._analyzer.normalize
        if token.kind == "quoted":
            return self._phrases(fields, unescape(text[1:-1]), int(_number(tilde or "", 0)))
        if token.kind in ("term", "bare"):
            if tilde is None:
                return self._terms(fields, unescape(text))
            term = normalize(unescape(text))
            edits = _edits(_number(tilde, MAX_EDITS), term)
            return self._expanding(fields, lambda field: Fuzzy(field, term, edits))
        if token.kind == "*" and list(fields) == ["*"]:
            return self._counted([Everything()])
        if token.kind == "range":
            lower, upper = (None if bound == "*" else normalize(_unquote(bound)) for bound in token.bounds)
            accepts = patterns.between(lower, upper, text[0] == "[", text[-1] == "]")
        elif token.kind == "regex":
            accepts = patterns.regular_expression(normalize(text[1:-1]))
        else:
            accepts = patterns.wildcard(text, lambda part: normalize(unescape(part)))
        return self._expanding(fields, lambda field: AnyTerm(field, accepts, token.kind == "regex"))

    def _terms(self, fields: Sequence[str], text: str) -> list[Query]:
        return self._counted(Term(field, term) for term in self._analyzer.terms(text) for field in fields)

    def _phrases(self, fields: Sequence[str], text: str, slop: int) -> list[Query]:
        words = self._analyzer.tokens(text)
        if len(words) < 2:
            return self._terms(fields, text)
        if len(words) > MAX_PHRASE:
            raise Malformed(f"a phrase may have at most {MAX_PHRASE:,} words.")
        if slop < 0:
            raise Malformed("a phrase's slop cannot be negative.")
        terms, offsets = tuple(word.term for word in words), tuple(word.position for word in words)
        return self._counted(Phrase(field, terms, offsets, slop) for field in fields)

    def _expanding(self, fields: Sequence[str], make: Callable[[str], Query]) -> list[Query]:
        self._expansions += len(fields)
        if self._expansions > MAX_EXPANSIONS:
            raise Malformed(f"it has more than {MAX_EXPANSIONS:,} wildcard, fuzzy and range clauses.")
        return self._counted(map(make, fields))

    def _counted(self, queries: Iterable[Query]) -> list[Query]:
        taken = list(islice(queries, MAX_CLAUSES + 1))
        self._clauses += len(taken)
        if self._clauses > MAX_CLAUSES:
            raise Malformed(f"it has more than {MAX_CLAUSES:,} clauses.")
        return taken

    def _kind(self, ahead: int = 0) -> str:
        return self._tokens[self._position + ahead].kind

    def _take(self) -> Token:
        self._position += 1
        return self._tokens[self._position - 1]

    def _suffix(self, kind: str) -> str | None:
        """What follows a ^ or a ~, if one comes next."""
        return self._take().text[1:] if self._kind() == kind else None

    def _expect(self, description: str, *kinds: str) -> Token:
        token = self._take()
        if token.kind not in kinds:
            found = f'"{token.text[:40]}"' if token.text else "the end of the query"
            raise Malformed(f"at column {token.column}, expected {description}, but found {found}.")
        return token


def _any(queries: list[Query]) -> Query | None:
    return Boolean(tuple(queries)) if len(queries) > 1 else next(iter(queries), None)


def _unquote(bound: str) -> str:
    return unescape(bound[1:-1] if len(bound) > 2 and bound[0] == bound[-1] == '"' else bound)


def _number(text: str, otherwise: float) -> float:
    try:
        number = float(text)
    except ValueError:
        return otherwise
    return number if isfinite(number) else otherwise


def _edits(fuzziness: float, term: str) -> int:
    """A fuzziness between 0 and 1 is the older notation: the share of the term that has to stay."""
    if fuzziness < 0 or (fuzziness > 1 and fuzziness % 1):
        raise Malformed("after ~ comes a whole number of edits, or a similarity between 0 and 1.")
    return min(MAX_EDITS, int((1 - fuzziness) * len(term) if 0 < fuzziness < 1 else fuzziness))
