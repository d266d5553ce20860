"""Decide whether a wait belongs to a timeout rule. Most durations in an SOP are business facts or staff targets."""

from dataclasses import dataclass
from enum import Enum, auto

from sopguard_validators.timers.cues import ACTIONS, ENDINGS, NOUNS, WAITS, Kinds, first_of, kinds
from sopguard_validators.timers.parts import Part
from sopguard_validators.timers.steps import FIXED, IDLE, Step, actions_of, mode_of

_DEFINITE = ENDINGS | kinds("remind", "bye", "quote")
_CHAINS = kinds("from_previous", "from_reminder", "still")
_CONTINUES = _CHAINS | kinds("before_end", "then", "total", "wait", "every", "more")
_OPENING = 6
_TERSE = 3
_TIMES_IT = kinds("after", "afterward", "at", "timer", "if", "every")
_THINGS = kinds("thing", "thing_action", "thing_silence")
_BUSINESS = _THINGS | kinds("within", "from_event", "announced", "other_silence")


class Evidence(Enum):
    NONE = auto()
    WEAK = auto()
    """It may be a timeout rule: the rules engine gives up, and a model's reading goes to review."""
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


def weigh(part: Part, context: Context) -> Evidence:
    acts = bool(actions_of(part))
    if (vetoed := _veto(part, context, acts)) is not None:
        return vetoed
    if not part.wait:
        return Evidence.STRONG
    if "vague" in part.wait.kinds:
        return _of_vague_wait(part, context)
    if part.kinds & IDLE:
        return _of_silence(part, context, acts)
    if mode_of(part.kinds) == "fixed":
        return _of_fixed(part, acts)
    if context.is_presumed and _is_likely(part):
        return Evidence.STRONG
    if _continues_a_step(part, context, acts) or _is_framed(part, context, acts) or _opens_a_chain(part, context, acts):
        return Evidence.STRONG
    return Evidence.WEAK if _looks_like_a_rule(part, context, acts) else Evidence.NONE


def _is_likely(part: Part) -> bool:
    """The user fails to do something for a while, and the bot acts on it. A candidate that agrees settles it."""
    said = part.kinds
    return (
        "maybe_silence" in said
        and not said & _THINGS
        and bool(said & kinds("remind", "quote", "handoff") or said >= kinds("close", "chat"))
    )


def _veto(part: Part, context: Context, acts: bool) -> Evidence | None:
    """Rules that are negated, or about someone else's silence, and times of day."""
    said = part.kinds
    if "refused" in said and not acts:
        return (
            Evidence.WEAK
            if context.is_presumed and said & kinds("until", "before", "unless", "silence") and "dont" not in said
            else Evidence.NONE
        )
    if "past" in part.sentence.kinds and not context.is_presumed:
        return Evidence.NONE
    if part.wait and "clock" in part.wait.kinds and not (said | context.frame) & (IDLE | FIXED | kinds("timer")):
        return Evidence.NONE
    if said & IDLE:
        return None
    if "other_silence" in said and "party" in said and context.is_presumed and acts:
        return Evidence.WEAK
    if "other_silence" in said or ("thing_action" in said and not acts):
        return Evidence.NONE
    if "thing_silence" in said:
        return Evidence.WEAK if said & kinds("remind", "quote") and context.is_presumed else Evidence.NONE
    return None


def _of_silence(part: Part, context: Context, acts: bool) -> Evidence:
    said, whole = part.kinds, part.sentence.kinds
    if (context.previous and said & _CHAINS) or _is_continued(context):
        return Evidence.STRONG
    in_context = bool(context.previous or context.frame)
    is_ours = in_context or bool(whole & kinds("user", "chat"))
    if not acts and (whole & kinds("refused", "thing_action") or said & _THINGS):
        return Evidence.WEAK if context.is_presumed and is_ours and "refused" not in whole else Evidence.NONE
    if _has_another_subject(part):
        return Evidence.WEAK if acts or context.is_presumed else Evidence.NONE
    if said & kinds("remind", "quote", "handoff") or is_ours:
        return Evidence.STRONG
    return Evidence.STRONG if part.unknown_words <= (_TERSE if acts else 1) else Evidence.WEAK


def _has_another_subject(part: Part) -> bool:
    """The sentence opens on a portal, a courier or an agent, and does not go on to the conversation."""
    first = first_of(part.sentence.cues[:_OPENING], NOUNS | ACTIONS | IDLE | WAITS | kinds("chat", "if"))
    is_other = first is not None and bool(
        first.kinds & kinds("thing", "staff") or ("party" in first.kinds and "user" in part.kinds)
    )
    return is_other and not part.kinds & kinds("chat", "quote") and not part.kinds >= kinds("user", "remind")


def _of_fixed(part: Part, acts: bool) -> Evidence:
    said = part.kinds
    if not acts:
        return Evidence.NONE if said & _BUSINESS else Evidence.STRONG
    is_a_target = "within" in said and not said & ENDINGS
    is_only_hinted = "start" not in said and "chat" not in said and bool(said & (_THINGS | kinds("refused")))
    return Evidence.NONE if is_a_target or is_only_hinted else Evidence.STRONG


