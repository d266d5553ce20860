"""Read a sentence as tokens: content words, cues and values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sopguard_validators.grounding.lexicon import Lexicon, lexicon_for
from sopguard_validators.grounding.literals import literals
from sopguard_validators.grounding.quantities import Quantities
from sopguard_validators.grounding.values import Value
from sopguard_validators.languages.phrases import WORD
from sopguard_validators.languages.tables import Language, languages
from sopguard_validators.text.fold import Folded

_LITERAL = "\0"
_NONE: frozenset[str] = frozenset()
_CONCEPT = frozenset({"concept"})
_PAUSE, _STOP = frozenset({"pause"}), frozenset({"pause", "stop"})
_MARKS = {
    ",": _PAUSE,
    "(": _PAUSE,
    ")": _PAUSE,
    ":": _PAUSE | {"colon"},
    ";": _STOP,
    "!": _STOP,
    "¿": _STOP,
}


class Token(NamedTuple):
    start: int
    end: int
    term: str = ""
    """A concept's name or a word's stem. Empty for a word that carries no content."""
    cues: frozenset[str] = _NONE
    """From the word table, plus `concept`, `opposite`, `name`, `pause`, `stop`, `colon` and an ending's tense."""
    value: Value | None = None
    period: str = ""
    spelling: str = ""
    """A term's own stems, or a cue's words."""


class _Word(NamedTuple):
    text: str
    start: int
    end: int
    values: tuple[Value, ...] = ()


def tokenize(text: str, language: Language) -> list[Token]:
    return _Reader(text, language).read()


class _Reader:
    def __init__(self, text: str, language: Language) -> None:
        self._text = text
        self._lexicon = lexicon_for(language.code)
        self._found = list(_words(text, self._lexicon))
        self._words = [word.text for word in self._found]
        self._stems = list(map(self._lexicon.stem, self._words))
        self._quantities = Quantities(self._words, language, self._lexicon)
        self._tokens: list[Token] = []

    def read(self) -> list[Token]:
        index = 0
        while index < len(self._words):
            index = self._read_at(index)
        return self._tokens

    def _read_at(self, index: int) -> int:
        word, lexicon = self._found[index], self._lexicon
        if word.values:
            return self._add_values(index, index + 1, word.values)
        if marks := _MARKS.get(word.text) or self._dash(word):
            return self._add(index, index + 1, cues=marks)
        cue_end, cues = lexicon.cues.match(self._words, index) or (index, _NONE)
        concept_end, concept = lexicon.concepts.match(self._stems, index) or (index, ("", False))
        if self._quantities.may_start(index) and (end := self._read_value(index, max(cue_end, concept_end))):
            return end
        if cue_end >= concept_end and cues:
            return self._add(index, cue_end, cues=cues)
        if concept[0]:
            return self._add_term(index, concept_end, *concept, cues=_CONCEPT)
        if word.text.isalpha() and (len(word.text) > 1 or not word.text.isascii() or self._is_name(index)):
            return self._add_term(index, index + 1, *self._unlisted(word.text))
        return index + 1

    def _read_value(self, index: int, shortest: int) -> int | None:
        """Add the value or the period that begins here, unless a longer phrase does."""
        end, values = self._value(index)
        period = self._lexicon.periods.match(self._words, index)
        if period and period[0] >= shortest and (period[0] > end or self._follows_value()):
            return self._add(index, period[0], term=f"per {period[1]}", period=period[1])
        return self._add_values(index, end, values) if values and end >= shortest else None

    def _dash(self, word: _Word) -> frozenset[str]:
        """A dash sets a clause apart, unless it is a hyphen or joins a range."""
        if word.text != "-":
            return _NONE
        around = self._text[max(word.start - 2, 0) : word.end + 2]
        return _STOP if ("—" in around or " - " in around or " – " in around) and not around[-1].isdigit() else _NONE

    def _value(self, index: int) -> tuple[int, tuple[Value, ...]]:
        end, values = self._quantities.at(index, self._is_name(index)) or (index, ())
        idiom = self._lexicon.amounts.match(self._words, index)
        if idiom and idiom[0] > end:
            spelled = tokenize(idiom[1], languages()[0])
            return idiom[0], tuple(token.value._replace(soft=True) for token in spelled if token.value)
        return end, values

    def _follows_value(self) -> bool:
        """Tells "$20 a month" from "in a month"."""
        recent = self._tokens[-3:]
        return any(token.value for token in recent) and bool(recent[-1].value or recent[-1].term)

    def _unlisted(self, word: str) -> tuple[str, bool]:
        for prefix in self._lexicon.negating_prefixes:
            if word.startswith(prefix):
                root = self._lexicon.stem(word.removeprefix(prefix))
                if concept := self._lexicon.concepts.match([root], 0):
                    return concept[1][0], not concept[1][1]
        return self._lexicon.stem(word), False

    def _is_name(self, index: int) -> bool:
        return index > 0 and self._text[self._found[index].start].isupper()

    def _add_term(self, start: int, end: int, term: str, opposite: bool, cues: frozenset[str] = _NONE) -> int:
        word = self._found[start]
        cues |= self._lexicon.tense(self._text[word.start : word.end].lower())
        if opposite:
            cues |= {"opposite"}
        if self._is_name(start) and self._tokens and "stop" not in self._tokens[-1].cues:
            cues = cues - {"finite_past", "own_past", "future"} | {"name"}
        return self._add(start, end, term=term, cues=cues)

    def _add_values(self, start: int, end: int, values: Sequence[Value]) -> int:
        for value in values:
            self._add(start, end, value=value)
        return end

    def _add(
        self,
        start: int,
        end: int,
        term: str = "",
        cues: frozenset[str] = _NONE,
        value: Value | None = None,
        period: str = "",
    ) -> int:
        spelling = "" if value else " ".join((self._stems if term else self._words)[start:end])
        self._tokens.append(
            Token(self._found[start].start, self._found[end - 1].end, term, cues, value, period, spelling)
        )
        return end


def _words(text: str, lexicon: Lexicon) -> Iterator[_Word]:
    """Folded words with their places in `text`. Contractions are spelled out, and a literal is one word."""
    folded = Folded(text)
    done = 0
    for span, values in literals(text, folded, lexicon):
        yield from _plain_words(text, folded, done, span.start, lexicon)
        yield _Word(_LITERAL, folded.origin(span.start), folded.origin(span.end), values)
        done = span.end
    yield from _plain_words(text, folded, done, len(folded.text), lexicon)


def _plain_words(original: str, folded: Folded, start: int, end: int, lexicon: Lexicon) -> list[_Word]:
    words: list[_Word] = []
    last_end = start
    for found in WORD.finditer(folded.text, start, end):
        text = found[0]
        if text == "'":
            continue
        first, last = folded.origin(found.start()), folded.origin(found.end())
        spelled = lexicon.respellings.get(text) or lexicon.accented.get(original[first:last].lower())
        if words and len(text) <= 2 and "'" in folded.text[last_end : found.start()]:
            spelled = lexicon.respellings.get(f"{words[-1].text}'{text}")
            if spelled:
                first = words.pop().start
            else:
                spelled = lexicon.respellings.get(f"'{text}")
        words += [_Word(text, first, last)] if spelled is None else [_Word(w, first, last) for w in spelled.split()]
        last_end = found.end()
    return words
