"""Load the word tables in `words/`, one for each language, in the notation of the timer tables.

`cues` lists the phrases that shape a statement: negations, conditions, courtesies and so on. `concepts` lists words
that mean much the same under a name that all tables share, which is how a Spanish answer meets an English tool
result. Concepts are matched by stem, so one form of a word will do. `units`, `periods` and `amounts` spell values.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from sopguard_validators.languages.phrases import HAN, Phrases, expand
from sopguard_validators.languages.tables import Language, languages
from sopguard_validators.text.fold import fold

_SHORTEST_STEM = 3
_LATIN = re.compile("[A-Za-z]+")
_HAN = re.compile(f"[{HAN}]")
_LETTERS = re.compile(r"[^\W\d_]+")
_CONCEPT, _OPPOSITE = frozenset({"concept"}), frozenset({"opposite"})


class Sense(NamedTuple):
    """What a word or a phrase means. It has a term if it carries content."""

    length: int
    """In words. 0 for a word that no table lists."""
    term: str
    cues: frozenset[str]
    spelling: str


class Entry(NamedTuple):
    """One word, looked up once. Most words open no phrase with the word after them, and mean what they do alone."""

    stem: str
    alone: Sense
    next_words: frozenset[str]
    next_stems: frozenset[str]


class Lexicon:
    """One language's table, indexed. It borrows English concepts and units, which operators mix into any language."""

    def __init__(self, table: Mapping[str, Any], english: Mapping[str, Any]) -> None:
        self._suffixes = _words(table, "suffixes")
        self._prefixes = _words(table, "prefixes")
        self._negating_prefixes = _words(table, "negating_prefixes")
        self.respellings: Mapping[str, str] = table.get("contractions", {}) | {
            pair[0]: pair[1] for pair in _as_written(table, "variants")
        }
        self.accented = {word: f"{fold(word)}h" for word in _as_written(table, "accented")}
        """Words that only an accent tells from another, each with a spelling that folding leaves distinct."""
        self._irregular = {form: word for (form,), word in _entries(table, "irregular")}
        self._not_past = _as_written(table, "not_past")
        self._endings = {cue: _as_written(table, f"{cue}_endings") for cue in ("future", "own_past", "finite_past")}
        self._endings["participle"] = _as_written(table, "past_endings")
        self.entry = lru_cache(maxsize=1 << 15)(self._entry)
        self.tense = lru_cache(maxsize=1 << 15)(self._tense)

        cues: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for phrase, cue in _entries({"cues": self._respelled(table["cues"])}, "cues"):
            cues[phrase].add(cue)
        for names in cues.values():
            if names & {"at_least", "at_most"}:
                names.add("bound")
        self.cues = Phrases((phrase, frozenset(names)) for phrase, names in cues.items())
        concepts = {
            tuple(map(self._stem, phrase)): (concept, section == "opposites")
            for source in (english, table)
            for section in ("concepts", "opposites")
            for phrase, concept in _entries(source, section)
        }
        self._concepts = Phrases(concepts.items())
        self._next_words, self._next_stems = _second_words(cues), _second_words(concepts)
        self.units = Phrases([*_entries(english, "units"), *_entries(table, "units")])
        self.periods = Phrases(_entries(table, "periods"))
        self.amounts = Phrases(_entries(table, "amounts"))
        self.months = Phrases(_numbered(table, "months"))
        self.weekdays = Phrases(_numbered(table, "weekdays"))

    def sense_at(self, words: Sequence[str], stems: Sequence[str], start: int) -> Sense:
        """The longest phrase that begins at a word. A cue goes before a concept of the same length."""
        cue_end, cues = self.cues.match(words, start) or (start, frozenset())
        end, (term, opposite) = self._concepts.match(stems, start) or (start, ("", False))
        if cues and cue_end >= end:
            return Sense(cue_end - start, "", cues, " ".join(words[start:cue_end]))
        if term:
            return Sense(end - start, term, _CONCEPT | _OPPOSITE if opposite else _CONCEPT, " ".join(stems[start:end]))
        term, opposite = self._negated_concept(words[start]) or (stems[start], False)
        return Sense(0, term if words[start].isalpha() else "", _OPPOSITE if opposite else frozenset(), stems[start])

    def _entry(self, word: str) -> Entry:
        stem = self._stem(word)
        following = self._next_words.get(word, frozenset()), self._next_stems.get(stem, frozenset())
        return Entry(stem, self.sense_at([word], [stem], 0), *following)

    def _negated_concept(self, word: str) -> tuple[str, bool] | None:
        roots = (self._stem(word.removeprefix(prefix)) for prefix in self._negating_prefixes if word.startswith(prefix))
        concept = next(filter(None, (self._concepts.match([root], 0) for root in roots)), None)
        return (concept[1][0], not concept[1][1]) if concept else None

    def _respelled(self, section: Mapping[str, str]) -> dict[str, str]:
        return {
            key: _LETTERS.sub(lambda word: self.accented.get(word[0], word[0]), text) for key, text in section.items()
        }

    def _stem(self, word: str) -> str:
        word = self._irregular.get(word, word)
        for _ in range(2):
            suffix = next((s for s in self._suffixes if word.endswith(s) and len(word) - len(s) >= _SHORTEST_STEM), "")
            word = word.removesuffix(suffix)
            if suffix != "s":
                break
        prefix = next((p for p in self._prefixes if word.startswith(p) and len(word) - len(p) > _SHORTEST_STEM), "")
        word = word.removeprefix(prefix)
        return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] == word[-2] else word

    def _tense(self, written: str) -> frozenset[str]:
        """What a word's ending says of its tense. It takes the word with its accents: "pagó" is past, "pago" is not."""
        written = written.lower()
        if written in self._irregular:
            return frozenset({"participle"})
        if len(written) > _SHORTEST_STEM and written not in self._not_past:
            for cue, endings in self._endings.items():
                if written.endswith(endings):
                    return frozenset({cue})
        return frozenset()


