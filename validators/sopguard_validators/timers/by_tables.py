"""The first reader: named rules over the word tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sopguard_validators.contract.config import Mode
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.clauses import Clause
from sopguard_validators.timers.cues import VERBS
from sopguard_validators.timers.rules import first_that_applies
from sopguard_validators.timers.step_rules import ACTIONS, ANCHORS, GAPS, MODES, Context
from sopguard_validators.timers.steps import Gap, Interpretation, TimerStep, schedule_of

_COUNTS = ("count", "twice", "thrice")
_ANOTHER_STEP = ("silence", "vague", "more", "later")
_COMPLETIONS = (_COUNTS, ("repeat",), ("quotation",), ("close", "handoff"), ("bye",), ("staff",))


def read_by_tables(clauses: Sequence[Clause]) -> Interpretation:
    clauses = _joined(clauses)
    whole = sum(clauses, Clause())
    remarks = sum((clause for clause in clauses if not clause.wait), Clause())
    steps: list[TimerStep] = []
    gaps: list[Gap] = []
    above: list[Clause] = []
    for clause in clauses:
        only_forbids = clause.has("forbidden") and not clause.has(*VERBS)
        if not (place := clause.wait) or not (wait := place.cue.wait) or only_forbids:
            above.append(clause)
            continue
        context = Context(clause, place, wait, sum(above, Clause()), remarks, whole, steps[-1] if steps else None)
        step, question = _step(context, steps)
        steps.append(step)
        gaps += [Gap(wait.span, question)] if question else []
        above = []
    return Interpretation.of(steps, [*gaps, *_steps_without_a_wait(above, has_steps=bool(steps))])


def _step(context: Context, earlier: Sequence[TimerStep]) -> tuple[TimerStep, str | None]:
    """The step, and any question that it leaves open."""
    by_mode = first_that_applies(MODES, context)
    mode: Mode = (by_mode and by_mode.gives) or (earlier[-1].mode if earlier else "idle")
    previous = next((step for step in reversed(earlier) if step.mode == mode), None)
    elapsed = max((due.delay_seconds for due in schedule_of(earlier) or () if due.step is previous), default=0)
    context = replace(context, previous=previous, elapsed=elapsed)
    by_anchor, by_action = first_that_applies(ANCHORS, context), first_that_applies(ACTIONS, context)
    action = by_action.gives if by_action else "message"
    clause, used = context.clause, [rule for rule in (by_mode, by_anchor, by_action) if rule]
    step = TimerStep(
        context.wait,
        anchor=by_anchor.gives if by_anchor else "baseline",
        mode=mode,
        action=action,
        times=_times(clause) if action == "message" else 1,
        message=_message(clause, previous) if action != "task" else None,
        why=(*dict.fromkeys(cue.why for cue in clause.cues if cue.why), *(rule.name for rule in used)),
        parts=tuple(cue.span for cue in clause.cues),
        is_explicit=len(used) == 3 and not any(rule.is_a_guess for rule in used),
    )
    gap = first_that_applies(GAPS, context)
    return step, gap.gives if gap else None


def _message(clause: Clause, previous: TimerStep | None) -> Span | None:
    quoted = (at.cue.span for at in clause.places("quotation") if not at.follows("label", within=2))
    is_sent_again = clause.has("repeat") or any(at.follows("say", within=3) for at in clause.places("still", "again"))
    return next(quoted, previous.message if previous and is_sent_again and not clause.has("close", "handoff") else None)


def _times(clause: Clause) -> int:
    counts = [at.cue.wait.number for at in clause.places("count") if at.cue.wait]
    counts += [2] * clause.has("twice") + [3] * clause.has("thrice")
    return min(counts[0], 50) if counts and clause.has("every", "repeat", "times", "twice", "thrice") else 1


def _steps_without_a_wait(rest: Sequence[Clause], *, has_steps: bool) -> Iterator[Gap]:
    """Among the clauses after the last wait."""
    for clause in rest:
        goes_on = clause.has(*_ANOTHER_STEP) and clause.has("close", "handoff", "quotation") and not clause.has("dont")
        if goes_on or (not has_steps and clause.acts):
            yield Gap(Span(clause.cues[0].span.start, clause.cues[-1].span.end), "how long is the wait?")


def _joined(clauses: Sequence[Clause]) -> list[Clause]:
    """A wait and its action may stand in clauses of their own, in either order."""
    ordered = {clause.seconds for clause in clauses if clause.acts and not clause.has("restart")}
    joined: list[Clause] = []
    last = None
    for clause, following in zip(clauses, [*clauses[1:], Clause()], strict=False):
        if clause.wait and clause.seconds in ordered and _only_remarks(clause):
            joined.append(Clause(tuple(cue for cue in clause.cues if not cue.wait)))
        elif clause.wait:
            if last is not None and clause.has("close", "handoff") and not joined[last].has(*_COUNTS):
                # "Do this twice, then close after 5 minutes": no ending is repeated.
                joined[last] += Clause(tuple(cue for cue in clause.cues if cue.is_(*_COUNTS, "times")))
            if not clause.acts and joined and _leads_in(joined[-1], following):
                clause = joined.pop() + clause
            last = len(joined)
            joined.append(clause)
        elif last is not None and _completes(joined[last], joined[last + 1 :], clause):
            joined[last] += clause
        else:
            joined.append(clause)
    return joined


def _only_remarks(clause: Clause) -> bool:
    """As "Sessions last 15 minutes" does, where another clause says what happens then."""
    return clause.has("restart") or not (clause.acts or clause.has("wait", "more", "later", "silence", "every"))


def _leads_in(before: Clause, following: Clause) -> bool:
    """Whether a wait with no action takes the one before it, as under "End the call when:"."""
    return not before.wait and before.acts and (before.opens_list or not following.acts or following.wait is not None)


def _completes(step: Clause, between: Sequence[Clause], clause: Clause) -> bool:
    """Whether a clause with no wait says more about the step before it."""
    if not step.acts and clause.acts:
        return True
    adds = any(clause.has(*kinds) and not step.has(*kinds) for kinds in _COMPLETIONS)
    if not (adds or (clause.has("regardless") and not step.has("silence"))):
        return False
    if clause.has(*_COUNTS) and not clause.has("close", "handoff", "silence", "if"):
        return not between
    stands_apart = clause.has(*_ANOTHER_STEP, "dont", "restart") or (clause.has("if") and clause.has("reply"))
    return not (stands_apart or clause.opens_list or any(c.has("silence", "if") for c in between))
