"""Part a passage's cues into clauses, one for each wait, and find the actions of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sopguard_validators.timers.cues import Cue, Kind
from sopguard_validators.timers.rules import Rule, first_that_applies

VERBS = ("say", "remind", "bye", "close", "handoff", "route", "label")
ACTIONS = (*VERBS, "quotation")
BREAKS = ("comma", "stop", "and", "then")


@dataclass(frozen=True, slots=True)
class Place:
    """One cue among those of its sentence."""

    cues: Sequence[Cue]
    index: int

    @property
    def cue(self) -> Cue:
        return self.cues[self.index]

    def follows(self, *kinds: Kind, within: int = 0) -> bool:
        """Whether such a cue comes before this one, with at most `within` words and no break between them."""
        for other in reversed(self.cues[: self.index]):
            if self.cue.first_word - other.end_word > within or other.is_(*kinds, *BREAKS):
                return other.is_(*kinds) and self.cue.first_word - other.end_word <= within
        return False

    def precedes(self, *kinds: Kind, within: int = 0) -> bool:
        for other in self.cues[self.index + 1 :]:
            if other.first_word - self.cue.end_word > within or other.is_(*kinds, *BREAKS):
                return other.is_(*kinds) and other.first_word - self.cue.end_word <= within
        return False


def _counts_from_it(at: Place) -> bool:
    before = [cue for cue in at.cues[: at.index] if not cue.is_("step", "first", "second", "third", "last", "they")]
    introduced = (
        at.follows("after", within=2)
        and before[-1].is_("after")
        and not at.precedes("chat", "user")
        and not before[-2:][0].is_("silence", "lack")
    )
    return (
        introduced
        or at.precedes("afterward", within=1)
        or at.precedes("ignored", within=3)
        or at.follows("ignored", within=1)
    )


def _is_forbidden(at: Place) -> bool:
    """A "do not" reaches to the next break, unless it is the user who does not reply."""
    if at.follows("not", "lack", within=1) and not at.follows("reply"):
        return True
    for index in range(at.index - 1, -1, -1):
        if at.cues[index].is_("dont"):
            return not Place(at.cues, index).precedes("reply", "silence", "wait", within=1)
        if at.cues[index].is_(*BREAKS):
            break
    return False


MENTIONS: tuple[Rule[Place, Kind], ...] = (
    Rule(
        "a reply that the user does not give",
        "silence",
        lambda at: (
            at.cue.is_("reply") and (at.follows("not", "lack", "dont", within=3) or at.precedes("not_after", within=3))
        ),
        "If the user sends no message for 5 minutes, close the chat.",
        "After 5 idle minutes, send a message.",
    ),
    Rule(
        "the user's last message",
        "last_message",
        lambda at: at.cue.is_("reply") and (at.follows("last", within=2) or at.precedes("last", within=1)),
        "Close the chat 5 minutes after the user's last message.",
        "After 5 idle minutes, send a message.",
    ),
    Rule(
        "a forbidden action",
        "forbidden",
        lambda at: at.cue.is_(*VERBS) and _is_forbidden(at),
        "After 5 idle minutes, remind them, but do not close the chat.",
        "If they do not reply in 5 minutes, close the chat.",
    ),
    Rule(
        "an ending that a wait leads up to",
        "before_end",
        lambda at: (
            at.cue.is_("close", "handoff")
            and (
                (at.follows("before", within=3) and any(cue.is_("duration") for cue in at.cues[: at.index][-4:]))
                or (
                    at.precedes("before", within=4)
                    and any(cue.is_("duration") for cue in at.cues[at.index :][:4])
                    and not at.follows("duration", within=3)
                )
            )
        ),
        "Close idle chats after 9 minutes. Warn them 2 minutes before closing.",
        "After 9 idle minutes, say goodbye before closing.",
    ),
    Rule(
        "an earlier step that a wait counts from",
        "from_previous",
        lambda at: (
            at.cue.is_("remind", "say", "handoff", "step", "first", "second", "third", "quotation")
            and _counts_from_it(at)
        ),
        "… Close the chat 20 minutes after the reminder.",
        "… After 20 idle minutes remind them again.",
    ),
    Rule(
        "a phrase that holds a unit of time",
        "other",
        lambda at: at.cue.is_("duration") and any(cue.is_("close") and cue.span.holds(at.cue.span) for cue in at.cues),
        "After 5 idle minutes, call it a day.",
        "After a day of silence, close the chat.",
    ),
    Rule(
        "an ending that is only announced",
        "other",
        lambda at: (
            at.cue.is_("close", "handoff")
            and at.follows("soon", within=4)
            and any(cue.is_("say", "remind") for cue in at.cues[: at.index])
        ),
        "After 5 idle minutes, say that the chat is about to close.",
        "After 5 idle minutes, say goodbye and close the chat.",
    ),
    Rule(
        "the start of the conversation",
        "start",
        lambda at: (
            at.cue.is_("begin")
            and (at.follows("after", within=3) or at.precedes("afterward", within=1))
            and not (at.follows("silence", within=2) or at.precedes("silence", within=2))
        ),
        "Close the chat 20 minutes after it began.",
        "Close the chat 20 minutes after the silence began.",
    ),
)
"""Words that speak of something else than an action to take now. The cue gets the rule's kind instead of its own."""


