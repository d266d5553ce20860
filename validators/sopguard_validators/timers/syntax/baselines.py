"""Find what the waits of a clause count from: the last message, the start, an earlier step, or the close."""

from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Cue, Run
from sopguard_validators.timers.syntax.kinds import Kinds

_SINCE = k.AFTER | k.AFTERWARD
_ANCHORS = k.START | k.LAST_MESSAGE


def settle(clause: Run, mentions: Kinds) -> None:
    """First the points in time, then the words that refer to them."""
    for index, cue in clause.each(k.LAST | k.RESTART | k.BEGIN | k.NOT):
        if cue.kinds & k.LAST:
            _last_message(clause, index)
        elif cue.kinds & k.RESTART:
            _restart(clause, index, mentions)
        elif cue.kinds & k.BEGIN:
            _start(clause, index, mentions)
        else:
            _ruled_out(clause, index)
    for index, cue in clause.each(k.MORE | k.AGAIN | k.LATER | k.BEFORE | _SINCE | k.IGNORED):
        _refer(clause, index, cue.kinds, mentions)
    for index, cue in clause.each(k.STACKED):
        if cue.kinds & k.STACKED and clause.near(index, k.NEGATORS, 5):  # "the waits do not add up"
            cue.kinds = k.TOTAL
    if mentions & k.REMIND:
        _reminder_as_baseline(clause, mentions)
    if mentions & (k.SILENCE | k.NEGATORS):
        _pronoun_as_subject(clause)
    if mentions & k.ENDINGS and mentions & k.MESSAGES:
        _message_as_subject(clause)


def _refer(clause: Run, index: int, kinds: Kinds, mentions: Kinds) -> None:
    if kinds & k.AGAIN:
        clause.cues[index].kinds = k.FROM_PREVIOUS if clause.next(index, k.WAITS, 4) else k.STILL
    elif kinds & (k.MORE | k.LATER):
        _further(clause, index)
    elif kinds & k.BEFORE:
        _before_the_end(clause, index, mentions)
    elif kinds & k.AFTER:
        _after(clause, index, mentions)
    elif kinds & k.AFTERWARD:
        _afterward(clause, index)
    elif what := clause.previous(index, k.MESSAGES | k.STEP, 4) or clause.next(index, k.STEP, 0):
        what.kinds = k.FROM_REMINDER  # "if that goes unanswered for 5 minutes"


def _last_message(clause: Run, index: int) -> None:
    """Their last message, or when they last spoke. Not a last message that the bot sends."""
    noun = clause.next(index, k.REPLY | k.MESSAGES, 2) or clause.previous(index, k.REPLY, 1)
    is_theirs = clause.near(index, k.USER | k.PARTY, 3) and not clause.previous(index, k.MESSAGES, 4)
    counts_from_it = clause.first(_SINCE | k.TIMER)
    if noun is None:
        is_last_message = bool(is_theirs or (counts_from_it and clause.near(index, k.TIMER, 3)))
    elif clause.previous(index, k.SAY, 3) not in (None, noun) and not counts_from_it:
        is_last_message = False
    else:
        is_last_message = bool(noun.kinds & k.REPLY or (noun.kinds & k.SAY and is_theirs))
    if is_last_message:
        clause.cues[index].kinds = k.LAST_MESSAGE
        if noun:
            noun.kinds = 0


def _restart(clause: Run, index: int, mentions: Kinds) -> None:
    """A clock that replies restart is idle; one that nothing restarts runs regardless. A router restarts too."""
    cue = clause.cues[index]
    negators = k.NEGATORS | k.MAYBE_SILENCE
    if (
        clause.next(index, k.SAY, 2)
        or not mentions & (k.REPLY | k.TIMER | k.STEP | k.DURATION | k.USER)
        or clause.next(index, k.THING, 1)
    ):
        cue.kinds = 0
    elif negator := clause.previous(index, negators, 9) or clause.next(index, negators, 3):
        negator.kinds, cue.kinds = 0, k.REGARDLESS | k.TIMER
    elif not clause.first(k.REPLY | k.TIMER | k.STEP | k.USER):
        cue.kinds = 0


def _start(clause: Run, index: int, mentions: Kinds) -> None:
    subjects = k.CHAT | k.THING | k.TIMER | k.SILENCE
    subject = clause.previous(index, subjects, 3) or clause.next(index, subjects, 3)
    since = clause.previous(index, k.AFTER | k.TIMER, 5) or clause.next(index, k.AFTERWARD, 3)
    if (subject and subject.kinds & (k.THING | k.SILENCE)) or clause.near(index, k.LAST | k.LAST_MESSAGE, 5):
        return
    if since or (subject and subject.kinds & k.CHAT and mentions & (k.DURATION | k.TIMER)):
        clause.cues[index].kinds = k.START


def _ruled_out(clause: Run, index: int) -> None:
    """Not from the reminder, not another 10 minutes: said only to be denied."""
    is_denial = (clause.next(index, _SINCE | k.MORE, 4) or clause.next(index, k.MARK, 0)) and not clause.first(
        k.ENDINGS
    )
    is_a_lack = not clause.next(index, _SINCE, 0) and clause.next(index, k.USER, 3)  # "no sign from the user"
    if is_denial and not is_a_lack and not clause.previous(index, k.ACTIONS, 10):
        for cue in clause.ahead(index, 12):
            cue.kinds = 0


