"""What the fitted weights see of a wait. A change here calls for fitting them again."""

from collections.abc import Iterator, Sequence

from sopguard_validators.timers.opinion.words import MOST_WORDS, kind_names, pairs, pieces
from sopguard_validators.timers.rules.parts import Part
from sopguard_validators.timers.rules.steps import mode_of
from sopguard_validators.timers.syntax.sentences import Sentence

_BESIDE = 4
"""How many words on each side of a wait say what it counts from."""
_LEAD_IN = 6
"""How many sentences before a wait can be its heading or its table's header."""


def of_wait(part: Part, earlier: Part | None, sentences: Sequence[Sentence]) -> set[str]:
    """`earlier` is the wait before it in the SOP."""
    sentence, wait = part.sentence, part.wait
    assert wait is not None
    words, start, end = sentence.statement.words, part.run.start, part.run.end
    own = words[max(start, wait.start - MOST_WORDS // 2) : min(end, wait.end + MOST_WORDS // 2)]
    left, right = words[max(start, wait.start - _BESIDE) : wait.start], words[wait.end : min(end, wait.end + _BESIDE)]
    return {
        f"role={sentence.role}",
        f"unit={wait.unit}",
        f"mode={mode_of(part.kinds)}",
        f"action={part.actions}",
        *pieces("", own),
        *pairs(own),
        *pairs([*left[-1:], "#", *right[:1]]),
        *pieces("left ", left),
        *pieces("right ", right),
        *pieces("wait ", words[wait.start : wait.end]),
        *pieces("rest ", [*words[max(0, start - MOST_WORDS) : start], *words[end : end + MOST_WORDS]]),
        *kind_names("", part.kinds),
        *kind_names("sentence ", sentence.kinds),
        *_beside(part, earlier),
        *_around(part, sentences),
    }


def _beside(part: Part, earlier: Part | None) -> Iterator[str]:
    gap = part.sentence.index - earlier.sentence.index if earlier else _LEAD_IN
    if not earlier or not earlier.wait or not part.wait or gap > 2:
        yield "first"
        return
    place = "sentence" if not gap else "line" if earlier.sentence.line == part.sentence.line else f"gap {gap}"
    size = (part.wait.value > earlier.wait.value) - (part.wait.value < earlier.wait.value)
    yield f"follows {place}"
    yield f"size={size} after {earlier.actions[:1]}"
    yield f"size={size} {part.actions[:1]} after {earlier.actions[:1]}"
    yield f"mode={mode_of(part.kinds)} after {mode_of(earlier.kinds)}"
    yield from kind_names("earlier ", earlier.kinds)
    yield from kind_names(f"size={size} ", part.kinds)


def _around(part: Part, sentences: Sequence[Sentence]) -> Iterator[str]:
    """A heading or a lead-in can give the baseline, and the next sentence the action."""
    index, own_mode = part.sentence.index, mode_of(part.kinds)
    above = sentences[max(0, index - _LEAD_IN) : index][::-1]
    lead = next((each for each in above if not each.statement.durations and not each.is_blank), None)
    if lead:
        prefix = "lead " if own_mode or (part.sentence.role == "prose" and lead is not above[0]) else "frame "
        yield from pieces(prefix, lead.statement.words[:MOST_WORDS])
        yield from kind_names(prefix, lead.kinds)
    if not own_mode:
        stated = (mode_of(each.kinds) for each in (part.sentence, *above))
        yield f"inherits {next(filter(None, stated), None)}"
        yield from pieces("above ", above[0].statement.words[:MOST_WORDS] if above else ())
    if index + 1 < len(sentences) and part.run.end == len(part.sentence.statement.words):
        below = sentences[index + 1]
        prefix = "next " if below.statement.durations else "note " if part.actions else "deed "
        yield from kind_names(prefix, below.kinds)
        yield from pieces(prefix, below.statement.words[:MOST_WORDS] if prefix != "next " else ())
