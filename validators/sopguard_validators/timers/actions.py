"""Tell the actions that a sentence orders from those it forbids, merely announces, or applies to something else."""

from sopguard_validators.timers.cues import (
    ACTIONS,
    BREAKS,
    ENDINGS,
    MESSAGES,
    WAITS,
    Cue,
    clauses,
    first_of,
    following,
    kinds,
    kinds_of,
    preceding,
)

_VERBS = ACTIONS | kinds("route")
_OPENS_CONTENT = kinds("if", "soon")
_ONLY_CONTENT = ENDINGS | kinds(
    "route", "staff", "thing", "qualifier", "unless", "if", "unresolved", "later", "thing_silence"
)
_TRIGGERS = kinds("silence", "start", "last_message")


def settle(cues: list[Cue]) -> None:
    wait_is_open = False
    _carry_refusal(cues)
    for clause in clauses(cues):
        _refuse(clause)
        _route(clause)
        wait_is_open = _mute_content(clause, wait_is_open)
        _close_what(clause)
    _drop_loose_vagueness(cues)


def _carry_refusal(cues: list[Cue]) -> None:
    """A "don't" that has no verb before a joining word (不要…就关闭) governs the verb after it."""
    for index, cue in enumerate(cues):
        if "dont" not in cue.kinds:
            continue
        scope = following(cues, index, 16)
        stop = first_of(scope, _VERBS | kinds("stop", "and", "then", "wait", "comma", "so"))
        if stop and "so" in stop.kinds and (verb := first_of(scope, _VERBS)):
            verb.become("refused")


def _refuse(clause: list[Cue]) -> None:
    for index, cue in enumerate(clause):
        scope = following(clause, index, 16 if "dont" in cue.kinds else 8) if cue.kinds & kinds("not", "dont") else []
        if "not_after" in cue.kinds and not first_of(scope, _VERBS):
            scope = [] if first_of(preceding(clause, index, 6), kinds("if")) else preceding(clause, index, 6)
        if "lack" in cue.kinds:
            scope = following(clause, index, 1)
        limit = first_of(scope, kinds("wait", "cap", "if"))
        verb = first_of(scope, _VERBS)
        if verb and not (limit and cue.start < limit.start < verb.start):
            for refused in scope:
                if refused.kinds & _VERBS:
                    refused.become(*(["refused", "kept_open"] if "close" in refused.kinds else ["refused"]))


def _route(clause: list[Cue]) -> None:
    """ "Pass", "send" and "connect" are a handoff when a person is at the other end."""
    for index, cue in enumerate(clause):
        if "route" not in cue.kinds:
            continue
        target = first_of(following(clause, index, 7), kinds("staff", "reply", "remind", "bye", "quote", "thing", "if"))
        if (target and "staff" in target.kinds) or first_of(preceding(clause, index, 0), kinds("staff")):
            cue.become("handoff")


def _mute_content(clause: list[Cue], wait_is_open: bool) -> bool:
    """What follows "tell them" is the message: its "close" closes nothing, and its "10 minutes" is no wait.

    Returns whether a wait has been named that no action has yet answered.
    """
    in_message = reported = False
    for index, cue in enumerate(clause):
        if cue.kinds & kinds("afterward", "wait") and not reported:
            in_message = False
        if not in_message:
            wait_is_open = wait_is_open or bool(cue.kinds & WAITS)
            in_message = bool(cue.kinds & kinds("say", "remind")) and not _is_a_label(clause, index)
        elif cue.kinds & WAITS:
            repeats = first_of([*preceding(clause, index, 1), *following(clause, index, 1)], kinds("every", "wait"))
            if (wait_is_open or (reported and not _is_triggered(clause, index))) and not repeats:
                cue.become("announced")
            else:
                in_message = False  # in "after the notice, 5 minutes close it" the verb comes last
        elif cue.kinds & _ONLY_CONTENT and not ("if" in cue.kinds and first_of(following(clause, index, 6), _TRIGGERS)):
            reported = reported or bool(cue.kinds & (ENDINGS | kinds("staff", "thing_silence")))
            cue.become(*(["announced"] if cue.kinds & ENDINGS else []))
    return wait_is_open and not kinds_of(clause) & ACTIONS


def _is_a_label(clause: list[Cue], index: int) -> bool:
    """A noun such as "message" that a verb of ending follows at once introduces no content."""
    after = first_of(following(clause, index, 0), ENDINGS)
    return after is not None and "reply" in clause[index].kinds


def _is_triggered(clause: list[Cue], index: int) -> bool:
    return bool(first_of([*following(clause, index, 4), *preceding(clause, index, 3)], _TRIGGERS))


def _close_what(clause: list[Cue]) -> None:
    """Closing an account or an auction is business. Only closing the conversation is a timer's."""
    for index, cue in enumerate(clause):
        if "close" not in cue.kinds:
            continue
        near = [*following(clause, index, 2), *preceding(clause, index, 3)]
        if first_of(following(clause, index, 0), kinds("soon")) or first_of(preceding(clause, index, 0), kinds("soon")):
            continue
        if first_of(near, kinds("thing")) and not first_of(clause, kinds("chat", "from_reminder")):
            cue.become("thing_action")


def _drop_loose_vagueness(cues: list[Cue]) -> None:
    """ "And close it later" names no wait at all. "For a while (10 minutes)" does name one."""
    for index, cue in enumerate(cues):
        if "later" in cue.kinds:
            rest = [other for other in cues[index + 1 :] if other.kinds & WAITS]
            ending = first_of([*preceding(cues, index, 3), *following(cues, index, 0)], ENDINGS)
            if ending and not rest and ending.end <= cue.start and not first_of(preceding(cues, index, 6), WAITS):
                cue.become("vague")
        elif "vague" in cue.kinds and not cue.unit:
            near = [*following(cues, index, 4), *preceding(cues, index, 2)]
            if first_of(near, kinds("duration")) and not kinds_of(near) & (
                MESSAGES | ENDINGS | (BREAKS - kinds("comma"))
            ):
                cue.become()
