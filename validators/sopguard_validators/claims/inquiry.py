"""What a check looks at: one sentence, within the whole case."""

from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from sopguard_validators.claims.case import Case
from sopguard_validators.claims.concepts import CHANGES, EARLIER, LIGHT
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.records import Field, Identity, Record
from sopguard_validators.claims.reply import Line
from sopguard_validators.claims.sentences import DENIAL, INEXACT, UNREAL, Clause, cues_in, terms_in, union
from sopguard_validators.claims.tokens import Token
from sopguard_validators.claims.values import Value, is_count

_LONGEST_LABEL = 5
_LONGEST_LIST = 4
_MOST_WORDS = 30


class Mention(NamedTuple):
    """A value in a reply, with the words that say what it is."""

    value: Value
    text: str
    clause: Clause
    label: frozenset[str]
    start: int
    is_exact: bool
    """It is neither denied, nor a limit, nor rounded."""

    @property
    def is_count(self) -> bool:
        """8 may be one, and 8.00 is not."""
        return is_count(self.value) and self.text[-3:-2] not in (".", ",") and self.text[-2:-1] != "."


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

    def supposes(self, clause: Clause) -> bool:
        """Whether a clause may speak of what would be, which no record has yet, or of another thing than it names."""
        sentence = self.sentence
        is_listed = self.case.asks_to_confirm and ("colon" in sentence.cues or bool(self.line.lead_ins))
        changes = EARLIER if self.evidence.last_write else CHANGES  # after a change, the record has the new state
        terms = clause.terms if "past" in clause.cues and not self.line.lead_ins else self._affirmed
        is_other = self.cues & (UNREAL - {"modal"} | {"other"}) or terms & changes
        is_to_come = clause.tokens[-1].start >= self._modal_start
        return bool(is_other) or is_to_come or sentence.is_question or (is_listed and not self.is_report)

    @cached_property
    def _affirmed(self) -> frozenset[str]:
        clauses = (clause for line in (self.line, *self.line.lead_ins) for clause in line.sentence.clauses)
        return union(clause.terms for clause in clauses if "negation" not in clause.cues) - self.name_terms

    @cached_property
    def _modal_start(self) -> int:
        """A "can" or a "will" governs its own clause and what follows, its list included."""
        if any("modal" in lead_in.sentence.cues for lead_in in self.line.lead_ins):
            return 0
        return next((token.start for token in self.sentence.tokens if "modal" in token.cues), len(self.sentence.text))

    @cached_property
    def is_report(self) -> bool:
        """Whether it tells what the latest call did."""
        evidence = self.evidence
        if not evidence.last_write or self.line not in self.case.after_deed:
            return False
        kinds = {subject.key for subject in evidence.changed}
        if any(name.key in kinds and Identity(name.key, name.raw) not in evidence.changed for name in self.names):
            return False  # it speaks of another order
        is_named = any(name.record in evidence.touched for name in self.names)
        is_deed = any(line.sentence.tells_deed for line in (self.line, *self.line.lead_ins))
        if self.case.asks_to_confirm:  # what follows the deed may be the next thing to do
            is_new = any(line.sentence.terms & CHANGES for line in self.line.lead_ins)
            return is_deed or (is_named and not is_new)
        return is_deed or is_named or not self.names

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
        return own + [field for field in self.case.names_around[self.line] if field.key not in keys]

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

    @cached_property
    def words_on_record(self) -> list[tuple[Clause, list[Field]]]:
        """Each colour, class, city or product that it gives and the user did not, with the fields that hold it."""
        found = []
        for clause in self.sentence.facts if len(self.sentence.clauses) <= _LONGEST_LIST else ():
            for term in (
                ()
                if clause.cues & (INEXACT | {"opposite"})
                else sorted(clause.terms - self.case.said_terms)[:_MOST_WORDS]
            ):
                having = self.evidence.fields_with([term])
                holders = [field for field in having if term not in field.named]
                is_key = any(term in field.named and (clause.has_figure or not field.value) for field in having)
                holders.sort(key=lambda field: not field.words.terms <= clause.terms)
                if holders and holders[0].words.terms <= clause.terms and not (is_key or any(f.value for f in holders)):
                    found.append((clause, holders))
        return found

    def _mentions(self, clause: Clause) -> Iterator[Mention]:
        """The label is the words since the last figure. It reaches past an id: "the total of order A100 is $47"."""
        label: list[Token] = []
        for index, token in enumerate(clause.tokens):
            if token.value and not token.value.soft and token.start < self._example_start:
                after = takewhile(_goes_on_label, clause.tokens[index + 1 : index + _LONGEST_LABEL])
                words = label[-_LONGEST_LABEL:] or list(after)
                if token.value.kind == "id":  # an id is labelled by the words right before it
                    words = list(takewhile(_labels_id, reversed(clause.tokens[max(index - 4, 0) : index])))
                text = self.sentence.text[token.start : token.end]
                is_followed = any(each.value for each in clause.tokens[index + 2 : index + 4])
                beside = cues_in(clause.tokens[max(index - _LONGEST_LABEL, 0) : index + (1 if is_followed else 3)])
                is_exact = not (clause.cues & DENIAL or beside & INEXACT)
                yield Mention(token.value, text, clause, terms_in(words), token.start, is_exact)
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


def _labels_id(token: Token) -> bool:
    """ "Payment A1" is the payment's id, and "the payment for A1" is not."""
    return not token.value and not token.cues & {"of", "topic"}
