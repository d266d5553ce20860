"""Tag the words of one sentence. This is the only step that consults a language; all later ones see kinds alone."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import compress, count, repeat
from operator import attrgetter
from typing import NamedTuple, cast

from sopguard_validators.languages.phrases import Phrases, longest
from sopguard_validators.languages.tables import Language
from sopguard_validators.text.durations import Duration
from sopguard_validators.text.numbers import number_among
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.cues import NOTHING, Cue, Kinds, kinds

QUOTE = "\ufffc"
"""Stands for a whole quotation, so that nothing inside a message is read as a rule."""

_PUNCTUATION: dict[str, Kinds] = {
    **dict.fromkeys([*",:()|=->、→⇒➡➔➜▶·•【】", "->", "=>", "-->"], kinds("comma")),
    **dict.fromkeys(";.?!。؛", kinds("stop")),
    "+": kinds("more"),
    QUOTE: kinds("quote"),
}
_CLOCK = re.compile(r"\d\d?(?::\d\d){1,2}")
_INSIDE_DURATION = kinds("more", "every", "silence", "running", "at")
_DURATION, _VAGUE, _NUMBER = kinds("duration"), kinds("vague"), kinds("number")


class _Opening(NamedTuple):
    """What can begin with a word."""

    phrases: list[Phrases[str]]
    is_number: bool
    punctuation: Kinds


def tag(
    words: Sequence[str], spoken: tuple[Language, ...], durations: Sequence[Duration], quotes: Sequence[Span]
) -> list[Cue]:
    cues = list(_phrases(words, spoken))
    for cue, quote in zip((cue for cue in cues if "quote" in cue.kinds), quotes, strict=False):
        cue.quote = quote
    if not durations:
        return cues
    taken = {index for duration in durations for index in range(*duration.span)}
    cues = [cue for cue in cues if cue.start not in taken or _survives(cue, taken)]
    numbered = {cue.end for cue in cues if "step" in cue.kinds or "remind" in cue.kinds}
    for duration in durations:
        cue = Cue(*duration.span, _DURATION, duration.seconds, duration.unit)
        if (
            duration.up_to is not None and cue.start in numbered and duration.seconds < 5 * duration.unit
        ):  # "step 2 - 5 min" is no range
            cue.value = duration.up_to
        elif duration.up_to is not None:
            cue.kinds = _VAGUE
        cues.append(cue)
    return sorted(cues, key=attrgetter("start"))


def _survives(cue: Cue, taken: set[int]) -> bool:
    """The "more" of "5 more minutes" still counts, as does a phrase that runs on past the unit."""
    return not _INSIDE_DURATION.isdisjoint(cue.kinds) or (cue.end - 1 not in taken and "vague" not in cue.kinds)


def _phrases(words: Sequence[str], spoken: tuple[Language, ...]) -> Iterator[Cue]:
    openings = list(map(_opening, words, repeat(spoken)))
    done = 0
    for start, opening in compress(zip(count(), openings), openings):
        if start < done or opening is None:
            continue
        if found := longest(opening.phrases, words, start + 1):
            done = found[0]
            if found[1] != "other":
                yield Cue(start, done, _kinds(found[1]))
        elif opening.punctuation:
            yield Cue(start, start + 1, opening.punctuation)
        elif opening.is_number and (cue := _number(words, start, spoken)):
            done = cue.end
            yield cue


def _number(words: Sequence[str], start: int, spoken: tuple[Language, ...]) -> Cue | None:
    if _CLOCK.fullmatch(words[start]):
        seconds = sum(int(part) * 60**place for place, part in enumerate(reversed(words[start].split(":"))))
        return Cue(start, start + 1, kinds("clock"), seconds)
    found = number_among(words, start, spoken)
    is_article = found and found[1] == 1 and not words[start].isdecimal()
    return Cue(start, found[0], _NUMBER, float(found[1])) if found and not is_article else None


@lru_cache(maxsize=1 << 15)
def _opening(word: str, spoken: tuple[Language, ...]) -> _Opening | None:
    # A common word of the sentence's own language is never looked up in another: Portuguese "no" is not English "no".
    candidates = spoken[:1] if word in spoken[0].common else spoken
    opening = _Opening(
        [node for language in candidates for node in language.timer_words.after(word)],
        word[0].isdecimal() or any(language.numbers.after(word) for language in candidates),
        _PUNCTUATION.get(word, NOTHING),
    )
    return opening if any(opening) else None


@cache
def _kinds(keys: str) -> Kinds:
    return cast(Kinds, frozenset(keys.split()))