def _further(clause: Run, index: int) -> None:
    """Beside a wait, "another" chains it. Elsewhere it shows only that this step is not the first."""
    cue = clause.cues[index]
    is_a_phrase = cue.kinds & k.MORE and cue.end - cue.start > 1  # "after that" reaches further than "another"
    wait = clause.near(index, k.WAITS, 2) or (clause.near(index, k.WAITS, 8) if is_a_phrase else None)
    message = clause.next(index, k.MESSAGES | k.TIMES | k.COUNT, 0) or clause.previous(index, k.MESSAGES, 0)
    is_of_the_message = wait and wait.end < cue.start and (message or _has_verb_between(clause, wait, cue))
    if wait and (is_a_phrase or not is_of_the_message):
        cue.kinds = k.THEN if cue.kinds & k.LATER and wait.start >= cue.end else k.FROM_PREVIOUS
    else:
        cue.kinds = k.THEN | k.LATER if cue.kinds & k.LATER else k.MORE | k.STILL


def _has_verb_between(clause: Run, left: Cue, right: Cue) -> bool:
    return any(left.end <= cue.start < right.start for _, cue in clause.each(k.MESSAGES))


def _before_the_end(clause: Run, index: int, mentions: Kinds) -> None:
    """Warn 5 minutes before closing. But "wait 5 minutes before closing" is the close's own wait."""
    cue = clause.cues[index]
    if not (clause.previous(index, k.DURATION, 1) or clause.next(index, k.DURATION, 0)):
        return
    if not mentions & (k.MESSAGES | k.QUOTE | k.USER) or clause.previous(index, k.WAIT, 9):
        return
    if clause.previous(index, k.SILENCE, 4):
        return
    target = clause.next(index, k.ENDINGS | k.THING | k.BEGIN, 4) or clause.previous(index, k.ENDINGS, 4)
    names_no_event = (
        cue.end == clause.end
        or clause.next(index, k.STEP, 3)
        or clause.next(index, k.MESSAGES | k.STEP | k.QUOTE | k.CHAT | k.WAITS | k.CAP, 1)
    )
    if target and target.kinds & k.ENDINGS:
        target.kinds, cue.kinds = 0, k.BEFORE_END | (k.ANNOUNCED if target.start > cue.start or names_no_event else 0)
    else:
        cue.kinds = k.BEFORE_END if names_no_event and not target else k.FROM_EVENT


def _after(clause: Run, index: int, mentions: Kinds) -> None:
    """After what: the reminder, an earlier step, or some event of the business."""
    cue = clause.cues[index]
    follows_a_wait = clause.previous(index, k.DURATION, 1) and not clause.next(index, k.WAITS | k.NUMBER, 0)
    objects = k.MESSAGES | k.WAITS | _ANCHORS | k.USER | k.CHAT | k.COUNT | k.NUMBER
    what = clause.next(index, objects, 4) if follows_a_wait else clause.next(index, objects | k.SILENCE, 3)
    leaves_an_action = follows_a_wait or mentions & (k.ENDINGS | k.STILL | k.MORE)  # not "nach dem Grundriss fragen"
    if what and what.kinds & (k.MESSAGES if leaves_an_action else k.REMIND):
        what.kinds = k.FROM_REMINDER
    elif not follows_a_wait or clause.next(index, _ANCHORS, 3):
        return
    elif clause.next(index, k.ORDINALS, 2):
        cue.kinds = k.FROM_REMINDER
    elif cue.end == clause.end or clause.next(index, k.STEP, 2) or clause.next(index, k.IF, 0):
        cue.kinds = k.FROM_PREVIOUS
    elif not (clause.next(index, _ANCHORS | k.USER | k.LAST, 6) or clause.next(index, k.SILENCE, 1)):
        cue.kinds = k.FROM_EVENT


def _afterward(clause: Run, index: int) -> None:
    """Chinese and Turkish put "after" last: 提醒后5分钟, 提醒5分钟后."""
    reminder = clause.previous(index, k.MESSAGES | k.ORDINALS, 7)
    if not reminder or clause.first(_ANCHORS):
        return
    wait = clause.first(k.WAITS)
    if wait.start >= reminder.end if wait else not clause.next(index, k.ACTIONS, 10):
        for cue in clause.behind(index, 7):
            cue.kinds &= ~(k.MESSAGES | k.ROUTE)
        clause.cues[index].kinds = k.FROM_REMINDER


def _reminder_as_baseline(clause: Run, mentions: Kinds) -> None:
    """In "no reply to the reminder for 5 minutes: close", the reminder is what the wait counts from."""
    waits = list(clause.each(k.WAITS))
    index, reminder = next(clause.each(k.REMIND), (0, None))
    if len(waits) != 1 or not reminder or clause.first(k.BEFORE_END):
        return
    comes_first = reminder.start < waits[0][1].start
    ending = clause.first(k.ENDINGS)
    wait_is_between = ending and (ending.start < waits[0][1].start) != comes_first
    went_unanswered = (
        comes_first
        and not clause.previous(waits[0][0], k.MARK, 0)
        and clause.previous(index, k.SILENCE, 3)
        and not clause.previous(index, k.SAY | k.SILENCE | k.USER, 0)
    )
    if wait_is_between or (went_unanswered and mentions & k.ENDINGS):
        reminder.kinds = k.FROM_REMINDER


def _message_as_subject(clause: Run) -> None:
    """In "if that offer gets no reply for 5 minutes, close", the offer is what the wait counts from."""
    for index, cue in clause.each(k.MESSAGES):
        silence = clause.next(index, k.SILENCE, 3)
        if silence and clause.previous(index, k.IF, 3) and not clause.previous(index, k.USER | k.PARTY, 3):
            cue.kinds = k.FROM_REMINDER


def _pronoun_as_subject(clause: Run) -> None:
    """In "if that gets no answer in 5 minutes", it is the bot's last message that gets none."""
    for index, cue in clause.each(k.STEP):
        if clause.previous(index, k.IF, 0) and clause.next(index, k.RECEIVE, 1) and clause.next(index, k.SILENCE, 2):
            cue.kinds = k.FROM_REMINDER
