"""Decide whether a wait belongs to a timeout rule. Most durations in an SOP are business facts or staff targets."""

from dataclasses import dataclass
from enum import Enum, auto

from sopguard_validators.timers.rules.parts import Part
from sopguard_validators.timers.rules.steps import Step, mode_of
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.kinds import Kinds

_CONTINUES = k.CHAINS | k.BEFORE_END | k.THEN | k.TOTAL | k.WAIT | k.EVERY | k.MORE
_TIMES_IT = k.AFTER | k.AFTERWARD | k.AT | k.TIMER | k.IF | k.EVERY
_BUSINESS = k.THINGS | k.WITHIN | k.FROM_EVENT | k.ANNOUNCED | k.OTHER_SILENCE
_FEW_WORDS = 3


class Evidence(Enum):
    NONE = auto()
    WEAK = auto()
    """It may be a timeout rule: the rules engine gives up, and a candidate that takes it for one goes to review."""
    STRONG = auto()


@dataclass(frozen=True, slots=True)
class Context:
    frame: Kinds
    """What a heading or a lead-in says."""
    previous: Step | None
    """A step that stands just before."""
    upcoming: Part | None
    """The wait that stands just after."""
    is_presumed: bool
    """Whether a candidate took this text for a timeout rule."""

    @property
    def is_continued(self) -> bool:
        """Whether the next wait is plainly a later step: "if there is still no reply after 5 more minutes"."""
        said = self.upcoming.kinds if self.upcoming else 0
        return bool(said & k.CHAINS and (said & k.IDLE or _closes_the_chat(said)) and said & (k.TYPICAL | k.SAY))


def weigh(part: Part, context: Context) -> Evidence:
    acts = bool(part.actions)
    if (vetoed := _veto(part, context, acts)) is not None:
        return vetoed
    if not part.wait:
        return Evidence.STRONG
    if part.wait.kinds & k.VAGUE:
        return _of_vague_wait(part, context)
    if part.kinds & k.IDLE:
        return _of_silence(part, context, acts)
    if mode_of(part.kinds) == "fixed":
        return Evidence.STRONG if _is_a_fixed_rule(part.kinds, acts) else Evidence.NONE
    if context.is_presumed and _is_likely(part.kinds):
        return Evidence.STRONG
    if _continues_a_step(part, context, acts) or _is_framed(part, context, acts) or _opens_a_chain(part, context, acts):
        return Evidence.STRONG
    is_possible = _could_be_meant(part, context, acts) if context.is_presumed else _looks_like_a_rule(part, acts)
    return Evidence.WEAK if is_possible else Evidence.NONE


def _veto(part: Part, context: Context, acts: bool) -> Evidence | None:
    """Rules that are negated or withdrawn, someone else's silence, and times of day."""
    said = part.kinds
    is_a_time_of_day = said & k.CLOCK and not (said | context.frame) & (k.IDLE | k.FIXED | k.TIMER)
    if is_a_time_of_day:
        return Evidence.NONE
    if part.sentence.kinds & k.PAST:
        could_be_meant = said & k.TYPICAL
    elif said & k.REFUSED and not (acts and (said & k.IDLE or not said & k.REGARDLESS)):
        could_be_meant = said & (k.UNTIL | k.BEFORE | k.UNLESS)  # "don't close until…" is nearly "close at…"
    elif said & k.IDLE:
        return None
    elif said & k.OTHER_SILENCE:
        could_be_meant = acts and said & k.PARTY
    elif said & k.THING_SILENCE or (said & k.THING_ACTION and not acts):
        could_be_meant = said & (k.REMIND | k.QUOTE | k.CHAT)
    else:
        return None
    return Evidence.WEAK if could_be_meant and context.is_presumed else Evidence.NONE


