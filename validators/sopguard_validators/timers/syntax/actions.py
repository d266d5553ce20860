"""Tell the actions that a sentence orders from those it forbids, merely announces, or applies to something else."""

from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Cue, Run

_CONTENT = k.ENDINGS | k.ROUTE | k.STAFF | k.THING | k.THING_SILENCE | k.QUALIFIER | k.UNLESS | k.UNRESOLVED | k.ONLY
_TRIGGERS = k.IDLE | k.START


def settle(sentence: Run) -> None:
    for index, _ in sentence.each(k.DONT):  # 不要…就关闭: the order reaches past the joining word
        joiner = sentence.next(index, k.VERBS | k.BREAKS | k.WAIT, 16)
        if joiner and joiner.kinds == k.SO and (verb := sentence.next(index, k.VERBS, 16)):
            _refuse(verb)
    wait_is_open = False
    for clause in sentence.clauses():
        said = clause.kinds
        if said & k.VERBS:
            _settle_verbs(clause, said, wait_is_open)
        wait_is_open = bool(wait_is_open or said & k.WAITS) and not said & (k.ACTIONS | k.QUOTE)
    for index, cue in sentence.each(k.LATER | k.VAGUE):
        _settle_vagueness(sentence, index, cue)


def _settle_verbs(clause: Run, said: k.Kinds, wait_is_open: bool) -> None:
    if said & (k.NOT | k.DONT | k.NOT_AFTER | k.LACK):
        for index, cue in clause.each(k.NOT | k.DONT | k.NOT_AFTER | k.LACK):
            for verb in _negated_by(clause, index, cue):
                _refuse(verb)
    for index, cue in clause.each(k.ROUTE):
        target = clause.next(index, k.STAFF | k.REPLY | k.REMIND | k.BYE | k.QUOTE | k.THING | k.IF, 7)
        if (target and target.kinds & k.STAFF) or clause.previous(index, k.STAFF, 0):
            cue.kinds = k.HANDOFF
    if said & (k.SAY | k.REMIND):
        _mute_content(clause, wait_is_open)
    for index, cue in clause.each(k.CLOSE):
        # Closing an account or an auction is business. Only closing the conversation is a timer's.
        thing = clause.next(index, k.THING, 2) or clause.previous(index, k.THING, 3)
        if thing and not said & (k.CHAT | k.FROM_REMINDER):
            cue.kinds = k.THING_ACTION


def _refuse(verb: Cue) -> None:
    verb.kinds = k.REFUSED | (k.KEPT_OPEN if verb.kinds & k.CLOSE else 0)


def _negated_by(clause: Run, index: int, negator: Cue) -> list[Cue]:
    reach = 16 if negator.kinds & k.DONT else 8 if negator.kinds & k.NOT else 1
    first = clause.next(index, k.VERBS | k.WAIT | k.CAP | k.IF, reach)
    if first and first.kinds & k.VERBS and negator.kinds != k.NOT_AFTER:
        return [cue for cue in clause.ahead(index, reach) if cue.kinds & k.VERBS]
    if negator.kinds & k.NOT_AFTER and not clause.previous(index, k.IF, 6):
        return [cue for cue in clause.behind(index, 6) if cue.kinds & k.VERBS]
    return []


def _mute_content(clause: Run, wait_is_open: bool) -> None:
    """What follows "tell them" is the message: its "close" closes nothing, and its "10 minutes" is no wait.

    `wait_is_open` says that a wait was named which no action has answered yet, so that this verb needs no other.
    """
    in_message = is_reported = False
    for index, cue in enumerate(clause.cues):
        if cue.kinds & k.QUOTE:
            in_message = wait_is_open = False
        elif not in_message:
            wait_is_open = wait_is_open or bool(cue.kinds & k.WAITS)
            is_a_noun = cue.kinds & k.REPLY and clause.next(index, k.ENDINGS, 0)
            in_message = bool(cue.kinds & (k.SAY | k.REMIND)) and not is_a_noun
        elif cue.kinds & (k.AFTERWARD | k.WAIT):
            in_message = is_reported
        elif cue.kinds & k.WAITS:
            is_untriggered = is_reported and not clause.near(index, _TRIGGERS, 4)
            in_message = (wait_is_open or is_untriggered) and not clause.near(index, k.EVERY | k.WAIT, 1)
            cue.kinds = k.ANNOUNCED if in_message else cue.kinds
        elif cue.kinds & k.IF and clause.next(index, _TRIGGERS, 6):
            in_message = wait_is_open = False  # "remind them if they stay silent" is not "ask them if…"
        elif cue.kinds & (_CONTENT | k.IF | k.LATER):
            is_reported = is_reported or bool(cue.kinds & (k.ENDINGS | k.STAFF | k.THING_SILENCE))
            cue.kinds = k.ANNOUNCED if cue.kinds & k.ENDINGS else 0


def _settle_vagueness(sentence: Run, index: int, cue: Cue) -> None:
    """To "close it later" names no wait at all. To wait "a while (10 minutes)" does name one."""
    if cue.kinds & k.LATER:
        if sentence.previous(index, k.ENDINGS, 3) and not sentence.near(index, k.WAITS, 6):
            cue.kinds = k.VAGUE
    elif not cue.unit:
        beside = k.DURATION | k.ACTIONS | k.STOP | k.AND | k.THEN
        nearest = (sentence.next(index, beside, 4), sentence.previous(index, beside, 2))
        if any(other and other.kinds & k.DURATION for other in nearest):
            cue.kinds = 0
