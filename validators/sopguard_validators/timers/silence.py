"""Find silence in a clause, and whose it is. Only the user's silence starts an idle timer."""

from sopguard_validators.timers.cues import (
    ACTIONS,
    ENDINGS,
    NOUNS,
    WAITS,
    Cue,
    Kinds,
    first_of,
    following,
    kinds,
    kinds_of,
    preceding,
)

_NEGATORS = kinds("not", "dont", "lack")
_SUBJECTS = kinds("user", "party", "if")
_WAIVED = kinds("silence", "reply", "not", "not_after", "dont", "lack", "if", "qualifier", "unresolved", "still")
_OUR_BUSINESS = ACTIONS | kinds("chat", "quote", "route", "comma", "if")
_OWN_WORDS = ENDINGS | kinds("remind", "restart")


def settle(clause: list[Cue], mentioned: Kinds) -> None:
    if "regardless" in mentioned:
        _waive(clause)
    for index, cue in enumerate(clause):
        if not _NEGATORS.isdisjoint(cue.kinds):
            _join_reply_after(clause, index)
        if "not_after" in cue.kinds:
            _join_reply_before(clause, index)
        if "silence" in cue.kinds:
            _attribute(clause, index, mentioned)
        elif cue.kinds & kinds("not", "lack") and _may_be_silence(clause, index):
            cue.become("maybe_silence")


def _waive(clause: list[Cue]) -> None:
    """ "Whether or not they reply" names a silence only to rule it out."""
    for index, cue in enumerate(clause):
        if "regardless" not in cue.kinds:
            continue
        ahead = following(clause, index, 9)
        for neighbour in ahead if first_of(ahead, _WAIVED) else preceding(clause, index, 3):
            if neighbour.kinds & (WAITS | ENDINGS):
                break
            if neighbour.kinds & _WAIVED:
                neighbour.become()


def _join_reply_after(clause: list[Cue], index: int) -> None:
    """ "No reply", "has not answered", "without a word", "stops writing"."""
    negator = clause[index]
    if first_of(following(clause, index, 1)[:1], kinds("last", "after")) and "lack" not in negator.kinds:
        return  # "not from the last reply"
    has_subject = bool(first_of(preceding(clause, index, 8), _SUBJECTS))
    if "dont" in negator.kinds and not has_subject:  # "don't reply to spam" is an order
        return
    between: list[Cue] = []
    for cue in following(clause, index, 5):
        if "reply" in cue.kinds:
            passed = kinds_of(between)
            awaits_us = "receive" in passed and first_of(preceding(clause, index, 6), kinds("user"))
            negator.become("other_silence" if awaits_us or "staff" in passed else "silence")
            negator.end = negator.end if passed & (WAITS | NOUNS) else cue.end
            for word in (cue, *between):
                word.kinds -= kinds("reply", "say", "route", "not", "at", "after")
            return
        if cue.kinds & _OWN_WORDS or ("say" in cue.kinds and not has_subject and "lack" not in negator.kinds):
            return
        between.append(cue)


def _join_reply_before(clause: list[Cue], index: int) -> None:
    """ "Antwortet der Kunde nicht", "yanıt gelmezse"."""
    if reply := first_of(preceding(clause, index, 10), kinds("reply")):
        reply.become()
        clause[index].become("silence")


def _may_be_silence(clause: list[Cue], index: int) -> bool:
    """Something does not happen, for some time, and the table has no word for it. It may be the user's reply."""
    negator = clause[index]
    ahead = following(clause, index, 2)
    if first_of(ahead, kinds("thing", "receive", "restart", "cap", "staff", "number")):
        return False
    if (
        ahead
        and ahead[0].start == negator.end
        and ahead[0].kinds & kinds("after", "before", "until", "more", "duration")
    ):
        return False
    if first_of(following(clause, index, 1), ACTIONS | kinds("route")):
        return False
    subject = first_of(preceding(clause, index, 6), NOUNS)
    if subject:
        return "user" in subject.kinds
    wait = first_of([*preceding(clause, index, 3), *following(clause, index, 6)], WAITS | ACTIONS)
    return bool(wait and wait.kinds & WAITS and "not_after" not in negator.kinds)


def _attribute(clause: list[Cue], index: int, mentioned: Kinds) -> None:
    owner = _owner(clause, index)
    is_third_party = "party" in owner and (
        mentioned & kinds("user", "they") == kinds("user") or not mentioned & _OUR_BUSINESS
    )
    if "staff" in owner or is_third_party:
        clause[index].become("other_silence")
    elif "thing" in owner:
        clause[index].become("thing_silence")


def _owner(clause: list[Cue], index: int) -> Kinds:
    """The noun just after ("no reply from the server"), or else the subject of the clause."""
    named: Kinds = frozenset()
    for cue in following(clause, index, 3):
        if cue.kinds & (ACTIONS | WAITS | kinds("route", "chat")):
            break
        if cue.kinds & NOUNS:
            named = kinds("user") if first_of(following(clause, index, 3), kinds("user")) else cue.kinds
            break
    subject = _subject(preceding(clause, index, 14))
    is_active = "ignored" in clause[index].kinds or clause[index].end - clause[index].start > 1
    if "user" in subject or (
        "staff" in subject and is_active and not first_of(following(clause, index, 1), kinds("after"))
    ):
        return subject
    return named or subject


def _subject(before: list[Cue]) -> Kinds:
    """Reading backwards. Of "an agent leaves a customer without a reply", it is the agent."""
    subject: Kinds = frozenset()
    past_a_verb = False
    for cue in before:
        if cue.kinds & (ACTIONS | kinds("route")):
            if "user" in subject:
                break
            # A noun between this verb and the silence is the verb's object: "transfer to an agent after silence".
            subject, past_a_verb = frozenset(), True
        elif "if" in cue.kinds and subject:
            break
        elif "staff" in cue.kinds and not past_a_verb:
            return cue.kinds
        elif cue.kinds & kinds("user", "chat") and "thing" not in subject:
            subject = kinds("user")
        elif cue.kinds & kinds("thing", "party") and not subject:
            subject = cue.kinds
        elif "user" in cue.kinds:
            subject = kinds("user")
    return subject
