"""Tag the words of one sentence. This is the only step that consults a language; all later ones see kinds alone."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, reduce
from itertools import compress, count, repeat
from operator import attrgetter, or_
from typing import NamedTuple

from sopguard_validators.languages.phrases import Phrases, longest
from sopguard_validators.languages.tables import Language
from sopguard_validators.text.durations import Duration, can_be_unit
from sopguard_validators.text.numbers import number_among
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Cue, Run
from sopguard_validators.timers.syntax.kinds import Kinds

QUOTE = "\ufffc"
"""Stands for a whole quotation, so that nothing inside a message is read as a rule."""

_PUNCTUATION = {
    **dict.fromkeys([*",:()|/=->、→⇒➡➔➜▶·•【】", "->", "=>", "-->"], k.COMMA),
    **dict.fromkeys(";.?!。؛", k.STOP),
    "+": k.MORE,
    QUOTE: k.QUOTE,
}
_CLOCK = re.compile(r"\d\d?(?::\d\d){1,2}")
_MOST_STEPS = 4
_LONGEST_ABBREVIATION = 4


class _Opening(NamedTuple):
    """What can begin with a word."""

    phrases: list[Phrases[str]]
    is_number: bool
    punctuation: Kinds
    joins_and: bool
    """Whether it is a known word with an "and" written onto its front, as Arabic does."""


def tag(words: Sequence[str], spoken: tuple[Language, ...], durations: Sequence[Duration]) -> Run:
    cues = list(_phrases(words, spoken))
    idioms = {index for cue in cues if cue.kinds & k.ENDINGS for index in range(cue.start + 1, cue.end)}
    durations = [_with_its_stop(each, words) for each in durations if each.span.start not in idioms]  # "call it a day"
    if durations:
        taken = {index for duration in durations for index in range(*duration.span)}
        cues = [cue for cue in cues if cue.start not in taken or _outlives_duration(cue, taken)]
        numbered = {cue.end for cue in cues if cue.kinds & (k.STEP | k.REMIND)}
        cues += [_duration(duration, duration.span.start in numbered) for duration in durations]
        cues.sort(key=attrgetter("start"))
    return Run(cues, 0, len(words))


def possible_kinds(words: Sequence[str], spoken: tuple[Language, ...]) -> Kinds:
    """Every kind that tagging could find, and some more, at a small part of the cost."""
    return reduce(or_, map(_possible_kinds(spoken), words), 0)


def _with_its_stop(duration: Duration, words: Sequence[str]) -> Duration:
    """The stop in "10 Min. nach der Erinnerung" belongs to the unit, and parts no clauses."""
    start, end = duration.span
    is_abbreviated = end + 1 < len(words) and words[end] == "." and len(words[end - 1]) <= _LONGEST_ABBREVIATION
    return duration._replace(span=Span(start, end + 1)) if is_abbreviated else duration


def _duration(duration: Duration, follows_a_label: bool) -> Cue:
    if duration.up_to is None:
        return Cue(*duration.span, k.DURATION, duration.seconds, duration.unit)
    if follows_a_label and duration.seconds <= _MOST_STEPS * duration.unit:  # "step 2 - 5 min" is no range
        return Cue(duration.span.start + 2, duration.span.end, k.DURATION, duration.up_to, duration.unit)
    return Cue(*duration.span, k.VAGUE, duration.seconds, duration.unit)


def _outlives_duration(cue: Cue, taken: set[int]) -> bool:
    """The "more" of "5 more minutes" still counts, as does a phrase that runs on past the unit."""
    if cue.kinds & (k.MORE | k.EVERY | k.SILENCE | k.RUNNING | k.AT):
        return True
    return cue.end - 1 not in taken and not cue.kinds & k.VAGUE


def _phrases(words: Sequence[str], spoken: tuple[Language, ...]) -> Iterator[Cue]:
    openings = list(map(_opening, words, repeat(spoken)))
    quotations = count()
    done = 0
    for start, opening in compress(enumerate(openings), openings):
        if start < done or opening is None:
            continue
        if found := longest(opening.phrases, words, start + 1):
            done = found[0]
            if opening.joins_and and _kinds(found[1]) & (k.ACTIONS | k.IF | k.AFTER | k.MARK):
                yield Cue(start, start, k.AND)
            if found[1] != "other":
                yield Cue(start, done, _kinds(found[1]))
        elif opening.punctuation:
            yield Cue(start, start + 1, opening.punctuation, next(quotations) if words[start] == QUOTE else 0)
        elif opening.is_number and (cue := _number(words, start, spoken)):
            done = cue.end
            yield cue


def _number(words: Sequence[str], start: int, spoken: tuple[Language, ...]) -> Cue | None:
    if _CLOCK.fullmatch(words[start]):
        seconds = sum(int(part) * 60**place for place, part in enumerate(reversed(words[start].split(":"))))
        return Cue(start, start + 1, k.CLOCK, seconds)
    found = number_among(words, start, spoken[:1] if words[start][0].isdecimal() else spoken)
    is_article = found and found[1] <= 1 and not words[start].isdecimal()
    return Cue(start, found[0], k.NUMBER, float(found[1])) if found and not is_article else None


@lru_cache(maxsize=1 << 15)
def _opening(word: str, spoken: tuple[Language, ...]) -> _Opening | None:
    # A common word of the sentence's own language is never looked up in another: Portuguese "no" is not English "no".
    candidates = spoken[:1] if word in spoken[0].common or spoken[0].numbers.after(word) else spoken
    opening = _Opening(
        [node for language in candidates for node in language.timer_words.after(word)],
        word[0].isdecimal() or any(language.numbers.after(word) for language in candidates),
        _PUNCTUATION.get(word, 0),
        any(_joins_and(word, language) for language in candidates),
    )
    return opening if any(opening) else None


def _joins_and(word: str, language: Language) -> bool:
    joiners = (prefix for prefix in language.prefixes if "and" in language.timer_phrases.get((prefix,), "").split())
    return any(word.startswith(prefix) and language.timer_words.after(word[len(prefix) :]) for prefix in joiners)


@cache
def _kinds(keys: str) -> Kinds:
    return sum(k.BY_NAME[key] for key in keys.split())


@lru_cache(maxsize=64)
def _possible_kinds(spoken: tuple[Language, ...]) -> Callable[[str], Kinds]:
    @lru_cache(maxsize=1 << 14)
    def of_word(word: str) -> Kinds:
        found = k.NUMBER if word[0].isdecimal() else _PUNCTUATION.get(word, 0)
        for language in spoken:
            found = reduce(or_, (node.meaning or 0 for node in _telltales(language).after(word)), found)
        return found | k.DURATION if can_be_unit(word) or _CLOCK.fullmatch(word) else found

    return of_word


@cache
def _telltales(language: Language) -> Phrases[Kinds]:
    """The rarest word of each phrase, with the phrase's kinds. Where that word is absent, so is the phrase."""
    phrases = language.timer_phrases
    uses = Counter(word for phrase in phrases for word in phrase)
    telltales: dict[tuple[str, ...], Kinds] = {}
    for phrase, keys in phrases.items():
        rarest = (min(phrase, key=lambda word: (word in language.common, -min(len(word), 4), uses[word])),)
        telltales[rarest] = telltales.get(rarest, 0) | _kinds(keys)
    return Phrases(telltales.items(), language.prefixes)
