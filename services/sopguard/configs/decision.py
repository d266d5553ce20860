"""An admin's decision on a chatbot's timers: what it may overrule, how long it stands, and what it makes us serve."""

import json
import logging
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Self

from sopguard.configs.errors import DecisionError
from sopguard_pipeline.enhance.assemble import timeout_passages
from sopguard_validators.checks.constraints import find_constraints, whole_copies
from sopguard_validators.contract.config import Draft, RawConfig
from sopguard_validators.contract.findings import Code, Finding, quote
from sopguard_validators.contract.result import Outcome, Result, Usage
from sopguard_validators.contract.shape import Shape
from sopguard_validators.serving import for_plain_host, host_duties
from sopguard_validators.text.alignment import align
from sopguard_validators.text.cutting import cut
from sopguard_validators.text.passages import Span, sentences, single_spaced, subtract
from sopguard_validators.timers.find import DOUBTFUL
from sopguard_validators.timers.read import read_timeouts
from sopguard_validators.validate import validate

log = logging.getLogger(__name__)

DECIDED = Code(
    "review.decided",
    "info",
    "The timers are those that an admin decided on. The decision stands until a timeout passage changes or appears.",
    "Nothing. `sopguard review withdraw` takes the decision back.",
)
OVERRULED = Code(
    "review.overruled",
    "info",
    "A check objected or could not decide, and an admin's decision settled it.",
    "Nothing.",
)
CODES = (DECIDED, OVERRULED)

LONGEST_DELAY_SECONDS = 10 * 365 * 86400
_SURROGATE = re.compile("[\ud800-\udfff]")


class Decision(Shape):
    """Who decided what, and on which text."""

    by: str
    at: datetime
    reason: str | None
    instruction: str
    """The SOP as it was then. Its timeout passages are read afresh, so a better reader does not end the decision."""
    draft: Draft
    overruled: tuple[Finding, ...] = ()
    engine: str

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), separators=(",", ":"))

    @classmethod
    def standing(cls, stored: str | None, instruction: str, outcome: Outcome | None) -> Self | None:
        """The stored decision, if it holds for this SOP."""
        decision = cls.from_json(stored)
        return decision if decision and decision.stands_for(instruction, outcome) else None

    @classmethod
    def from_json(cls, stored: str | None) -> Self | None:
        if stored is None:
            return None
        try:
            return cls.model_validate(json.loads(stored), extra="ignore")
        except ValueError:
            log.error("a stored review decision is damaged, and is ignored")
            return None

    def stands_for(self, instruction: str, drafted: Outcome | Result | None) -> bool:
        """`drafted` is what enhancing made of that SOP, if that is known yet."""
        if instruction == self.instruction:
            return True
        passages = timeout_passages(self.instruction)
        if timeout_passages(instruction) != passages:
            return False
        before, now = single_spaced(self.instruction), single_spaced(instruction)
        if any(sentence not in before for sentence in _possible_rules(instruction, drafted)):
            return False
        # An admin may have seen a rule that the reader does not, so what the admin pointed to must stand too.
        rules = [words for timer in self.draft.timers for words in (timer.rule, *timer.when) if words]
        if not passages:
            rules += (span.of(self.instruction) for span in align(self.instruction, self.draft.instructions).removed)
        return all(rule in now for rule in map(single_spaced, rules) if rule in before)

    def serve(self, raw: RawConfig, outcome: Outcome | None, *, extended: bool = False) -> Result:
        """The decided timers with `raw`'s own text. Only the constraints of an edited SOP come from `outcome`."""
        source = raw.instruction
        draft = (
            self.draft if source == self.instruction else self.carried_to(source, outcome.draft if outcome else None)
        )
        findings = validate(source, draft).findings
        if _text_faults(findings):  # the cut no longer passes, and the whole SOP always does
            draft = with_copies(draft.model_copy(update={"instructions": source}))
            findings = validate(source, draft).findings
        reason = f": {quote(self.reason, 500)}" if self.reason else ""
        decided = DECIDED.found(f"decided by {self.by} at {self.at:%Y-%m-%d %H:%M %Z}{reason}")
        engine, usage = (outcome.engine, outcome.usage) if outcome else (self.engine, Usage())
        served = draft
        if not extended and (duties := tuple(host_duties(draft.timers))):
            served = Draft(instructions=source, constraints=draft.constraints, timers=for_plain_host(draft.timers))
            findings += duties
        return Result(raw, served, "ok", engine, (decided, *overrule(findings)), usage, extended_timers=draft.timers)

    def carried_to(self, source: str, drafted: Draft | None) -> Draft:
        """The same timers and cuts in another SOP, with the constraints that were drafted for that one."""
        removed = align(self.instruction, self.draft.instructions).removed
        instructions = cut(source, _same_places(self.instruction, removed, source))
        constraints = drafted.constraints if drafted else find_constraints(instructions)
        return with_copies(Draft(instructions=instructions, constraints=constraints, timers=self.draft.timers))


