"""Read a sentence as clauses. Answers and sources are read alike, so that they can be laid side by side."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

from sopguard_validators.claims.tokens import Token
from sopguard_validators.claims.values import Value

Piece: TypeAlias = Sequence[Token]

CONDITIONAL = frozenset({"condition", "exception", "postcondition"})
FINITE = frozenset({"is", "past", "perfect", "modal", "hedge", "finite_past", "own_past", "future"})
CAUSAL = frozenset({"because", "therefore", "postcause"})
_OPENS_CLAUSE = frozenset({"but", "so", "relative", "because", "therefore", "condition", "exception", "regardless"})
_JOINTS = _OPENS_CLAUSE | {"pause", "and"}
_VERBAL = FINITE | {"negation", "participle"}
_NEGATING = frozenset({"negation", "lack", "opposite"})
_NOTHING: frozenset[str] = frozenset()
_LONGEST = 100
"""Tokens. Text without punctuation is cut, since some checks take the square of a clause's length."""
_RATED = frozenset({"money", "percent", "measure"})


class Clause:
    """The smallest part that says something: a clause of prose, or a field of a record."""

    __slots__ = ("context", "cues", "is_condition", "negations", "terms", "tokens", "valued", "values", "words")

    def __init__(self, tokens: Piece, context: frozenset[str] = frozenset()) -> None:
        self.tokens = tokens
        self.context = context
        """The terms that it may be about without naming them: earlier clauses, a heading, the rest of its record."""
        self.cues = cues_of(tokens)
        self.valued = _valued(tokens)
        self.values = [value for _, value in self.valued]
        self.words = frozenset([token.term for token in tokens if token.term])
        self.terms = self.words.union([value.key for value in self.values])
        self.is_condition = not self.cues.isdisjoint(CONDITIONAL)
        self.negations = [] if self.cues.isdisjoint(_NEGATING) else [found or self.words for found in _negated(tokens)]
        """For each negation, the words that it may bear on. "Free" is the negation of "charge"."""

    @property
    def about(self) -> frozenset[str]:
        return self.terms | self.context

    @property
    def key(self) -> frozenset[str]:
        """The terms of a field's key."""
        return frozenset(token.term for token in self.tokens if "key" in token.cues)


class Statement:
    """A sentence, or a record of a tool's result."""

    __slots__ = ("clauses", "cues", "language", "terms", "text", "values", "words")

    def __init__(self, text: str, language: str, parts: Sequence[Clause]) -> None:
        self.text = text
        self.language = language
        self.clauses = parts
        self.words = union([clause.words for clause in parts])
        self.terms = union([clause.terms for clause in parts])
        self.cues = union([clause.cues for clause in parts])
        self.values = [value for clause in parts for value in clause.values]


def _valued(tokens: Piece) -> list[tuple[Token, Value]]:
    """Each value with its token. An amount takes the period right after it or, if both are alone, the clause's."""
    valued = [(index, token.value) for index, token in enumerate(tokens) if token.value]
    periods = {index: token.period for index, token in enumerate(tokens) if token.period} if valued else {}
    if periods:
        rates = [index for index, value in valued if value.kind in _RATED]
        rates = rates or [index for index, value in valued if value.kind == "number"]
        anywhere = min(periods.values()) if len(rates) == len(set(periods.values())) == 1 else ""
        valued = [(at, v._replace(per=periods.get(at + 1, anywhere)) if at in rates else v) for at, v in valued]
    return [(tokens[index], value) for index, value in valued]


def _negated(tokens: Piece) -> Iterator[frozenset[str]]:
    for index, token in enumerate(tokens):
        if "opposite" in token.cues:  # "switched off" bears on whatever the clause is about
            yield _NOTHING if token.term in ("activate", "include") else frozenset({token.term})
        elif token.cues & _NEGATING:
            after = [later.value.key if later.value else later.term for later in content(tokens[index + 1 : index + 8])]
            yield frozenset(after[: 3 if "lack" in token.cues else 1])


def union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return _NOTHING.union(*sets)


def cues_of(tokens: Piece) -> frozenset[str]:
    return _NOTHING.union(*[token.cues for token in tokens])


def content(tokens: Piece) -> list[Token]:
    return [token for token in tokens if token.term or token.value]


def opening(piece: Piece) -> frozenset[str]:
    """The cues of the punctuation and the conjunctions that a piece begins with."""
    cues: frozenset[str] = frozenset()
    for token in piece:
        if not _joins(token):
            break
        cues |= token.cues
    return cues


