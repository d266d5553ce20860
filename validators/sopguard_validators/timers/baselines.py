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
            _restart(clause, index, mentioned)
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
        elif "ignored" in cue.kinds and (what := first_of(preceding(clause, index, 4), MESSAGES | kinds("step"))):
            what.become("from_reminder")  # "if that goes unanswered for 5 minutes"
    if "remind" in mentioned:
        _reminder_as_baseline(clause, mentioned)


def _last_message(clause: list[Cue], index: int) -> None:
    """Their last message, or when they last spoke. Not a last message that the bot sends."""
    near = [*following(clause, index, 2), *preceding(clause, index, 1)]
    noun = first_of(near, kinds("reply", "remind", "bye", "say"))
    is_theirs = first_of(near, kinds("user", "party")) and not first_of(clause[:index], MESSAGES)
    is_sent = first_of(preceding(clause, index, 2), kinds("say")) not in (None, noun) and not first_of(clause, _SINCE)
    if noun and not is_sent and ("reply" in noun.kinds or ("say" in noun.kinds and is_theirs)):
        noun.become()
        clause[index].become("last_message")
    elif not noun and (is_theirs or first_of(near, kinds("timer"))) and first_of(clause, _SINCE):
        clause[index].become("last_message")


def _restart(clause: list[Cue], index: int, mentioned: Kinds) -> None:
    """A clock that replies restart is idle; one that nothing restarts runs regardless. A router restarts too."""
    if not mentioned & kinds("reply", "timer", "step", "duration", "user") or first_of(
        following(clause, index, 1), kinds("thing")
    ):
        clause[index].become()
    elif negator := first_of([*preceding(clause, index, 8), *following(clause, index, 3)], _NEGATORS):
        for cue in (negator, *(cue for cue in preceding(clause, index, 3) if "silence" in cue.kinds)):
            cue.become()
        clause[index].become("regardless", "timer")
    elif not first_of(clause, kinds("reply", "timer", "step")):
        clause[index].become()


def _start(clause: list[Cue], index: int, mentioned: Kinds) -> None:
    before, after = preceding(clause, index, 5), following(clause, index, 3)
    subject = first_of([*preceding(clause, index, 3), *after], kinds("chat", "thing", "timer", "silence"))
    since = first_of(before, kinds("after", "timer")) or first_of(after, kinds("afterward"))
    if subject and "chat" not in subject.kinds and not (since and "timer" in subject.kinds):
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
    if "more" in cue.kinds and cue.end - cue.start > 1 and not wait:  # "after that" says more than "another" does
        wait = first_of([*following(clause, index, 8), *preceding(clause, index, 4)], WAITS)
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
    if not (mentioned & (MESSAGES | kinds("quote")) or "user" in mentioned) or first_of(
        behind, kinds("wait", "silence")
    ):
        return
    if first_of(preceding(clause, index, 8), kinds("wait")):
        return
    target = first_of(ahead, ENDINGS | kinds("thing", "begin")) or first_of(behind, ENDINGS)
    if (target and not target.kinds & ENDINGS) or (not target and not _stands_alone(clause, index)):
        clause[index].become("from_event")
        return
    if target:
        target.become()
    clause[index].become(*(["before_end", "announced"] if target else ["before_end"]))


def _stands_alone(clause: list[Cue], index: int) -> bool:
    """ "Five minutes earlier", "before that": it names no event, so it means the step beside it."""
    ahead = following(clause, index, 1)
    return index == len(clause) - 1 or bool(
        first_of(ahead, MESSAGES | kinds("step", "quote", "chat", "duration", "timer", "cap"))
    )


def _after(clause: list[Cue], index: int) -> None:
    """After what: the reminder, an earlier step, or some event of the business."""
    follows_a_wait = first_of(preceding(clause, index, 1), _DURATION)
    for cue in following(clause, index, 4 if follows_a_wait else 3):
        if cue.kinds & (WAITS | kinds("start", "last_message", "user", "chat", "count", "number")):
            break
        if cue.kinds & MESSAGES:
            cue.become("from_reminder")
            return
        if "silence" in cue.kinds and not follows_a_wait:
            break
    if follows_a_wait and not first_of(following(clause, index, 0), WAITS):
        ahead = kinds_of(following(clause, index, 2))
        if ahead & kinds("start", "last_message"):
            return
        if ahead & (_ORDINALS | kinds("step")):
            clause[index].become("from_reminder" if ahead & _ORDINALS else "from_previous")
        elif not kinds_of(following(clause, index, 6)) & kinds("start", "last_message", "silence", "user", "last"):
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


def _reminder_as_baseline(clause: list[Cue], mentioned: Kinds) -> None:
    """In "no reply to the reminder for 5 minutes: close", the reminder is what the wait counts from."""
    waits = [cue for cue in clause if cue.kinds & WAITS]
    reminder = first_of(clause, kinds("remind"))
    if len(waits) != 1 or not reminder:
        return
    ending, silence = first_of(clause, ENDINGS), first_of(clause, kinds("silence"))
    straddles = ending and (ending.start < waits[0].start) != (reminder.start < waits[0].start)
    went_unanswered = silence and 0 <= reminder.start - silence.end <= 3 and reminder.start < waits[0].start
    went_unanswered = went_unanswered and not first_of(preceding(clause, clause.index(reminder), 1), kinds("say"))
    if (straddles and "before_end" not in kinds_of(clause)) or (went_unanswered and mentioned & ENDINGS):
        reminder.become("from_reminder")
