"""Find what the waits of a clause count from: the last message, the start, an earlier step or the close."""

from sopguard_validators.timers.cues import (
    ACTIONS,
    ENDINGS,
    MESSAGES,
    WAITS,
    Cue,
    Kinds,
    first_of,
    following,
    kinds,
    kinds_of,
    preceding,
)

_NEGATORS = kinds("not", "dont", "not_after", "lack")
_ORDINALS = kinds("first", "second", "third", "last")
_SINCE = kinds("after", "afterward")
_DURATION = kinds("duration")


def settle(clause: list[Cue], mentioned: Kinds) -> None:
    for index, cue in enumerate(clause):
        if "last" in cue.kinds:
            _last_message(clause, index)
        elif "restart" in cue.kinds:
            _restart(clause, index)
        elif "begin" in cue.kinds:
            _start(clause, index, mentioned)
        elif "not" in cue.kinds:
            _ruled_out(clause, index)
    for index, cue in enumerate(clause):
        if cue.kinds & kinds("more", "later"):
            _further(clause, index)
        elif "before" in cue.kinds:
            _before_the_end(clause, index, mentioned)
        elif "after" in cue.kinds:
            _after(clause, index)
        elif "afterward" in cue.kinds:
            _afterward(clause, index)
        elif "silence" in cue.kinds:
            _unanswered_reminder(clause, index, mentioned)


def _last_message(clause: list[Cue], index: int) -> None:
    near = [*following(clause, index, 2), *preceding(clause, index, 1)]
    noun = first_of(near, kinds("reply", "remind", "bye"))
    is_sent = first_of(preceding(clause, index, 2), kinds("say")) not in (None, noun)
    if noun and "reply" in noun.kinds and not (is_sent and not first_of(clause, _SINCE)):
        noun.become()
        clause[index].become("last_message")


def _restart(clause: list[Cue], index: int) -> None:
    """A clock that nothing restarts runs regardless."""
    if negator := first_of([*preceding(clause, index, 8), *following(clause, index, 3)], _NEGATORS):
        negator.become()
        clause[index].become("regardless", "timer")


def _start(clause: list[Cue], index: int, mentioned: Kinds) -> None:
    before, after = preceding(clause, index, 5), following(clause, index, 3)
    subject = first_of([*preceding(clause, index, 3), *after], kinds("chat", "thing", "timer", "silence"))
    since = first_of(before, kinds("after")) or first_of(after, kinds("afterward"))
    if subject and "chat" not in subject.kinds:
        return
    if since or (subject and "duration" in mentioned):
        clause[index].become("start")


def _ruled_out(clause: list[Cue], index: int) -> None:
    """ "Not from the reminder", "not another 10 minutes": said only to be denied."""
    rest = clause[index + 1 :]
    denied = first_of(following(clause, index, 4), kinds("after", "afterward", "more"))
    if denied and not first_of(rest, ENDINGS) and not first_of(clause[:index], ACTIONS):
        for cue in clause[index:]:
            cue.become()


def _further(clause: list[Cue], index: int) -> None:
    """ "Another" chains a wait that it stands beside. Elsewhere it shows only that this step is not the first."""
    cue = clause[index]
    wait = first_of([*following(clause, index, 2), *preceding(clause, index, 2)], WAITS)
    qualifies = first_of(following(clause, index, 0), MESSAGES | kinds("times", "count"))
    if wait and not (qualifies and qualifies.start == cue.end and wait.end < cue.start):
        precedes = "later" in cue.kinds and wait.start >= cue.end
        cue.become("then" if precedes else "from_previous")
    elif "later" in cue.kinds:
        cue.become("then", "later")
    else:
        cue.become("more", "still")


def _before_the_end(clause: list[Cue], index: int, mentioned: Kinds) -> None:
    """ "Warn 5 minutes before closing", but not "wait 5 minutes before closing"."""
    ahead, behind = following(clause, index, 4), preceding(clause, index, 4)
    if not first_of([*preceding(clause, index, 1), *following(clause, index, 0)], _DURATION):
        return
    if not mentioned & (MESSAGES | kinds("quote")) or first_of(behind, kinds("wait", "silence")):
        return
    target = first_of(ahead, ENDINGS | kinds("thing", "begin")) or first_of(behind, ENDINGS)
    if target and not target.kinds & ENDINGS:
        clause[index].become("from_event")
        return
    if target:
        target.become()
    clause[index].become("before_end")


def _after(clause: list[Cue], index: int) -> None:
    for cue in following(clause, index, 3):
        if cue.kinds & (WAITS | kinds("start", "last_message", "silence", "user", "chat", "vague")):
            return
        if cue.kinds & MESSAGES:
            cue.become("from_reminder")
            return
    if first_of(preceding(clause, index, 1), _DURATION):
        ahead = kinds_of(following(clause, index, 2))
        if ahead & (_ORDINALS | kinds("step")):
            clause[index].become("from_reminder" if ahead & _ORDINALS else "from_previous")
        elif not kinds_of(following(clause, index, 6)) & kinds("start", "last_message", "silence"):
            clause[index].become("from_event")


def _afterward(clause: list[Cue], index: int) -> None:
    """Chinese and Turkish put "after" last: 提醒后5分钟, 提醒5分钟后."""
    reminder = first_of(preceding(clause, index, 7), MESSAGES | _ORDINALS)
    wait = first_of(clause, WAITS)
    if not reminder or "last_message" in kinds_of(clause):
        return
    acts_later = first_of(clause[index:], ACTIONS)
    if (wait and wait.start >= reminder.end) or not (wait or acts_later):
        for cue in preceding(clause, index, 7):
            if cue.kinds & MESSAGES:
                cue.become()
        clause[index].become("from_reminder")


def _unanswered_reminder(clause: list[Cue], index: int, mentioned: Kinds) -> None:
    """ "No reply to the reminder": the reminder is what went unanswered, not what to do."""
    reminder = first_of(following(clause, index, 3), kinds("remind"))
    wait = first_of(clause, WAITS)
    is_between = reminder and wait and (wait.start >= reminder.end or reminder.start > clause[index].end)
    if reminder and is_between and mentioned & ENDINGS and wait and wait.start > clause[index].start:
        reminder.become("from_reminder")