def _of_silence(part: Part, context: Context, acts: bool) -> Evidence:
    said, whole = part.kinds, part.sentence.kinds
    if context.previous and context.previous.is_certain and said & k.CHAINS:
        return Evidence.STRONG
    is_ours = context.previous or context.frame or whole & (k.USER | k.CHAT)
    if not acts and (whole & (k.REFUSED | k.THING_ACTION) or said & k.THINGS):
        return Evidence.WEAK if context.is_presumed and is_ours and not whole & k.REFUSED else Evidence.NONE
    if context.is_continued:
        return Evidence.STRONG
    if _has_another_subject(part):
        return Evidence.WEAK if said & k.TYPICAL or context.is_presumed else Evidence.NONE
    if is_ours or said & (k.REMIND | k.QUOTE | k.HANDOFF) or part.unknown_words <= (_FEW_WORDS if acts else 1):
        return Evidence.STRONG
    if context.is_presumed and acts and not whole & k.THINGS:
        return Evidence.STRONG
    return Evidence.WEAK if acts or context.is_presumed or whole & (k.COMMA | k.IF | k.WAIT) else Evidence.NONE


def _has_another_subject(part: Part) -> bool:
    """The sentence opens on a portal, a courier or an agent, and never comes round to the conversation."""
    said = part.kinds
    first = part.sentence.statement.run.first(k.NOUNS | k.ACTIONS | k.IDLE | k.WAITS | k.CHAT)
    if not first or not first.kinds & (k.THING | k.STAFF | (k.PARTY if said & k.USER and not said & k.THEY else 0)):
        return False
    if first.start < part.run.start and said & k.USER:  # the opening belongs to a clause of its own
        return bool(first.kinds & k.PARTY)
    names_the_chat = said & k.CHAT and not (first.kinds & k.THING and not said & k.USER)
    return not (names_the_chat or said & k.QUOTE or (said & k.USER and said & k.ACTIONS and first.kinds & k.THING))


def _is_a_fixed_rule(said: Kinds, acts: bool) -> bool:
    if not acts:
        return not said & _BUSINESS
    is_a_target = said & k.WITHIN and not said & k.ENDINGS
    is_about_a_thing = said & k.THINGS and not said & (k.START | k.CHAT)
    return not is_a_target and not is_about_a_thing


def _of_vague_wait(part: Part, context: Context) -> Evidence:
    said, whole = part.kinds, part.sentence.kinds
    if whole & k.IDLE and said & k.ACTIONS:
        return Evidence.STRONG
    if not said & (k.ENDINGS | k.REMIND) or said & k.THINGS:
        return Evidence.NONE
    reminds_and_ends = whole & k.REMIND and whole & k.ENDINGS and whole & (k.THEN | k.AND | k.SO)
    is_framed = context.previous or context.frame & k.IDLE or said & k.FIXED
    if is_framed or _closes_the_chat(said) or (reminds_and_ends and not whole & k.THINGS):
        return Evidence.STRONG
    return Evidence.WEAK if whole & (k.USER | k.CHAT | k.IF) and not whole & k.THINGS else Evidence.NONE


def _is_likely(said: Kinds) -> bool:
    """The user fails to do something for a while, and the bot acts on it. A candidate that agrees settles it."""
    acts_like_a_timer = said & (k.REMIND | k.QUOTE | k.HANDOFF) or _closes_the_chat(said)
    return bool(said & k.MAYBE_SILENCE and acts_like_a_timer and not said & k.THINGS)


def _continues_a_step(part: Part, context: Context, acts: bool) -> bool:
    said, previous = part.kinds, context.previous
    before = previous.parts[-1].sentence if previous else None
    shares_line = before is not None and before.line == part.sentence.line
    if said & k.BEFORE_END:
        return not said & k.THINGS and bool(
            (shares_line or said & (k.ANNOUNCED | k.CHAT | k.QUOTE)) and (acts or shares_line)
        )
    if said & k.FROM_REMINDER and acts and not said & k.THINGS:
        return bool(previous or said & (k.TYPICAL | k.CHAT))
    if not previous or not before or not (previous.is_certain or context.is_presumed):
        return False
    if before is part.sentence:
        return acts or not said & _BUSINESS
    runs_on = shares_line or before.role == part.sentence.role != "prose"
    return _is_a_next_step(said, acts, runs_on) if not previous.ends else _is_another_timer(said, runs_on)


