"""The decision table: what the two readings mean for a draft's timers. The first row that applies decides."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.findings import quote
from sopguard_validators.languages.phrases import WORD
from sopguard_validators.languages.tables import languages
from sopguard_validators.text.fold import fold
from sopguard_validators.text.passages import subtract
from sopguard_validators.timers import codes
from sopguard_validators.timers.compare import differences, firings_of
from sopguard_validators.timers.cues import VERBS
from sopguard_validators.timers.find import SURE, RuleText
from sopguard_validators.timers.read import Reading
from sopguard_validators.timers.remarks import Remark, listed
from sopguard_validators.timers.steps import Firings, Interpretation

_ABOUT_TIME = ("silence", "last_message", "ignored", "cap", "start", "running", "remind")


@dataclass(frozen=True, slots=True)
class Evidence:
    reading: Reading
    timers: Sequence[Timer]
    is_own: bool
    """Whether the `rules` engine drafted the timers, so that they are no opinion of their own."""
    unread: Sequence[RuleText]
    """Text that the readers did not read, though it may be what the draft rests on."""
    has_extras: bool
    """Whether the rules have a condition or an order that no timer carries."""

    @property
    def firings(self) -> Firings:
        return firings_of(self.timers)

    @property
    def leaves_steps_out(self) -> bool:
        """Whether the draft has only some of the steps that a reader sees."""
        return any(self.firings < (each.firings or frozenset()) for each in (self.reading.network, self.reading.tables))


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    applies: Callable[[Evidence], object]
    says: Callable[[Evidence], Iterable[Remark]] = lambda _: ()


def _has_no_exact_wait(e: Evidence) -> bool:
    reading = e.reading
    if reading.tables.gaps and reading.network.gaps:
        return any(rule.chance >= SURE for rule in reading.rules)
    return bool(reading.rules) and e.is_own and not any(reader.steps for reader in (reading.tables, reading.network))


def is_in_another_language(reading: Reading) -> bool:
    """The tables know hardly a word of the rules."""
    text = reading.layout.text
    unquoted = subtract([rule.span for rule in reading.rules], reading.quotations)
    words = [word for span in unquoted for word in WORD.findall(fold(span.of(text))) if word.isalpha()]
    common = max(sum(word in language.common for word in words) for language in languages())
    known = [cue for cue in reading.cues if not cue.wait and not cue.is_("comma", "stop", "quotation")]
    if any(cue.is_("silence") for cue in known):
        return False
    return any(wait.is_foreign for wait in reading.waits) or (len(words) > 3 and common + len(known) < len(words) / 3)


def _is_no_rule(e: Evidence) -> bool:
    """The network has no step, and the tables see no silence and no cap, or only a ban on acting."""
    reading = e.reading
    speaks_of_time = any(cue.is_(*_ABOUT_TIME) for cue in reading.cues)
    orders = (
        reading.tables.steps
        or any(cue.is_(*VERBS) for cue in reading.cues)
        or not any(cue.is_("forbidden") for cue in reading.cues)
    )
    return not e.timers and not reading.network.steps and not (speaks_of_time and orders)


def _possible_rule(e: Evidence) -> Iterator[Remark]:
    for place in e.reading.passages:
        yield Remark(
            codes.POSSIBLE_RULE, f"{quote(place.of(e.reading.source))} is taken for business, and has no timer", place
        )


def _is_confirmed(e: Evidence) -> bool:
    """One reader agrees, and the other neither sees a gap nor reads a step of the draft outright in another way."""
    readers = (e.reading.tables, e.reading.network)
    if any(reader.gaps for reader in readers):
        return False
    return any(_agrees(one, e) and not _objects(other, one, e) for one, other in (readers, readers[::-1]))


def _is_contradicted(e: Evidence) -> bool:
    """Conditions and tasks blur what the action is, so only a sure reading counts against a draft that has them."""
    is_sure = all(step.is_explicit for step in e.reading.network.steps)
    return e.reading.readers_agree and not e.unread and (is_sure or not any(timer.is_extended for timer in e.timers))


def _agrees(reader: Interpretation, e: Evidence) -> bool:
    return reader.firings == e.firings


def _objects(reader: Interpretation, agreeing: Interpretation, e: Evidence) -> bool:
    own = {step.wait: step for step in agreeing.steps}
    return not _agrees(reader, e) and any(
        step.is_explicit
        and (
            step.wait not in own
            or (step.anchor, step.mode, step.action, step.times)
            != (own[step.wait].anchor, own[step.wait].mode, own[step.wait].action, own[step.wait].times)
        )
        and not (
            step.wait in own
            and own[step.wait].is_explicit
            and reader is e.reading.tables
            and step.anchor == own[step.wait].anchor
        )
        for step in reader.steps
    )


def _questions(e: Evidence) -> Iterator[Remark]:
    reading = e.reading
    gaps = reading.tables.gaps or reading.network.gaps
    asked = {reading.sentence_at(gap.span): gap.question for gap in reversed(gaps)}
    for place, question in sorted((asked or {reading.rules[0].span: "how long is the wait?"}).items()):
        yield Remark(codes.AMBIGUOUS, f"{quote(place.of(reading.source))}: {question}", place)


def _both_readings(e: Evidence) -> Iterator[Remark]:
    reading = e.reading
    place = next(iter(reading.passages), None) or e.unread[0].span
    said = (
        f"the word tables read {listed(reading.tables.schedule)}; the network reads {listed(reading.network.schedule)}"
    )
    if e.is_own:
        yield Remark(codes.READERS_DIFFER, f"in {quote(place.of(reading.source))}, {said}", place)
    else:
        message = f"does {quote(place.of(reading.source))} mean {listed(e.timers)}? {said.capitalize()}"
        yield Remark(codes.UNDECIDED, message, place)


def _language(e: Evidence) -> Iterator[Remark]:
    place = e.reading.passages[0]
    words, read = quote(place.of(e.reading.source)), listed(e.reading.network.schedule)
    message = f"{words} may be a timeout rule in a language with no word table. The network alone reads {read}"
    yield Remark(codes.UNKNOWN_LANGUAGE, message, place)


TABLE = (
    Row("no timeout rule, and no timer", lambda e: not e.reading.rules and not e.timers),
    Row("a rule in a language with no table", lambda e: is_in_another_language(e.reading), _language),
    Row("neither reader sees a rule in what was found", _is_no_rule, _possible_rule),
    Row("a timeout rule has no exact wait", _has_no_exact_wait, _questions),
    Row(
        "both readers agree with the draft", lambda e: e.reading.readers_agree and e.reading.tables.firings == e.firings
    ),
    Row("a rule with a condition or an order is left to the text", lambda e: e.has_extras and e.leaves_steps_out),
    Row("with no model, the readers differ", lambda e: e.is_own, _both_readings),
    Row(
        "both readers agree on another schedule",
        _is_contradicted,
        lambda e: differences(e.reading, e.timers, e.reading.network.schedule or ()),
    ),
    Row("one reader agrees with the draft", _is_confirmed),
    Row("nothing confirms the draft", lambda e: True, _both_readings),
)


def decide(evidence: Evidence) -> Row:
    return next(row for row in TABLE if row.applies(evidence))
