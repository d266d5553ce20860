"""Words that make a sentence a rule, or that govern one, in any language with a table. All take folded text."""

from functools import lru_cache

from sopguard_validators.languages.detect import languages_of
from sopguard_validators.languages.phrases import WORD, Phrases, longest
from sopguard_validators.languages.tables import Language


def has_negation(folded: str) -> bool:
    """Not, never, without, prohibited."""
    return not _kinds(folded).isdisjoint(("negation", "prohibition"))


def has_condition(folded: str) -> bool:
    """If, unless, only, when, except, before, without."""
    return not _kinds(folded).isdisjoint(("condition", "restriction"))


def states_rule(folded: str) -> bool:
    """Whether it forbids or requires something: never, must, always, only, do not."""
    return not _kinds(folded).isdisjoint(("prohibition", "requirement", "restriction"))


def _kinds(folded: str) -> set[str]:
    words = WORD.findall(folded)
    spoken = languages_of(folded, words)
    kinds: set[str] = set()
    done = 0
    for start, word in enumerate(words):
        if start >= done and (nodes := _openings(word, spoken)) and (found := longest(nodes, words, start + 1)):
            done = found[0]
            kinds.update(found[1].split())
    return kinds


@lru_cache(maxsize=1 << 15)
def _openings(word: str, spoken: tuple[Language, ...]) -> list[Phrases[str]]:
    candidates = spoken[:1] if word in spoken[0].common else spoken
    return [node for language in candidates for node in language.rule_words.after(word)]