@dataclass(frozen=True, slots=True)
class Clause:
    cues: tuple[Cue, ...] = ()
    why: tuple[str, ...] = ()

    @property
    def wait(self) -> Place | None:
        return next((Place(self.cues, index) for index, cue in enumerate(self.cues) if cue.is_("wait_of_step")), None)

    @property
    def acts(self) -> bool:
        return self.has(*ACTIONS)

    @property
    def seconds(self) -> int | None:
        return next((cue.wait.seconds for cue in self.cues if cue.wait and cue.is_("wait_of_step")), None)

    @property
    def opens_list(self) -> bool:
        return bool(self.cues) and self.cues[-1].is_("colon")

    def has(self, *kinds: Kind) -> bool:
        return any(cue.is_(*kinds) for cue in self.cues)

    def places(self, *kinds: Kind) -> list[Place]:
        return [Place(self.cues, index) for index, cue in enumerate(self.cues) if cue.is_(*kinds)]

    def __add__(self, other: "Clause") -> "Clause":
        shift = self.cues[-1].end_word + 9 if self.cues else 0
        moved = (cue._replace(first_word=cue.first_word + shift, end_word=cue.end_word + shift) for cue in other.cues)
        return Clause((*self.cues, *moved), (*self.why, *other.why))


def _is_restated(at: Place) -> bool:
    earlier = [index for index, cue in enumerate(at.cues[: at.index]) if cue.is_("duration")]
    if not earlier:
        return False
    between = at.cues[earlier[-1] + 1 : at.index]
    depth = sum(cue.is_("bracket") - cue.is_("unbracket") for cue in between)
    until_break = next((n for n, cue in enumerate(at.cues[at.index :]) if cue.is_("unbracket", "stop")), 99)
    acts = any(cue.is_(*VERBS, "quotation") for cue in at.cues[at.index :][:until_break])
    if depth > 0 and not acts:
        return True
    return (
        at.cue.is_("duration")
        and not any(cue.is_(*VERBS, "quotation", "stop") for cue in between)
        and any(cue.is_("total") for cue in at.cues[max(earlier[-1], at.index - 2) : at.index + 3])
    )


WAITS: tuple[Rule[Place, Kind], ...] = (
    Rule(
        "a wait said again in other terms",
        "restated",
        lambda at: (
            at.cue.is_("duration", "number") and not at.precedes("times", "remind", within=1) and _is_restated(at)
        ),
        "… After another 5 minutes (15 minutes in total), close the chat.",
        "… After 15 minutes in total, close the chat.",
    ),
    Rule(
        "a wait that a message speaks of",
        "restated",
        lambda at: (
            at.cue.is_("duration")
            and any(cue.is_("duration") for cue in at.cues[: at.index])
            and at.follows("say", "remind", within=9)
            and not at.follows("after", "every", "mark", within=2)
            and not any(cue.is_("close", "handoff", "quotation") for cue in at.cues[at.index :])
            and not at.precedes("later", "after", "afterward", "before", within=1)
        ),
        "After 10 idle minutes, tell them that the seat is held for 30 minutes.",
        "After 10 idle minutes remind them, and again after 30 minutes.",
    ),
    Rule(
        "a duration",
        "wait_of_step",
        lambda at: at.cue.is_("duration"),
        "Close the chat after 5 idle minutes.",
        "Close idle chats at some point.",
    ),
    Rule(
        "a count of repeats",
        "count",
        lambda at: (
            at.cue.is_("number")
            and (at.precedes("times", "remind", "say", within=1) or at.follows("times") or _limits_a_repeat(at))
        ),
        "Remind a silent user every 5 minutes, 3 times.",
        "… Wait 5 more, then close the chat.",
    ),
    Rule(
        "a number that leaves out its unit",
        "wait_of_step",
        lambda at: (
            at.cue.is_("number")
            and not at.follows("step", "from_previous")
            and (at.cue.first_word > 0 or at.cue.is_("unitless") or at.precedes("more"))
            and (
                at.follows("more", "after", "mark", "wait", "at", within=1)
                or at.precedes("more", "later", "silence", "total", within=1)
                or _is_listed(at)
                or _stands_alone(at)
            )
        ),
        "… Wait 5 more, then close the chat.",
        "… Close the chat 5 minutes after step 1.",
    ),
)
"""Which durations and numbers are the wait of a step."""