def body(piece: Piece) -> Piece:
    """A piece without its opening."""
    return piece[next((index for index, token in enumerate(piece) if not _joins(token)), len(piece)) :]


def pieces(tokens: Sequence[Token]) -> list[Piece]:
    """Cut before every pause and conjunction. Some of the pieces are mere items of a list."""
    found: list[list[Token]] = []
    after_joint = False
    for token in tokens:
        joins = _joins(token)
        if (
            not found
            or (joins and not after_joint)
            or "postcondition" in found[-1][-1].cues
            or len(found[-1]) >= _LONGEST
        ):
            found.append([])
        found[-1].append(token)
        after_joint = joins
    for piece, following in pairwise(found):
        if _ends_in_condition(piece, following):
            piece[-1] = piece[-1]._replace(cues=piece[-1].cues | {"postcondition"})
    return list(found)


def _ends_in_condition(piece: Piece, following: Piece) -> bool:
    """Chinese rules say "those who ...的, may ..."."""
    if "attributive" not in piece[-1].cues or "is" in cues_of(piece) or len(content(piece)) < 2:
        return False
    return bool(cues_of(following[:2]) & {"modal", "condition", "negation", "opposite"})


def clauses(parts: Iterable[Piece], language: str, context: frozenset[str] = frozenset()) -> tuple[Clause, ...]:
    """Join pieces into clauses, each with the terms of the last few before it as context."""
    joined: list[list[Token]] = []
    for piece in _with_their_values(parts):
        if joined and not _stands_alone(piece, joined[-1], language):
            joined[-1] += piece
        else:
            joined.append(list(piece))
    for index, tokens in enumerate(joined[:2]):
        after = opening(joined[index + 1]) if index + 1 < len(joined) else _NOTHING
        if opening(tokens) & CONDITIONAL and after != {"pause"} and not (index and _is_full(joined[0])):
            joined[index : index + 1] = _end_condition(tokens)
            break
    found: list[Clause] = []
    earlier: list[Clause] = []
    for tokens in joined:
        joint = opening(tokens)
        if "colon" in joint:
            context |= union(clause.terms for clause in earlier[-2:])
        if (
            "stop" in joint
            and not cues_of(body(tokens)[:1]) & {"it", "this", "modal", "is"}
            and "otherwise" not in joint
        ):
            earlier = []
        found.append(Clause(tokens, context | union(clause.terms for clause in (*earlier[:1], *earlier[-3:]))))
        earlier.append(found[-1])
    return tuple(found)


def _with_their_values(parts: Iterable[Piece]) -> list[Piece]:
    """In "the room is $90 and breakfast, $12", the comma stands for a verb."""
    found: list[Piece] = []
    for piece in parts:
        is_lone_value = len(piece) == 2 and "pause" in piece[0].cues and piece[1].value
        if found and is_lone_value and not any(token.value for token in found[-1]):
            found[-1] = [*found[-1], *piece]
        else:
            found.append(piece)
    return found


def _joins(token: Token) -> bool:
    return not token.cues.isdisjoint(_JOINTS)


def _is_full(tokens: Piece) -> bool:
    """Whether the tokens look like a clause rather than a noun phrase."""
    return any(token.value or token.cues & _VERBAL for token in tokens) or len(content(tokens)) >= 3


def _stands_alone(piece: Piece, before: Piece, language: str) -> bool:
    joint = opening(piece)
    if (
        joint & _OPENS_CLAUSE
        or joint & {"stop", "colon"}
        or len(before) >= _LONGEST
        or "postcondition" in before[-1].cues
    ):
        return True
    if "pause" in joint and (language == "zh" or opening(before) & CONDITIONAL) and "and" not in joint:
        return True
    if before[-1].value and len(content(piece)) == 1 and "pause" not in joint:  # between 2 and 4
        return False
    return _is_full(piece) and _is_full(before[-12:])


def _end_condition(tokens: list[Token]) -> Iterator[list[Token]]:
    """No comma ends the condition in "members who pay on time may skip a month": the verb does."""
    seen = False
    for index, token in enumerate(tokens):
        starts_main = token.cues & {"modal", "hedge", "opposite"} or ("we" in token.cues and tokens[index - 1].term)
        if seen and starts_main and opening(tokens) & CONDITIONAL:
            yield from (tokens[:index], tokens[index:])
            return
        seen = seen or bool(token.term or token.value)
    yield tokens
