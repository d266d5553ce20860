"""The sources of an answer as passages, and the search for those that bear on a claim."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from sopguard_validators.claims.passages import Passage, read_passages
from sopguard_validators.claims.shapes import Source, SourceKind
from sopguard_validators.claims.statements import Clause
from sopguard_validators.claims.values import Kind, Value, same


class Place(NamedTuple):
    passage: Passage
    clause: Clause


class _Index:
    """One source, read once: a chatbot's sources come back with every answer."""

    def __init__(self, kind: SourceKind, text: str) -> None:
        read = list(read_passages(kind, text))
        self.failed = [passage for passage in read if passage.outcome == "failed"]
        self.passages = [passage for passage in read if passage.outcome != "failed"]
        self.postings: dict[str, list[Passage]] = defaultdict(list)
        self.values: dict[Value, list[Place]] = defaultdict(list)
        for passage in self.passages:
            for term in passage.terms:
                self.postings[term].append(passage)
            for clause in passage.statement.clauses:
                for value in clause.values:
                    self.values[value].append(Place(passage, clause))
        self._by_size: dict[int | None, list[Value]] = defaultdict(list)
        for value in self.values:
            for size in value.sizes or (None,):
                self._by_size[size].append(value)

    def holding(self, claimed: Value) -> Iterator[Place]:
        sizes = claimed.sizes
        alike = (value for size in (*sizes, None) for value in self._by_size.get(size, ())) if sizes else self.values
        return (place for known in dict.fromkeys(alike) if same(claimed, known) for place in self.values[known])


# An index takes about two hundred times the memory of its text, so few long ones are kept.
_short_index = lru_cache(maxsize=1024)(_Index)
_long_index = lru_cache(maxsize=64)(_Index)


def _indexed(kind: SourceKind, text: str) -> _Index:
    if len(text) <= 2_000:
        return _short_index(kind, text)
    return _long_index(kind, text) if kind != "tool" and len(text) <= 200_000 else _Index(kind, text)


class Evidence:
    """What the sources of one answer say. Failed calls are kept apart, since they support nothing."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._indexes = [_indexed(*key) for key in dict.fromkeys((source.kind, source.text) for source in sources)]
        self.passages = [passage for index in self._indexes for passage in index.passages]
        self.failed = [passage for index in self._indexes for passage in index.failed]
        self.case = [passage for passage in self.passages if passage.is_case]
        self._weights: dict[str, float] = {}
        self._holders: dict[Value, list[Place]] = {}

    def having(self, term: str) -> list[Passage]:
        return [passage for index in self._indexes for passage in index.postings.get(term, ())]

    def weight(self, term: str) -> float:
        """A rare term tells more than a common one, and a lone Han character less than a word."""
        if term not in self._weights:
            count = sum(len(index.postings.get(term, ())) for index in self._indexes)
            self._weights[term] = (0.5 if len(term) == 1 and not term.isascii() else 1) / (
                1 + 0.3 * math.log(count or 1)
            )
        return self._weights[term]

    def mass(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self.weight, terms))

    def share(self, terms: frozenset[str], among: frozenset[str]) -> float:
        """How much of `terms` is found `among` the others, from 0 to 1."""
        return self.mass(terms & among) / self.mass(terms) if terms else 0

    def known(self, terms: frozenset[str]) -> frozenset[str]:
        """The terms that some source uses. The rest may be paraphrase, and tell nothing either way."""
        return frozenset(term for term in terms if any(term in index.postings for index in self._indexes))

    def search(self, wanted: Mapping[str, float], limit: int) -> list[Passage]:
        """The passages with most of the wanted terms, each of which has an importance."""
        scores: dict[Passage, float] = defaultdict(float)
        for term, importance in sorted(wanted.items()):
            score = importance * self.weight(term)
            for passage in self.having(term):
                scores[passage] += score
        return sorted(scores, key=lambda passage: (-round(scores[passage], 6), len(passage.terms)))[:limit]

    def with_kind(self, kind: Kind) -> list[Passage]:
        """The passages that give a kind of value."""
        return [
            places[0].passage for index in self._indexes for value, places in index.values.items() if value.kind == kind
        ]

    def holding(self, claimed: Value) -> list[Place]:
        """Each clause that gives a value."""
        if claimed not in self._holders:
            self._holders[claimed] = [place for index in self._indexes for place in index.holding(claimed)]
        return self._holders[claimed]
