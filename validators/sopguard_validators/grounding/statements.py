"""Read a sentence as clauses. Answers and sources are read alike, so that they can be laid side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from sopguard_validators.grounding.tokens import Token
from sopguard_validators.grounding.values import Value

Piece: TypeAlias = Sequence[Token]

CONDITIONAL = frozenset({"condition", "exception", "postcondition"})
FINITE = frozenset({"is", "past", "perfect", "modal", "hedge", "finite_past", "own_past", "future"})
SUBJECT = frozenset({"you", "we", "it", "this", "article"})
_OPENS_CLAUSE = frozenset({"but", "so", "relative", "because", "therefore", "condition", "exception", "regardless"})
_VERBAL = FINITE | {"negation", "participle"}
_NEGATING = frozenset({"negation", "lack"})
_RATED = frozenset({"money", "percent", "measure"})


@dataclass(frozen=True, eq=False)
class Clause:
    """The smallest part that says something: a clause of prose, or a field of a record."""

    tokens: tuple[Token, ...]
    context: frozenset[str] = frozenset()
    """The terms that it may be about without naming them: earlier clauses, a heading, the rest of its record."""

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(token.term for token in self.tokens if token.term)

    @cached_property
    def terms(self) -> frozenset[str]:
        """Its words, and the keys of its values."""
        return self.words | {value.key for value in self.values}

    @cached_property
    def cues(self) -> frozenset[str]:
        return cues_of(self.tokens)

    @cached_property
    def valued(self) -> tuple[tuple[Token, Value], ...]:
        """Each value with its token. An amount takes the clause's period, if there is just one: "$20 a month"."""
        periods = {token.period for token in self.tokens if token.period}
        rates = sum(token.value.kind in _RATED for token in self.tokens if token.value)
        per = periods.pop() if len(periods) == 1 and rates == 1 else ""
        return tuple(
            (token, token.value._replace(per=per) if per and token.value.kind in _RATED else token.value)
            for token in self.tokens
            if token.value
        )

    @cached_property
    def values(self) -> tuple[Value, ...]:
        return tuple(value for _, value in self.valued)

    @property
    def is_condition(self) -> bool:
        return not self.cues.isdisjoint(CONDITIONAL)

    @cached_property
    def negations(self) -> tuple[frozenset[str], ...]:
        """For each negation, the words that it may bear on. "Free" is the negation of "charge"."""
        found = []
        for index, token in enumerate(self.tokens):
            if "opposite" in token.cues:
                found.append(frozenset({token.term}))
            elif token.cues & _NEGATING:
                after = [later.term for later in self.tokens[index + 1 : index + 8] if later.term]
                found.append(frozenset(after[: 3 if "lack" in token.cues else 2]) or self.words)
        return tuple(found)


@dataclass(frozen=True, eq=False)
class Statement:
    """A sentence, or a record of a tool's result."""

    text: str
    language: str
    clauses: tuple[Clause, ...]

    @cached_property
    def words(self) -> frozenset[str]:
        return union(clause.words for clause in self.clauses)

    @cached_property
    def terms(self) -> frozenset[str]:
        return union(clause.terms for clause in self.clauses)

    @cached_property
    def cues(self) -> frozenset[str]:
        return union(clause.cues for clause in self.clauses)

    @cached_property
    def values(self) -> tuple[Value, ...]:
        return tuple(value for clause in self.clauses for value in clause.values)


def union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset[str]().union(*sets)


def cues_of(tokens: Piece) -> frozenset[str]:
    return union(token.cues for token in tokens)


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
        if not found or (joins and not after_joint) or "postcondition" in found[-1][-1].cues:
            found.append([])
        found[-1].append(token)
        after_joint = joins
    return list(found)


def clauses(parts: Iterable[Piece], language: str, context: frozenset[str] = frozenset()) -> tuple[Clause, ...]:
    """Join pieces into clauses, each with the terms of the last few before it as context."""
    joined: list[list[Token]] = []
    for piece in parts:
        if joined and not _stands_alone(piece, joined[-1], language):
            joined[-1] += piece
        else:
            joined.append(list(piece))
    if joined and not any(cues_of(tokens).isdisjoint(CONDITIONAL) and _is_full(tokens) for tokens in joined):
        joined[-1:] = _end_condition(joined[-1])
    found: list[Clause] = []
    for tokens in joined:
        earlier = (clause.terms for clause in (*found[:1], *found[-3:]))
        found.append(Clause(tuple(tokens), context | union(earlier)))
    return tuple(found)


def _joins(token: Token) -> bool:
    return not token.cues.isdisjoint(_OPENS_CLAUSE) or "pause" in token.cues or "and" in token.cues


def _is_full(tokens: Piece) -> bool:
    """Whether the tokens look like a clause rather than a noun phrase."""
    return any(token.value or token.cues & _VERBAL for token in tokens) or len(content(tokens)) >= 3


def _stands_alone(piece: Piece, before: Piece, language: str) -> bool:
    joint = opening(piece)
    if joint & _OPENS_CLAUSE or "stop" in joint or "postcondition" in before[-1].cues:
        return True
    if "pause" in joint and (language == "zh" or opening(before) & CONDITIONAL) and "and" not in joint:
        return True
    if before[-1].value and len(content(piece)) == 1:  # between 2 and 4
        return False
    return _is_full(piece) and _is_full(before[-12:])


def _end_condition(tokens: list[Token]) -> Iterator[list[Token]]:
    """No comma ends the condition in "members who pay on time may skip a month": the verb does."""
    seen = False
    for index, token in enumerate(tokens):
        if seen and token.cues & {"modal", "hedge", "opposite"} and opening(tokens) & CONDITIONAL:
            yield from (tokens[:index], tokens[index:])
            return
        seen = seen or bool(token.term or token.value)
    yield tokens
