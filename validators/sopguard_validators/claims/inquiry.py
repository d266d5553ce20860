"""What a check looks at: one sentence, within the whole case."""

from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from sopguard_validators.claims.case import Case
from sopguard_validators.claims.concepts import CHANGES, EARLIER, LIGHT
from sopguard_validators.claims.evidence import MOST
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.records import Field, Record
from sopguard_validators.claims.reply import Line
from sopguard_validators.claims.sentences import UNREAL, Clause, terms_in, union
from sopguard_validators.claims.tokens import Token
from sopguard_validators.claims.values import Value

_LONGEST_LABEL = 5


class Mention(NamedTuple):
    """A value in a reply, with the words that say what it is."""

    value: Value
    text: str
    clause: Clause
    label: frozenset[str]
    start: int


class Inquiry:
    def __init__(self, case: Case, line: Line) -> None:
        self.case = case
        self.line = line
        self.sentence = line.sentence
        self.evidence = case.evidence
        above = [lead_in.sentence for lead_in in line.lead_ins]
        self.cues = union(sentence.cues for sentence in (self.sentence, *above))
        """With those of its lead-ins, as are `terms`."""
        self.terms = union(sentence.terms for sentence in (self.sentence, *above))

    @property
    def is_proposal(self) -> bool:
        """Whether it may speak of what would be, which no record has yet, or of another thing than it names."""
        is_listed = self.case.asks_to_confirm and ("colon" in self.sentence.cues or bool(self.line.lead_ins))
        changes = EARLIER if self.evidence.last_write else CHANGES  # after a change, the record has the new state
        return is_listed or bool(self.cues & (UNREAL | {"other"}) or self.terms & changes or self.sentence.is_question)

    @cached_property
    def nearest(self) -> list[Passage]:
        return self.evidence.nearest(self.sentence.terms)

    def unproven(self, terms: frozenset[str]) -> frozenset[str]:
        """The terms that neither the facts of the case nor the user brought in."""
        return terms - self.evidence.case_terms - self.case.said_terms - LIGHT

    def policy_with(self, terms: frozenset[str]) -> Passage | None:
        """The sentence of policy that has most of some terms."""
        return next((passage for passage in self.evidence.nearest(terms) if not passage.is_case), None)

    @cached_property
    def names(self) -> list[Field]:
        """The ids and names that say which records it is about: its own, its lead-ins', then its paragraph's."""
        own = [field for line in (self.line, *self.line.lead_ins) for field in self.case.names[line]]
        keys = {field.key for field in self.case.names[self.line]}
        return own + [field for field in self.case.names_by_block[self.line.block][:MOST] if field.key not in keys]

    @cached_property
    def name_terms(self) -> frozenset[str]:
        return union(name.words.terms for name in self.names)

    @cached_property
    def _subjects(self) -> tuple[set[Record], set[Record]]:
        named = {field.record for field in self.names}
        return named, {outer for record in named for outer in record.lineage}

    def is_about(self, record: Record) -> bool:
        """Whether a record is one that it names, or lies in or around one. With no name, it may be about any."""
        named, around = self._subjects
        return not named or record in around or not named.isdisjoint(record.lineage)

    @cached_property
    def mentions(self) -> list[Mention]:
        """Its values, apart from those that prose brings in by itself and those given as an example."""
        return [mention for clause in self.sentence.clauses for mention in self._mentions(clause)]

    def _mentions(self, clause: Clause) -> Iterator[Mention]:
        """The label is the words since the last figure. It reaches past an id: "the total of order A100 is $47"."""
        label: list[Token] = []
        for index, token in enumerate(clause.tokens):
            if token.value and not token.value.soft and token.start < self._example_start:
                after = takewhile(_goes_on_label, clause.tokens[index + 1 : index + _LONGEST_LABEL])
                words = label[-_LONGEST_LABEL:] or list(after)
                if token.value.kind == "id":  # an id is labelled by the words right before it
                    words = list(
                        takewhile(lambda each: not each.value, reversed(clause.tokens[max(index - 4, 0) : index]))
                    )
                text = self.sentence.text[token.start : token.end]
                yield Mention(token.value, text, clause, terms_in(words), token.start)
            if token.term:
                label.append(token)
            elif "and" in token.cues or (token.value and token.value.kind not in ("date", "id")):
                label = []

    @cached_property
    def _example_start(self) -> int:
        starts = (token.start for token in self.sentence.tokens if "example" in token.cues)
        return next(starts, len(self.sentence.text))


def _goes_on_label(token: Token) -> bool:
    """Of the words after a figure: "$20 already paid", but not "$20 for the adults"."""
    return not token.value and not token.cues & {"and", "filler"}
