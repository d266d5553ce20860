"""Words that make a sentence a rule, or that govern one, in any language with a table. All take folded text."""

import re
from functools import lru_cache
from itertools import chain
from typing import TypeAlias

from sopguard_validators.languages.detect import Mixture, languages_of
from sopguard_validators.languages.phrases import WORD, Phrases, longest
from sopguard_validators.languages.tables import Language, languages

NAME_WITH_NO = re.compile(r"\bnon?-\w+")
"""As "no-show", which denies nothing."""

_Phrase: TypeAlias = tuple[int, int, list[str]]
"""Its first word, the word after its last, and its kinds."""

_SHORTEST_INFLECTED = 5
_SHORTEST_DISTINCTIVE = 8
_RULE_WORDS = ("prohibition", "requirement", "restriction")
_LONGEST_DENIAL = 80
_CLAUSE_END = re.compile(r"[,;،—]")


def has_negation(folded: str) -> bool:
    """Not, never, without, prohibited."""
    return _has(folded, "negation", "prohibition")


def has_condition(folded: str) -> bool:
    """If, unless, only, when, except, before, without."""
    return _has(folded, "condition", "restriction")


def states_rule(folded: str) -> bool:
    """Whether it forbids or requires something: never, must, always, only, do not."""
    return _has(folded, *_RULE_WORDS)


def lays_down_rule(folded: str, sop: Mixture) -> bool:
    """As `states_rule`, of a sentence too short to give its language away. A flat denial is a rule too.

    "Cut fabric is not refunded" forbids. "If they do not know the number, ask" does not, nor does a long explanation.
    """
    spoken = sop.languages_of(WORD.findall(folded))
    opening, *rest = (_phrases(WORD.findall(clause), spoken) for clause in _CLAUSE_END.split(folded, maxsplit=1))
    only_sets_the_case = rest and any(start == 0 and "condition" in kinds for start, _, kinds in opening)
    asserted = rest[0] if only_sets_the_case else chain(opening, *rest)
    if any(kind in _RULE_WORDS for _, _, kinds in asserted for kind in kinds):
        return True
    return len(folded) <= _LONGEST_DENIAL and _denies(opening) and not NAME_WITH_NO.search(folded)


def opens_with_and(folded: str) -> bool:
    """Whether its first word merely adds it to what came before: and, also. "Or" and "but" do more than add."""
    words = _without_punctuation(folded)
    return any(start == 0 and "addition" in kinds for start, _, kinds in _phrases(words, languages_of(folded, words)))


def ends_with_and(folded: str) -> bool:
    """As `opens_with_and`, of its last word."""
    words = _without_punctuation(folded)
    return any(
        end == len(words) and "addition" in kinds for _, end, kinds in _phrases(words, languages_of(folded, words))
    )


def _has(folded: str, *wanted: str) -> bool:
    words = WORD.findall(folded)
    return any(kind in wanted for _, _, kinds in _phrases(words, languages_of(folded, words)) for kind in kinds)


def _denies(clause: list[_Phrase]) -> bool:
    """Whether it has a negation that no condition comes before."""
    cues = (kinds for _, _, kinds in clause if "negation" in kinds or "condition" in kinds)
    return "condition" not in next(cues, ["condition"])


def _without_punctuation(folded: str) -> list[str]:
    return [word for word in WORD.findall(folded) if word[0].isalnum()]


def _phrases(words: list[str], spoken: tuple[Language, ...]) -> list[_Phrase]:
    endings = spoken[0].rule_endings.items()
    phrases = []
    done = 0
    for start, word in enumerate(words):
        if start >= done and (nodes := _openings(word, spoken)) and (found := longest(nodes, words, start + 1)):
            done = found[0]
            phrases.append((start, done, found[1].split()))
        elif start >= done and endings and len(word) >= _SHORTEST_INFLECTED:
            phrases.append((start, start + 1, [key for key, suffixes in endings if word.endswith(suffixes)]))
    return phrases


@lru_cache(maxsize=1 << 15)
def _openings(word: str, spoken: tuple[Language, ...]) -> list[Phrases[str]]:
    # One short sentence often gives its language away by nothing but its rule word, so a long word is tried in all.
    candidates = spoken[:1] if word in spoken[0].common else spoken
    if len(word) >= _SHORTEST_DISTINCTIVE and word not in spoken[0].common:
        candidates = (*spoken, *languages())
    return [node for language in candidates for node in language.rule_words.after(word)]
