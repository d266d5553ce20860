"""What the reader sees in a sentence: words and phrases, each tagged with the kinds that its language table gives it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sopguard_validators.text.passages import Span

TableKind: TypeAlias = Literal[
    "user", "they", "between", "same", "ignored", "party", "staff", "chat", "thing",
    "silence", "other_silence", "reply", "receive", "lack", "not", "not_after", "dont", "refused", "kept_open",
    "last", "begin", "start", "running", "regardless", "restart", "cap", "unresolved", "timer",
    "more", "later", "then", "still", "total", "stacked", "after", "afterward", "at", "mark", "within", "before", "until", "wait",
    "every", "repeat", "times", "twice", "thrice", "first", "second", "third", "step", "vague",
    "say", "remind", "bye", "close", "handoff", "route", "soon", "label",
    "if", "and", "so", "unless", "qualifier", "only", "past", "other",
]  # fmt: skip
"""The keys of a table's `[timers]` section."""

Kind: TypeAlias = (
    TableKind
    | Literal[
        "comma", "stop", "quote", "number", "clock", "duration", "count", "unstated",
        "last_message", "maybe_silence", "thing_silence", "thing_action",
        "from_reminder", "from_previous", "from_event", "before_end", "announced",
    ]
)  # fmt: skip
"""Those, and the kinds that the reader works out from punctuation, digits and neighbouring cues."""

Kinds: TypeAlias = frozenset[Kind]


def kinds(*names: Kind) -> Kinds:
    return frozenset(names)


NOTHING = kinds()
NOUNS = kinds("user", "party", "staff", "thing")
MESSAGES = kinds("say", "remind", "bye")
ENDINGS = kinds("close", "handoff")
ACTIONS = MESSAGES | ENDINGS
WAITS = kinds("duration", "vague")
BREAKS = kinds("comma", "so", "stop", "and", "then")


@dataclass(slots=True, eq=False)
class Cue:
    """`start` and `end` count words. Its kinds change as the words around it settle what it means."""

    start: int
    end: int
    kinds: Kinds
    value: float = 0
    """A number, a count, or a duration's seconds. A duration with no unit keeps its bare number."""
    unit: int = 0
    quote: Span | None = None

    def become(self, *names: Kind) -> None:
        self.kinds = frozenset(names)


def kinds_of(cues: Iterable[Cue]) -> Kinds:
    return NOTHING.union(*[cue.kinds for cue in cues])


def first_of(cues: Iterable[Cue], wanted: Kinds) -> Cue | None:
    for cue in cues:
        if not wanted.isdisjoint(cue.kinds):
            return cue
    return None


def following(cues: Sequence[Cue], index: int, words: int) -> list[Cue]:
    """The cues that begin within so many words after this one."""
    return [cue for cue in cues[index + 1 : index + 2 + words] if cue.start - cues[index].end <= words]


def preceding(cues: Sequence[Cue], index: int, words: int) -> list[Cue]:
    """The cues that end within so many words before this one, nearest first."""
    return [cue for cue in reversed(cues[max(0, index - 1 - words) : index]) if cues[index].start - cue.end <= words]


def clauses(cues: Iterable[Cue]) -> list[list[Cue]]:
    """The runs of cues between commas and conjunctions."""
    found: list[list[Cue]] = [[]]
    for cue in cues:
        if BREAKS.isdisjoint(cue.kinds):
            found[-1].append(cue)
        elif found[-1]:
            found.append([])
    return found