@cache
def lexicon_for(language: str) -> Lexicon:
    """A language without a table is read with the English one."""
    if not _file(language).is_file():
        return lexicon_for("en")
    return Lexicon(_table(language), _table("en"))


def language_of(text: str, default: Language | None = None) -> Language:
    """The language with most words here. A short answer has few common words, so every word of a table counts."""
    han = 0 if text.isascii() else len(_HAN.findall(text))
    if han and han * 2 > len(_LATIN.findall(text)):
        return next(language for language in languages() if language.code == "zh")
    words = _LETTERS.findall(fold(text))
    usual = default if default and not default.letters else languages()[0]
    votes = [language for speakers in filter(None, map(_speakers().get, words)) for language in speakers]
    best, for_usual = max(dict.fromkeys(votes), key=votes.count, default=usual), votes.count(usual)
    return best if votes.count(best) > for_usual + (default is not None and for_usual > 0) else usual


@cache
def _speakers() -> dict[str, list[Language]]:
    speakers = defaultdict(list)
    for language in (language for language in languages() if language.code != "zh"):
        table = _table(language.code) if _file(language.code).is_file() else {}
        listed = " ".join(
            text for key in ("cues", "concepts", "opposites", "periods") for text in table.get(key, {}).values()
        )
        for word in language.common.union(_LETTERS.findall(fold(listed))):
            speakers[word].append(language)
    return dict(speakers)


def _file(language: str) -> Any:
    return files(__package__) / "words" / f"{language}.toml"


@cache
def _table(language: str) -> Mapping[str, Any]:
    return tomllib.loads(_file(language).read_text("utf-8"))


def _entries(table: Mapping[str, Any], section: str) -> Iterator[tuple[tuple[str, ...], str]]:
    return ((phrase, key) for key, phrases in table.get(section, {}).items() for phrase in expand(phrases))


def _second_words(phrases: Iterable[tuple[str, ...]]) -> dict[str, frozenset[str]]:
    seconds = defaultdict(set)
    for first, *rest in phrases:
        seconds[first].update(rest[:1])
    return {first: frozenset(words) for first, words in seconds.items()}


def _numbered(table: Mapping[str, Any], key: str) -> Iterator[tuple[tuple[str, ...], int]]:
    names = table.get(key, "").split(",")
    return ((phrase, number) for number, name in enumerate(names, 1) for phrase in expand(name))


def _words(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    return tuple(word for (word,) in expand(table.get(key, "")))


def _as_written(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    return tuple(table.get(key, "").replace(",", " ").split())
