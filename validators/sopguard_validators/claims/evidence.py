"""The sources of one answer, indexed by value, by term and by the ids and names of their records."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from sopguard_validators.claims import calls
from sopguard_validators.claims.concepts import DONE_BY
from sopguard_validators.claims.passages import Passage, read_passages
from sopguard_validators.claims.records import Field, Identity, Record, read_records, spaced, words_of
from sopguard_validators.claims.sentences import CAUSAL, cues_in, union
from sopguard_validators.claims.shapes import Source
from sopguard_validators.claims.tokens import tokenize
from sopguard_validators.claims.values import Value, as_bare_numbers, same
from sopguard_validators.languages.phrases import HAN, Phrases
from sopguard_validators.languages.tables import Language
from sopguard_validators.text.fold import fold

Holder = TypeVar("Holder")

MOST = 100
"""How many entries one look-up returns. It keeps the cost of an answer linear in its size and its sources'."""

_NAME_PART = re.compile(rf"[{HAN}]|[^\W\d_{HAN}]+|\d+")
_NUMBER = re.compile(r"[0-9]{1,9}")
_FEW = 5
_LONGEST_NAME = 80
_SHORTEST_PROSE = 60


class ValueIndex(Generic[Holder]):
    """Finds what holds a value, however that spells it."""

    def __init__(self, entries: Iterable[tuple[Value, Holder]]) -> None:
        self.holders: dict[Value, list[Holder]] = defaultdict(list)
        for value, holder in entries:
            self.holders[value].append(holder)
        self._by_key: dict[object, list[Value]] = defaultdict(list)
        for value in self.holders:
            for key in value.keys:
                self._by_key[key].append(value)

    def holding(self, claimed: Value) -> list[Holder]:
        alike = (known for key in claimed.keys for known in self._by_key.get(key, ())[:MOST])
        found = [known for known in dict.fromkeys((claimed, *alike)) if same(claimed, known)]
        return [
            holder for known in (*found, *as_bare_numbers(claimed)) for holder in self.holders.get(known, ())[:MOST]
        ]


class Call(NamedTuple):
    record: Record
    terms: frozenset[str]
    """Of the tool's name. Empty where the result does not give it."""
    reads: bool
    """It only looks something up."""
    is_pending: bool