def judge(
    source: str, draft: Draft, reason: str | None, doubts: Sequence[Finding]
) -> tuple[Draft, tuple[Finding, ...]]:
    """The draft with its timers' rules filled in, and what deciding on it overrules.

    `doubts` are the enhancer's objections, which the checks alone would not repeat.
    """
    if any(timer.delay_seconds > LONGEST_DELAY_SECONDS for timer in draft.timers):
        raise DecisionError("a timer's delay may be ten years at most")
    if any(_SURROGATE.search(timer.message or "") for timer in draft.timers):
        raise DecisionError("a timer's message holds half of a surrogate pair, so it could not be sent")
    checked = validate(source, draft)
    findings = objections(checked.findings)
    if faults := _text_faults(findings):
        raise DecisionError("the text checks refuse this, and they cannot be overruled:", faults)
    disputed = list(dict.fromkeys([*filter(_about_timers, findings), *doubts]))
    if disputed and not reason:
        raise DecisionError("give a reason to overrule:", disputed, needs_reason=True)
    timers = tuple(
        given
        if given.rule and given.rule in source
        else filled.model_copy(update={"message": given.message or filled.message})
        for given, filled in zip(draft.timers, checked.draft.timers, strict=True)
    )
    return draft.model_copy(update={"timers": timers}), tuple(dict.fromkeys([*findings, *doubts]))


def _possible_rules(source: str, drafted: Outcome | Result | None) -> Iterator[str]:
    """Sentences beyond the timeout passages that a draft's timer rests on, or that may be rules all the same."""
    reading = read_timeouts(source)
    timers = drafted.draft.timers if drafted and drafted.draft else ()
    cited = [single_spaced(words) for timer in timers for words in (timer.rule, *timer.when) if words]
    for rule in reading.unlikely:
        text = single_spaced(rule.span.of(source))
        if not rule.sentence.is_title and (rule.chance >= DOUBTFUL or any(text in words for words in cited)):
            yield text


def objections(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity != "info"]


def overrule(findings: Sequence[Finding]) -> list[Finding]:
    """The objections as they read once a decision has settled them. No decision settles a fault of the text."""
    faults = _text_faults(findings)
    return [
        found if found in faults else OVERRULED.found(f"{found.code}: {found.message}", found.line)
        for found in objections(findings)
    ]


def _text_faults(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error" and not _about_timers(finding)]


def _about_timers(finding: Finding) -> bool:
    return finding.code.startswith("timer.")


def with_copies(draft: Draft) -> Draft:
    copies = whole_copies(draft.instructions, draft.constraints)
    return draft.model_copy(update={"constraints": tuple(dict.fromkeys(filter(None, copies)))})


def _same_places(old: str, spans: Sequence[Span], new: str) -> Iterator[Span]:
    """Where the parts of `old` that `spans` cover stand in `new`. An edited sentence is not found, and stays."""
    twins: defaultdict[str, deque[Span]] = defaultdict(deque)
    for sentence in sentences(new):
        twins[single_spaced(sentence.of(new))].append(sentence)
    for sentence in sentences(old):
        if not (alike := twins[single_spaced(sentence.of(old))]):
            continue
        twin = alike.popleft()
        kept = subtract([sentence], spans)
        if not kept:
            yield twin
        elif twin.of(new) == sentence.of(old):
            shift = twin.start - sentence.start
            yield from (Span(start + shift, end + shift) for start, end in subtract([sentence], kept))
