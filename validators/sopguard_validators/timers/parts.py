"""Cut a sentence into parts of one wait each, keeping every action with the wait that it belongs to."""

from dataclasses import dataclass
from itertools import pairwise

from sopguard_validators.text.passages import Span
from sopguard_validators.timers.cues import (
    ACTIONS,
    BREAKS,
    ENDINGS,
    WAITS,
    Cue,
    Kinds,
    first_of,
    kinds,
    kinds_of,
)
from sopguard_validators.timers.sentences import Sentence

_DEEDS = ACTIONS | kinds("quote", "refused", "thing_action")
_LEADS_A_WAIT = kinds(
    "after", "at", "if", "wait", "from_previous", "from_reminder", "still", "silence", "user", "every"
)
_TRAILS_A_WAIT = kinds("count", "quote")


@dataclass(slots=True, eq=False)
class Part:
    """The words of a sentence from `start` up to `end`."""

    sentence: Sentence
    start: int
    end: int
    cues: list[Cue]
    kinds: Kinds
    wait: Cue | None

    @property
    def unknown_words(self) -> int:
        """How many of its words are in no table. The more there are, the less the reading can be trusted."""
        known = {index for cue in self.cues for index in range(cue.start, cue.end)}
        common, words = self.sentence.spoken[0].common, self.sentence.words
        unknown = [words[at] for at in range(self.start, self.end) if at not in known and words[at] not in common]
        return round(sum(1 if len(word) > 2 else 0.5 * (not word.isascii()) for word in unknown if word.isalpha()))

    @property
    def span(self) -> Span:
        return self.sentence.locate(self.start, self.end)


def parts_of(sentence: Sentence) -> list[Part]:
    cues = sentence.cues
    waits = [index for index, cue in enumerate(cues) if not WAITS.isdisjoint(cue.kinds)]
    cuts = [0]
    for (left, right), limit in zip(pairwise(waits), [*waits[2:], len(cues)], strict=False):
        cuts.append(_best_cut(cues, cuts[-1], left, right, limit))
    if waits and (cut := _unstated_step(cues, cuts[-1], waits[-1])):
        cuts.append(cut)
    parts = []
    for first, end in pairwise([*cuts, len(cues)]):
        own = cues[first:end]
        start, stop = cues[first].start if first else 0, cues[end].start if end < len(cues) else len(sentence.words)
        parts.append(Part(sentence, start, stop, own, kinds_of(own), first_of(own, WAITS)))
    return parts


def _best_cut(cues: list[Cue], first: int, left: int, right: int, limit: int) -> int:
    """The cue between two waits at which the second part begins: both sides should keep an action."""
    deeds = [index for index in range(first, limit) if cues[index].kinds & _DEEDS]

    def merit(cut: int) -> float:
        here = cues[cut].kinds
        strength = 3 if "stop" in here else 2.5 if "then" in here else 1.5 if "comma" in here else 1
        after = cues[cut + 1].kinds
        return (
            strength
            + 4 * bool(deeds and deeds[0] < cut)
            + 3 * bool(deeds and deeds[-1] > cut)
            + bool(after & (_LEADS_A_WAIT | WAITS | kinds("and", "then")))
            - 2 * bool(first_of(cues[cut + 1 : cut + 3], _TRAILS_A_WAIT) and cut + 2 < right)
        )

    breaks = [index for index in range(left + 1, right) if cues[index].kinds & BREAKS]
    if breaks:
        return max(breaks, key=merit)
    cut = right
    while cut - 1 > left and cues[cut - 1].kinds & _LEADS_A_WAIT:
        cut -= 1
    return cut


def _unstated_step(cues: list[Cue], first: int, wait: int) -> int | None:
    """ "Remind after 5 minutes; if still silent, close" has a second step, whose wait nobody gave."""
    for index in range(wait + 1, len(cues)):
        if cues[index].kinds & BREAKS and first_of(cues[first:index], kinds("say", "remind", "quote")):
            rest, earlier = cues[index:], kinds_of(cues[first:index])
            silence, ending = first_of(rest, kinds("silence")), first_of(rest, ENDINGS)
            if silence and ending and silence.start < ending.start and not earlier & kinds("wait", "every", "close"):
                return index
            return None
    return None
