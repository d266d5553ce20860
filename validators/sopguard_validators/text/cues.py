"""Words that make a sentence a rule, or that govern one, in any language with a table. All take folded text."""

import re

from sopguard_validators.languages.detect import Mixture, languages_of
from sopguard_validators.languages.phrases import WORD
from sopguard_validators.languages.tables import Language, languages
from sopguard_validators.languages.tagging import Tag, tag

NAME_WITH_NO = re.compile(r"\bnon?-\w+")
"""As "no-show", which denies nothing."""

_SHORTEST_INFLECTED = 5
_SHORTEST_DISTINCTIVE = 8
_RULE_WORDS = frozenset({"prohibition", "requirement", "restriction"})
_CLAUSE_END = re.compile(r"[,;،—]")


def has_negation(folded: str) -> bool:
    """Not, never, without, prohibited."""
    return _has(folded, "negation", "prohibition", "no_rule")


def has_condition(folded: str) -> bool:
    """If, unless, only, when, except, before, without."""
    return _has(folded, "condition", "restriction")


def states_rule(folded: str) -> bool:
    """Whether it forbids or requires something: never, must, always, only, do not."""
    return _has(folded, *_RULE_WORDS)


def lays_down_rule(folded: str, sop: Mixture, *, opens_list: bool) -> bool:
    """As `states_rule`, of a sentence too short to give its language away.

    "No refunds" forbids too. These do not: "If they do not know the number, ask", "not required", and a rule word with
    nothing to apply to.
    """
    words = _without_punctuation(NAME_WITH_NO.sub("x", folded))
    spoken = sop.languages_of(words)
    tags = _tags(words, spoken)
    if not opens_list and sum(end - start for start, end, kinds in tags if kinds) == len(words):
        return False
    opening, *rest = (_without_punctuation(clause) for clause in _CLAUSE_END.split(folded, maxsplit=1))
    if rest and tags and tags[0].start == 0 and "condition" in tags[0].kinds:
        return any(each.kinds & _RULE_WORDS for each in tags if each.start >= len(opening))
    if any(each.kinds & _RULE_WORDS for each in tags):
        return True
    return not opens_list and bool(tags) and tags[0].start == 0 and tags[0].kinds == {"negation"}


def opens_with_and(folded: str) -> bool:
    """Whether its first word merely adds it to what came before: and, also. "Or" and "but" do more than add."""
    words = _without_punctuation(folded)
    return any(start == 0 and "addition" in kinds for start, _, kinds in _tags(words, languages_of(folded, words)))


def ends_with_and(folded: str) -> bool:
    """As `opens_with_and`, of its last word."""
    words = _without_punctuation(folded)
    return any(end == len(words) and "addition" in kinds for _, end, kinds in _tags(words, languages_of(folded, words)))


def opens_with_exception(folded: str) -> bool:
    """Unless, except, provided."""
    first = next(tag(_without_punctuation(folded), languages(), "exceptions"), None)
    return first is not None and first.start == 0


def _has(folded: str, *wanted: str) -> bool:
    words = WORD.findall(folded)
    return any(not each.kinds.isdisjoint(wanted) for each in _tags(words, languages_of(folded, words)))


def _without_punctuation(folded: str) -> list[str]:
    return [word for word in WORD.findall(folded) if word[0].isalnum() or word == "_"]


def _tags(words: list[str], spoken: tuple[Language, ...]) -> list[Tag]:
    tags = list(tag(words, spoken, "rules"))
    taken = {index for start, end, _ in tags for index in range(start, end)}
    endings = spoken[0].rule_endings.items()
    for index, word in enumerate(words):
        if index in taken or len(word) < _SHORTEST_INFLECTED or word in spoken[0].common:
            continue
        kinds = frozenset(key for key, suffixes in endings if word.endswith(suffixes))
        # A short sentence often gives its language away by nothing but its rule word, so a long word is tried in all.
        if not kinds and len(word) >= _SHORTEST_DISTINCTIVE:
            kinds = next((each.kinds for each in tag([word], languages(), "rules")), kinds)
        tags += [Tag(index, index + 1, kinds)] * bool(kinds)
    return sorted(tags)