def _is_a_next_step(said: Kinds, acts: bool, runs_on: bool) -> bool:
    if not acts:
        return bool(said & (k.CHAINS | k.WAIT)) and not said & k.THINGS
    ends_after_a_thing = runs_on and said & k.FROM_EVENT and said & k.ENDINGS  # "10 minutes after the link, close"
    if said & k.CHAINS or ends_after_a_thing or _is_another_timer(said, runs_on):
        return True
    return not said & (_BUSINESS & ~k.FROM_EVENT) and bool(said & _CONTINUES or runs_on)


def _is_another_timer(said: Kinds, runs_on: bool) -> bool:
    """After a close the sequence is over, so a neighbour needs a timer's action and a timer's phrasing."""
    is_timed = said & k.TYPICAL and said & (_CONTINUES | _TIMES_IT)
    return bool(is_timed and (not said & k.THINGS or (runs_on and said & k.CHAT)))


def _is_framed(part: Part, context: Context, acts: bool) -> bool:
    """The sentence, its lead-in or its heading supplies the silence or the start."""
    said, sentence = part.kinds, part.sentence
    restarts_on_reply = sentence.kinds & k.RESTART and sentence.kinds & (k.USER | k.TIMER | k.TYPICAL)
    if (sentence.kinds & (k.IDLE | k.FIXED) or restarts_on_reply) and not sentence.kinds & (k.REFUSED | k.THING_ACTION):
        return not said & k.WITHIN if acts else bool(said & k.WAIT) and not said & _BUSINESS
    if not context.frame or not part.wait:
        return False
    is_over = context.previous is not None and context.previous.ends
    if sentence.role == "row" or (sentence.role == "item" and not part.wait.start and not is_over):
        return True
    if acts:
        is_timed = sentence.role != "prose" or said & (_TIMES_IT | _CONTINUES) or part.wait.start <= 2
        return bool(is_timed and (not said & _BUSINESS or said & (k.CHAT | k.REMIND | k.QUOTE | k.HANDOFF)))
    is_terse = said & _TIMES_IT and part.unknown_words <= _FEW_WORDS and not is_over
    return bool(said & k.WAIT or is_terse) and not said & _BUSINESS


def _opens_a_chain(part: Part, context: Context, acts: bool) -> bool:
    """Whatever "still no reply" follows was a rule about silence, even in words that the table lacks."""
    said, upcoming = part.kinds, context.upcoming
    if upcoming and upcoming.sentence is part.sentence and part.sentence.kinds & k.IDLE and upcoming.kinds & k.CHAINS:
        return not said & _BUSINESS
    is_business = said & (_BUSINESS & ~k.THING | k.ENDINGS) or (said & k.THING and not said & k.TYPICAL)
    return context.is_continued and not is_business and (acts or bool(said & k.USER))


def _looks_like_a_rule(part: Part, acts: bool) -> bool:
    """With no trigger that the tables know, it still has the shape of one."""
    said = part.kinds
    if _closes_the_chat(said) and not said & k.FROM_EVENT:
        return True
    if part.sentence.kinds & _BUSINESS:
        return bool(said & k.MAYBE_SILENCE and said & k.TYPICAL and not said & k.THING)
    if said & k.TYPICAL:
        is_timed = said & (k.AFTER | k.AFTERWARD | k.IF | k.EVERY | k.MARK | k.TOTAL | k.TIMER | k.NOT | k.LACK)
        return bool(is_timed or said & (k.USER | k.CHAT | k.MAYBE_SILENCE) or part.unknown_words <= 1)
    return (
        bool(acts and said & k.USER and said & (k.IF | k.MAYBE_SILENCE))
        or said & (k.TIMER | k.CHAT) == k.TIMER | k.CHAT
    )


def _could_be_meant(part: Part, context: Context, acts: bool) -> bool:
    """A candidate took it for a rule, and a model reads better than a table. Only plain business is denied it."""
    said = part.kinds
    if said & (k.TYPICAL | k.MAYBE_SILENCE) or context.previous or context.frame or context.is_continued:
        return True
    names_the_user = part.sentence.kinds & (k.USER | k.CHAT)
    return bool(acts and said & k.USER) if said & _BUSINESS else bool(acts or names_the_user)


def _closes_the_chat(said: Kinds) -> bool:
    return said & (k.CLOSE | k.CHAT) == k.CLOSE | k.CHAT