def _of_vague_wait(part: Part, context: Context) -> Evidence:
    said, whole = part.kinds, part.sentence.kinds
    if whole & IDLE and said & ACTIONS:
        return Evidence.STRONG
    if not said & (ENDINGS | kinds("remind")) or said & _THINGS:
        return Evidence.NONE
    is_sequence = "remind" in whole and whole & ENDINGS and len(part.sentence.words) < 30
    in_context = context.previous or context.frame & IDLE or said & FIXED or is_sequence
    return Evidence.STRONG if in_context or said >= kinds("close", "chat") else Evidence.NONE


def _continues_a_step(part: Part, context: Context, acts: bool) -> bool:
    said, previous = part.kinds, context.previous
    if "before_end" in said and not said & _THINGS:
        is_beside = previous is not None and previous.parts[-1].sentence.line == part.sentence.line
        return (
            "announced" in said
            and (acts or is_beside)
            or (acts and (is_beside or bool(said & kinds("step", "chat", "quote"))))
        )
    if "from_reminder" in said and acts and not said & _THINGS:
        return bool(previous or said & (_DEFINITE | kinds("chat")))
    if previous is None:
        return False
    before = previous.parts[-1].sentence
    if before is part.sentence:
        return acts or not said & _BUSINESS
    is_over = previous.ends
    runs_on = before.line == part.sentence.line or (before.role == part.sentence.role != "prose")
    if not acts:
        return not is_over and not said & _THINGS and bool(said & (_CHAINS | kinds("wait")))
    if said & _CHAINS:
        return not is_over or bool(said & _DEFINITE)
    if said & _DEFINITE and said & (_CONTINUES | _TIMES_IT):
        return not said & _THINGS or (runs_on and "chat" in said)
    return not is_over and not said & (_BUSINESS - kinds("from_event")) and bool(said & _CONTINUES or runs_on)


def _is_framed(part: Part, context: Context, acts: bool) -> bool:
    """The sentence, its lead-in or its heading supplies the silence or the start."""
    said, sentence = part.kinds, part.sentence
    if sentence.kinds & (IDLE | FIXED | kinds("restart")) and not sentence.kinds & kinds("refused", "thing_action"):
        return (acts and not said & kinds("within")) or bool(not said & _BUSINESS and "wait" in said)
    if not context.frame:
        return False
    is_listed = sentence.role in ("row", "item", "heading")
    if acts:
        is_timed = (
            is_listed or bool(said & (_TIMES_IT | _CONTINUES)) or (part.wait is not None and part.wait.start <= 2)
        )
        return is_timed and (
            not said & _BUSINESS or bool(said & kinds("chat", "remind", "quote")) or sentence.role == "row"
        )
    is_over = context.previous is not None and context.previous.ends
    is_terse = len(sentence.words) <= 3 * _TERSE and bool(said & _TIMES_IT) and not is_over
    return not said & _BUSINESS and ("wait" in said or sentence.role == "row" or is_terse)


def _opens_a_chain(part: Part, context: Context, acts: bool) -> bool:
    """Whatever "still no reply" follows was a rule about silence, even in words that the table lacks."""
    upcoming = context.upcoming
    if upcoming and upcoming.sentence is part.sentence and part.sentence.kinds & IDLE and upcoming.kinds & _CHAINS:
        return not part.kinds & _BUSINESS
    is_ours = not part.kinds & (_BUSINESS - kinds("thing") | ENDINGS) and (acts or "user" in part.kinds)
    return is_ours and _is_continued(context) and ("thing" not in part.kinds or bool(part.kinds & _DEFINITE))


def _is_continued(context: Context) -> bool:
    following = context.upcoming.kinds if context.upcoming else frozenset()
    return bool(following & _CHAINS and (following & IDLE or following >= kinds("close", "chat")))


def _looks_like_a_rule(part: Part, context: Context, acts: bool) -> bool:
    said = part.kinds
    if context.is_presumed:
        is_marked = bool(said & _DEFINITE) or "maybe_silence" in said
        has_company = bool(context.previous or context.frame or _is_continued(context))
        is_hinted = acts or bool(part.sentence.kinds & kinds("user", "chat"))
        return is_marked or has_company or (is_hinted and not said & _BUSINESS) or (acts and "user" in said)
    if said >= kinds("close", "chat") and "from_event" not in said:
        return True
    if part.sentence.kinds & _BUSINESS:
        return "maybe_silence" in said and bool(said & _DEFINITE) and "thing" not in said
    if said & _DEFINITE:
        return bool(said & kinds("after", "afterward", "if", "every", "user", "chat", "maybe_silence", "not", "lack"))
    if "say" in said and said >= kinds("if", "user"):
        return True
    return ("maybe_silence" in said and acts) or said >= kinds("timer", "chat")
