"""The sources of an answer as passages, and the search for those that bear on a claim."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from sopguard_validators.grounding.lexicon import language_of
from sopguard_validators.grounding.records import Outcome, records
from sopguard_validators.grounding.shapes import Source, SourceKind
from sopguard_validators.grounding.statements import Clause, Statement, clauses, pieces
from sopguard_validators.grounding.tokens import tokenize
from sopguard_validators.grounding.values import Kind, Value, same
from sopguard_validators.text.passages import lines, sentences

_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*:?|【.*】|.*[:：]")
_ITEM = re.compile(r"[-*•·]\s+|\d{1,2}[.)、]\s*(?=\D)")
_ERROR_FIELD = re.compile(r"""\b(?:ok|success)["']? ?[:=] ?false|["']error["']: ?(?:\{|["']\w)""", re.I)
_ERROR_TEXT = re.compile(
    r"\W*(?:\w+\W+){0,2}?(?:\w*error|erro|exception|traceback|timeout|timed out|错误|调用失败)", re.I
)


@dataclass(frozen=True, eq=False)
class Passage:
    """A sentence or a record of one source."""

    kind: SourceKind
    statement: Statement
    outcome: Outcome = "read"
    is_record: bool = False
    lead: str = ""
    """The heading or the sentence before, where the passage cannot be understood without it."""
    previous: Statement | None = None
    """The sentence before it in the same paragraph."""

    @property
    def is_case(self) -> bool:
        """Whether it can speak of this customer."""
        return self.kind in ("tool", "context")

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.statement.terms.union(*(clause.context for clause in self.statement.clauses[:1]))

    @cached_property
    def affirmed(self) -> frozenset[str]:
        """What it says is so. A key only names a topic, and `"cancelled": false` is no cancellation."""
        clauses = [
            clause for clause in self.statement.clauses if "negation" not in clause.cues and "lack" not in clause.cues
        ]
        return frozenset(
            token.term or (token.value.key if token.value else "")
            for clause in clauses
            for token in clause.tokens
            if "key" not in token.cues or self.outcome == "done"
        )

    @property
    def source(self) -> Source:
        return Source(kind=self.kind, text=f"{self.lead} {self.statement.text}".lstrip())


class Place(NamedTuple):
    passage: Passage
    clause: Clause


class _Index:
    """One source, read once: a chatbot's sources come back with every answer."""

    def __init__(self, kind: SourceKind, text: str) -> None:
        read = list(_passages(kind, text))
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


def _tells_of_failure(text: str) -> bool:
    """For a result in prose, or in JSON that was cut short."""
    return bool(_ERROR_TEXT.match(text[:80]) or _ERROR_FIELD.search(text))


def _passages(kind: SourceKind, text: str) -> Iterator[Passage]:
    if (found := records(text)) is not None:
        # Only a call can fail. In knowledge, an `error` field is a row of a table of error codes.
        yield from (Passage(kind, row, came if kind == "tool" else "read", is_record=True) for row, came in found)
        return
    outcome: Outcome = "failed" if kind == "tool" and _tells_of_failure(text) else "read"
    usual = language_of(text[:2000])
    heading: Statement | None = None
    for line in (span.of(text) for span in lines(text)):
        item = _ITEM.match(line)
        if heading and not item and heading.text.endswith((":", "：")):
            heading = None
        line = line[item.end() :] if item else line
        is_heading = not item and len(line) < 120 and _HEADING.fullmatch(line)
        if is_heading:
            heading = None
        previous: Statement | None = None
        for sentence in (span.of(line) for span in sentences(line)):
            language = language_of(sentence, usual)
            tokens = tokenize(sentence, language)
            refers_back = previous and tokens and tokens[0].cues & {"it", "this", "but"}
            leads = [lead for lead in (heading, previous if refers_back else None) if lead]
            context = frozenset[str]().union(*(lead.words for lead in leads))
            statement = Statement(sentence, language.code, clauses(pieces(tokens), language.code, context))
            yield Passage(kind, statement, outcome, lead=" ".join(lead.text for lead in leads), previous=previous)
            previous = statement
        if is_heading and not line.startswith("# "):  # a document's title limits nothing
            heading = previous