class Evidence:
    def __init__(self, sources: Sequence[Source], spoken: tuple[Language, ...]) -> None:
        """`spoken` are the languages in which keys and short values are read."""
        self.spoken = spoken
        self.passages: list[Passage] = []
        self.errors: list[Passage] = []
        """What failed calls said and were asked. It may be reported, and it establishes nothing."""
        self.records: list[Record] = []
        for source in sources:
            if (data := calls.parse(source.text)) is not None:
                self.records += read_records(data, source.kind, spoken)
            elif source.kind == "tool" and calls.outcome_of(source.text) == "failed":
                self.errors += read_passages("tool", source.text)
            else:
                self.passages += read_passages(source.kind, source.text)
        self.fields = [field for record in self.records if not record.failed for field in record.fields]
        for field in (field for record in self.records for field in record.fields):
            if field.record.failed and (isinstance(field.raw, str) or field.is_argument):
                self.errors.append(Passage("tool", str(field.raw), spoken[0]))
            elif isinstance(field.raw, str) and _is_prose(field.raw) and not field.is_argument:
                self.passages += read_passages(field.record.kind, field.raw)
        self.facts = [field for field in self.fields if field.record.is_case and not field.is_argument]
        """The fields that can speak of this customer."""

    @cached_property
    def case_prose_terms(self) -> frozenset[str]:
        return union(passage.terms for passage in self.passages if passage.is_case)

    @cached_property
    def case_terms(self) -> frozenset[str]:
        """Every word of the tool results and the host's context."""
        fields = (field.named | field.words.terms | field.record.named for field in self.facts)
        return union([self.case_prose_terms, *(error.terms for error in self.errors), *fields])

    @cached_property
    def all_terms(self) -> frozenset[str]:
        return self.case_terms.union(self._passages_by_term, self._fields_by_term)

    @cached_property
    def gives_reason(self) -> bool:
        """Whether the facts of the case say why anything happened."""
        for field in self.facts:
            is_reason = field.named & {"reason", "remark", "fail"} or field.words.cues & CAUSAL
            if is_reason and field.words.terms - {"unknown"}:
                return True
        prose = (passage.sentence for passage in self.passages if passage.is_case)
        return any(sentence.cues & CAUSAL or "reason" in sentence.terms for sentence in prose)

    @cached_property
    def calls(self) -> list[Call]:
        """The latest calls. A result that names no tool may be of any."""
        found = []
        for record in self.records:
            outer = record.parent
            if record.kind == "tool" and (not outer or (record.call, record.failed) != (outer.call, outer.failed)):
                name = record.call or (record.name if record.failed else "")
                states = union(field.words.terms for field in record.fields if "status" in field.named)
                # With an id beside it, "pending" is the state of that order, and not of the call.
                is_pending = "pending" in states and not any(field.is_identifying for field in record.fields)
                found.append(Call(record, words_of(name, self.spoken).terms, self._only_reads(name), is_pending))
        return found[-MOST:]

    @cached_property
    def in_fields(self) -> ValueIndex[Field]:
        return ValueIndex((value, field) for field in self.fields for value in field.words.values)

    @cached_property
    def in_prose(self) -> ValueIndex[Passage]:
        """It is the dearest index, so `passages_with` tries to do without."""
        return ValueIndex((value, passage) for passage in (*self.passages, *self.errors) for value in passage.values)

    def passages_with(self, value: Value) -> Iterator[Passage]:
        """Those that give a value, first those that spell it with the same digits."""
        alike = (passage for key in value.keys for passage in self._passages_by_number.get(key, ())[:_FEW])
        yield from (passage for passage in alike if any(same(value, known) for known in passage.values[:MOST]))
        yield from self.in_prose.holding(value)

    def knows(self, value: Value) -> bool:
        return bool(self.in_fields.holding(value)) or any(self.passages_with(value))

    def nearest(self, terms: frozenset[str], limit: int = 3) -> list[Passage]:
        """The passages that share most terms, where a rare term counts for more."""
        scores: Counter[Passage] = Counter()
        for term in sorted(terms):
            having = self._passages_by_term.get(term, ())
            for passage in having[:MOST]:
                scores[passage] += 10 + 20 // (1 + len(having))
        return sorted(scores, key=lambda passage: (-scores[passage], len(passage.terms)))[:limit]

    def fields_with(self, terms: Iterable[str]) -> list[Field]:
        """The fields that have one of the terms in their key or their value, the latest first."""
        having = (self._fields_by_term.get(term, [])[-MOST:] for term in sorted(terms))
        return list({id(field): field for fields in having for field in reversed(fields)}.values())

    def named_in(self, text: str) -> list[Field]:
        """The fields whose id or name a text gives."""
        if not self.fields:
            return []
        parts = _NAME_PART.findall(fold(text))
        found = filter(None, (self._names.match(parts, start) for start in range(len(parts))))
        return [field for _, fields in found for field in fields[-MOST:]][:MOST]

    @cached_property
    def writes(self) -> list[Call]:
        """The named calls that changed something."""
        return [call for call in self.calls if call.terms and not call.reads and not call.record.failed]

    @property
    def last_write(self) -> Call | None:
        """The latest call, if it changed something."""
        return self.writes[-1] if self.writes and self.writes[-1] is self.calls[-1] else None

    @cached_property
    def returned(self) -> set[Record]:
        """The records that the writes gave back."""
        results = {call.record for call in self.writes}
        return {record for record in self.records if not results.isdisjoint(record.lineage)}

    @cached_property
    def changed(self) -> set[Identity]:
        return {record.subject for record in self.returned if record.subject}

    @cached_property
    def touched(self) -> set[Record]:
        """What was returned, and what it refers to by id, apart from older copies and others of its own kind."""
        given = {field.raw for record in self.returned for field in record.fields}
        kinds = {subject.key for subject in self.changed}
        referred = (record for record in self.records if record.identity and record.identity.raw in given)
        return self.returned | {record for record in referred if record.subject and record.subject.key not in kinds}

    @cached_property
    def touched_fields(self) -> list[Field]:
        return [field for field in self.facts if field.record in self.touched][-2 * MOST :]

    def _only_reads(self, tool: str) -> bool:
        """`get_order` and `user_details` do. `update_user_details` does not."""
        readings = [tokens for language in self.spoken if (tokens := tokenize(spaced(tool), language))]
        if any(cues_in(tokens) & {"or", "and"} for tokens in readings):
            return False  # find_or_create_user
        return any("reads" in tokens[0].cues for tokens in readings) or (
            any("reads" in cues_in(tokens) for tokens in readings) and all(t[0].term not in DONE_BY for t in readings)
        )

    @cached_property
    def _passages_by_term(self) -> dict[str, list[Passage]]:
        postings = defaultdict(list)
        for passage in self.passages:
            for term in passage.terms:
                postings[term].append(passage)
        return postings

    @cached_property
    def _passages_by_number(self) -> dict[object, list[Passage]]:
        postings: dict[object, list[Passage]] = defaultdict(list)
        for passage in self.passages:
            for digits in _NUMBER.findall(passage.text):
                postings[int(digits)].append(passage)
        return postings

    @cached_property
    def _fields_by_term(self) -> dict[str, list[Field]]:
        postings = defaultdict(list)
        for field in self.fields:
            for term in field.named | field.words.terms:
                postings[term].append(field)
        return postings

    @cached_property
    def _names(self) -> Phrases[list[Field]]:
        names = defaultdict(list)
        for field in self.fields:
            text = str(field.raw)
            if 3 <= len(text) <= _LONGEST_NAME and field.is_identifying:
                names[tuple(_NAME_PART.findall(fold(text)))].append(field)
        return Phrases(names.items())


def _is_prose(text: str) -> bool:
    return len(text) >= _SHORTEST_PROSE or text.endswith((".", "。"))