def _limits_a_repeat(at: Place) -> bool:
    is_small = at.cue.wait is not None and at.cue.wait.number <= 6
    return (
        is_small
        and any(cue.is_("every", "repeat", "cap") for cue in at.cues)
        and not at.follows("step", "mark")
        and not at.precedes("duration", within=1)
        and at.cue.first_word > 0
    )


def _is_listed(at: Place) -> bool:
    """As the 15 of "at 15, 30 and 45 minutes"."""
    joiner, following = (*at.cues[at.index + 1 : at.index + 3], at.cue, at.cue)[:2]
    return (
        joiner.is_("comma", "and")
        and following.wait is not None
        and following.first_word == at.cue.end_word + 1
        and not joiner.is_("colon", "bracket")
        and at.index > 0
        and at.follows("comma", "and", "at", "after", "mark")
    )


def _stands_alone(at: Place) -> bool:
    """As a table's cell does, or a setting's value."""
    ends = at.cue.end_word == at.cues[-1].end_word or at.precedes("comma")
    return at.cue.is_("unitless") and ends and (at.cue.first_word == 0 or at.follows("comma"))


def clauses_of(cues: Sequence[Cue]) -> Iterator[Clause]:
    """The clauses of one sentence. A "stop" inside it, such as a semicolon, always parts two."""
    why: list[str] = []
    for rules in (MENTIONS, WAITS):
        decided = [first_that_applies(rules, Place(cues, index)) for index in range(len(cues))]
        pairs = zip(cues, decided, strict=True)
        cues = [cue._replace(kinds=frozenset({rule.gives})) if rule else cue for cue, rule in pairs]
        why += (rule.name for rule in decided if rule)
    stops = [0, *(index + 1 for index, cue in enumerate(cues) if cue.is_("stop")), len(cues)]
    for start, end in pairwise(stops):
        part = cues[start:end]
        for first, last in pairwise([0, *_cuts(part), len(part)]):
            if first < last:
                yield Clause(tuple(part[first:last]), tuple(dict.fromkeys(why)))


def _cuts(cues: Sequence[Cue]) -> Iterator[int]:
    """Between two waits, the break that leaves each with an action of its own."""
    waits = [index for index, cue in enumerate(cues) if cue.is_("wait_of_step")]

    def acts(start: int, end: int) -> bool:
        return any(cue.is_(*ACTIONS) for cue in cues[start:end])

    start = 0
    for left, right, beyond in zip(waits, waits[1:], [*waits[2:], len(cues)], strict=False):
        places = [index for index in range(left + 1, right + 1) if index == right or cues[index].is_(*BREAKS, "if")]
        if acts(start, left):  # "remind after 5 minutes, and close after 10"
            start = next(
                (
                    index
                    for index in places
                    if cues[index].is_("and", "then", "comma") and _opens_step(cues, index, right)
                ),
                places[-1],
            )
        else:
            start = max(
                places,
                key=lambda index: (
                    acts(left, index) + acts(index, beyond) + cues[index].is_(*BREAKS, "if"),
                    not acts(index, right),
                    -index,
                ),
            )
        yield start


def _opens_step(cues: Sequence[Cue], index: int, wait: int) -> bool:
    """A quotation that comes before the next verb is the earlier step's message."""
    return not next((cue.is_("quotation") for cue in cues[index:wait] if cue.is_(*ACTIONS)), False)
