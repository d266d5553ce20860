"""Find silence in a clause, and whose it is. Only the user's silence starts an idle timer."""

from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Run
from sopguard_validators.timers.syntax.kinds import Kinds

_WAIVED = k.SILENCE | k.REPLY | k.NEGATORS | k.IF | k.QUALIFIER | k.UNRESOLVED | k.STILL


def settle(clause: Run, mentions: Kinds) -> None:
    if mentions & k.REGARDLESS:
        for index, _ in clause.each(k.REGARDLESS):
            _waive(clause, index)
    for index, cue in clause.each(k.NEGATORS | k.SILENCE):
        if cue.kinds & (k.NOT | k.DONT | k.LACK):
            _join_reply_after(clause, index)
        if cue.kinds & k.NOT_AFTER and (reply := clause.previous(index, k.REPLY, 10)):
            reply.kinds, cue.kinds = 0, k.SILENCE  # "antwortet der Kunde nicht", "yanıt gelmezse"
        if cue.kinds & k.SILENCE:
            _attribute(clause, index, mentions)
        elif _states_a_lack(clause, index) and _may_be_silence(clause, index):
            cue.kinds = k.MAYBE_SILENCE
        echo = clause.next(index, k.NOT_AFTER, 2) if cue.kinds & (k.SILENCE | k.MAYBE_SILENCE) else None
        if echo and echo.kinds & k.NOT:  # the "pas" of "ne répond pas" negates nothing more
            echo.kinds = 0
    if mentions & k.WAIT and mentions & k.REPLY:
        for index, _ in clause.each(k.WAIT):
            _await_reply(clause, index)


def _await_reply(clause: Run, index: int) -> None:
    """To wait for their answer is to time their silence. It is not, if they are the ones who wait."""
    reply = clause.next(index, k.REPLY, 8)
    if reply and not clause.first(k.SILENCE | k.STAFF | k.THING) and not clause.previous(index, k.USER, 3):
        is_sent = reply.kinds & k.SAY or clause.next(
            index, k.ACTIONS | k.LAST | k.FIRST, reply.start - clause.cues[index].end
        )
        reply.kinds = reply.kinds if is_sent else k.SILENCE | k.AWAITED


def _waive(clause: Run, index: int) -> None:
    """In "whether or not they reply", a silence is named only to rule it out."""
    for cue in clause.ahead(index, 9) if clause.next(index, _WAIVED, 9) else clause.behind(index, 3):
        if cue.kinds & (k.WAITS | k.ENDINGS):
            break
        if cue.kinds & _WAIVED:
            cue.kinds = 0


def _join_reply_after(clause: Run, index: int) -> None:
    """No reply, has not answered, without a word, stops writing."""
    negator = clause.cues[index]
    reply = clause.next(index, k.REPLY, 5)
    if not reply or clause.next(index, k.RESTART, 8):  # "does not restart on a reply"
        return
    between = Run([cue for cue in clause.ahead(index, 5) if cue.start < reply.start], negator.end, reply.start)
    passed = between.kinds
    is_an_order = not negator.kinds & k.LACK and not clause.previous(index, k.USER | k.PARTY | k.IF, 8)
    if passed & (k.ENDINGS | k.REMIND | k.LAST) or (is_an_order and (negator.kinds & k.DONT or passed & k.SAY)):
        return
    awaits_us = passed & k.STAFF or (passed & k.RECEIVE and clause.previous(index, k.USER, 6))
    negator.kinds = k.OTHER_SILENCE if awaits_us else k.SILENCE
    if not passed & (k.WAITS | k.NOUNS):
        negator.end = reply.end
    for cue in (reply, *between.cues):
        cue.kinds &= ~(k.REPLY | k.SAY | k.ROUTE | k.NOT | k.AT | k.AFTER)


def _states_a_lack(clause: Run, index: int) -> bool:
    """After "if they", a "don't" gives no order."""
    negator = clause.cues[index].kinds
    if negator & k.DONT:
        return bool(clause.previous(index, k.USER, 1) and clause.previous(index, k.IF, 4))
    return bool(negator & (k.NOT | k.LACK))


def _may_be_silence(clause: Run, index: int) -> bool:
    """Something does not happen for some time, and the table has no word for it. It may be the user's reply."""
    if (
        clause.next(index, k.THING | k.RECEIVE | k.RESTART | k.CAP | k.STAFF | k.NUMBER | k.VERBS, 2)
        or clause.next(index, k.AFTER | k.BEFORE | k.UNTIL | k.MORE | k.DURATION, 0)
        or clause.cues[index].kinds & k.NOT_AFTER
    ):
        return False
    if subject := clause.previous(index, k.NOUNS, 6):
        return bool(subject.kinds & k.USER)
    wait = clause.previous(index, k.WAITS, 1) or clause.next(index, k.WAITS | k.ACTIONS, 6)
    return bool(wait and wait.kinds & k.WAITS and not clause.previous(index, k.IF, 3))


def _attribute(clause: Run, index: int, mentions: Kinds) -> None:
    owner = _owner(clause, index)
    user_is_someone_else = mentions & (k.USER | k.THEY) == k.USER
    gives_an_order = mentions & (k.CHAT | k.REMIND | k.QUOTE) or (
        mentions & (k.ENDINGS | k.ROUTE | k.COMMA) and mentions & (k.THING | k.SAY) != k.THING
    )
    leads_to_one = not mentions & (k.VERBS | k.THING | k.STAFF | k.IF)  # "Seller gone quiet?"
    if owner & k.STAFF or (owner & k.PARTY and (user_is_someone_else or not (gives_an_order or leads_to_one))):
        clause.cues[index].kinds = k.OTHER_SILENCE
    elif owner & k.THING:
        clause.cues[index].kinds = k.THING_SILENCE


def _owner(clause: Run, index: int) -> Kinds:
    """The subject of the clause, or the noun just after: "no reply from the server"."""
    subject = _subject(clause, index)
    if subject & k.USER:
        return subject
    after = clause.next(index, k.NOUNS | k.VERBS | k.WAITS | k.CHAT, 3)
    if not after or not after.kinds & k.NOUNS:
        return subject
    silence = clause.cues[index]
    is_the_object = subject & k.STAFF and silence.end - silence.start > 1 and not clause.next(index, k.AFTER, 1)
    if is_the_object or (after.kinds & k.STAFF and clause.next(clause.cues.index(after), k.HANDOFF | k.ROUTE, 0)):
        # "the agent has not answered the customer"; "ses yoksa temsilciye aktar"
        return subject
    return k.USER if clause.next(index, k.USER, 3) else after.kinds


def _subject(clause: Run, index: int) -> Kinds:
    """Reading backwards. Of "an agent leaves a customer without a reply", it is the agent."""
    subject = 0
    past_a_verb = False
    for cue in clause.behind(index, 14):
        if (cue.kinds & k.VERBS and subject & k.USER) or (cue.kinds & k.IF and subject):
            break
        if cue.kinds & k.VERBS:  # a noun between it and the silence was its object: "transfer to an agent after…"
            subject, past_a_verb = 0, True
        elif cue.kinds & k.STAFF and not past_a_verb:
            if not clause.previous(clause.cues.index(cue), k.HANDOFF | k.ROUTE, 5):  # else it is who takes over
                return k.STAFF
        elif cue.kinds & k.USER or (cue.kinds & k.CHAT and not subject & k.THING):
            subject = k.USER
        elif cue.kinds & (k.THING | k.PARTY) and not subject:
            subject = cue.kinds
    return subject
