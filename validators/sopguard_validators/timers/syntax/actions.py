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
    has_a_trigger = bool(sentence.kinds & _TRIGGERS)
    wait_is_open = False
    for clause in sentence.clauses():
        said = clause.kinds
        if said & k.VERBS:
            _settle_verbs(clause, said, wait_is_open)
            _mute_business_endings(clause, said, has_a_trigger)
        wait_is_open = bool(wait_is_open or said & k.WAITS) and not said & (k.ACTIONS | k.QUOTE)
    for index, _ in sentence.each(k.OR):  # "do not chase them or close the chat"
        if sentence.previous(index, k.REFUSED, 5) and (verb := sentence.next(index, k.VERBS, 1)):
            _refuse(verb)
    _drop_title(sentence)
    for index, cue in sentence.each(k.LATER | k.VAGUE):
        _settle_vagueness(sentence, index, cue)


def _settle_verbs(clause: Run, said: k.Kinds, wait_is_open: bool) -> None:
    if said & k.NEGATORS:
        for index, cue in clause.each(k.NEGATORS):
            for verb in _negated_by(clause, index, cue):
                _refuse(verb)
    for index, cue in clause.each(k.ROUTE):
        if _hands_over(clause, index):
            cue.kinds = k.HANDOFF
    if said & (k.SAY | k.REMIND):
        _mute_content(clause, wait_is_open)


def _hands_over(clause: Run, index: int) -> bool:
    """Whether a verb such as "pass" has a person at the other end, or the conversation as its object."""
    target = clause.next(index, k.STAFF | k.REPLY | k.REMIND | k.BYE | k.QUOTE | k.THING | k.IF, 7)
    if (target and target.kinds & k.STAFF) or clause.previous(index, k.STAFF, 0):
        return True
    return clause.cues[index].kinds == k.ROUTE and clause.next(index, k.CHAT, 1) is not None


def _mute_business_endings(clause: Run, said: k.Kinds, has_a_trigger: bool) -> None:
    """Closing an account or transferring a payment is business. The shop in "transfer to the shop" is only where."""
    if said & (k.CHAT | k.FROM_REMINDER):
        return
    may_hand_over = has_a_trigger or said & (k.STAFF | k.USER)
    for index, cue in clause.each(k.CLOSE if may_hand_over else k.ENDINGS):
        if clause.next(index, k.THING, 2 if cue.kinds & k.CLOSE else 1) or clause.previous(index, k.THING, 3):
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
            in_message = bool(cue.kinds & (k.SAY | k.REMIND)) and not _is_a_noun(clause, index)
        elif cue.kinds & (k.AFTERWARD | k.WAIT):
            in_message = is_reported
        elif cue.kinds & k.WAITS:
            is_hearsay = is_reported and not (clause.first(k.SOON) and clause.near(index, _TRIGGERS, 4))
            in_message = (wait_is_open or is_hearsay) and not _times_the_message(clause, index)
            cue.kinds = k.ANNOUNCED if in_message else cue.kinds
        elif cue.kinds & k.IF and clause.next(index, _TRIGGERS, 6):
            in_message = wait_is_open = False  # "remind them if they stay silent" is not "ask them if…"
        elif cue.kinds & (_CONTENT | k.IF | k.LATER) or (
            cue.kinds & k.SILENCE and clause.previous(index, k.ANNOUNCED, 3)
        ):
            is_reported = is_reported or bool(cue.kinds & (k.CLOSE | k.THING_SILENCE)) or _reports_staff(clause, index)
            cue.kinds = k.ANNOUNCED if cue.kinds & k.ENDINGS else 0


def _is_a_noun(clause: Run, index: int) -> bool:
    """As in "with no message close it" and "5 minutes after that offer hand over"."""
    is_referred_to = clause.cues[index].kinds & k.REPLY or clause.previous(index, k.FROM_PREVIOUS, 0)
    return bool(is_referred_to and clause.next(index, k.ENDINGS, 0))


def _times_the_message(clause: Run, index: int) -> bool:
    """As in "remind them every 5 minutes" and "warn at minute 12"."""
    at = clause.previous(index, k.AT, 1)
    follows_the_verb = at and clause.previous(clause.cues.index(at), k.REMIND, 0)
    return bool(follows_the_verb or clause.near(index, k.EVERY | k.WAIT, 1))


def _reports_staff(clause: Run, index: int) -> bool:
    """As in "tell them an agent replies in 5 minutes", and unlike "offer an agent after 5 minutes of silence"."""
    return bool(clause.cues[index].kinds & k.STAFF) and not clause.next(index, _TRIGGERS, 8)


def _drop_title(sentence: Run) -> None:
    """In "Escalation ladder: 2 min, nudge", the ending is only the title of the steps."""
    ending, wait = sentence.first(k.ENDINGS), sentence.first(k.WAITS)
    if not ending or not wait or ending.start > wait.start:
        return
    reminder = sentence.next(sentence.cues.index(wait), k.ACTIONS, 8)
    is_set_apart = sentence.next(sentence.cues.index(ending), k.COMMA, wait.start - ending.end)
    if is_set_apart and reminder and reminder.kinds & k.REMIND:
        ending.kinds = 0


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
