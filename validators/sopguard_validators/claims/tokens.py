"""Read a sentence as tokens: content words, cues and values."""

from collections.abc import Sequence
from typing import NamedTuple

from sopguard_validators.claims.lexicon import Lexicon, Sense, lexicon_for
from sopguard_validators.claims.literals import literals
from sopguard_validators.claims.quantities import MINUTES_BEFORE_HOUR, Quantities
from sopguard_validators.claims.values import Value
from sopguard_validators.languages.phrases import WORD
from sopguard_validators.languages.tables import Language, languages
from sopguard_validators.text.fold import Folded

_LITERAL = "\0"
_NONE: frozenset[str] = frozenset()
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


def tokenize(text: str, language: Language) -> list[Token]:
    return _Reader(text, language).read()


class _Words:
    """Folded words with their places in a text. Contractions are spelled out, and a literal is one word."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.texts: list[str] = []
        self.places: list[tuple[int, int]] = []
        self.literals: dict[int, tuple[Value, ...]] = {}
        self._text, self._folded, self._lexicon = text, Folded(text), lexicon
        done = 0
        for span, values in literals(text, self._folded, lexicon):
            self._read(done, span.start)
            self.literals[len(self.texts)] = values
            self.texts.append(_LITERAL)
            self.places.append((self._folded.origin(span.start), self._folded.origin(span.end)))
            done = span.end
        self._read(done, len(self._folded.text))

    def _read(self, start: int, end: int) -> None:
        folded, respellings, is_ascii = self._folded, self._lexicon.respellings, self._text.isascii()
        count = len(self.texts)
        for found in WORD.finditer(folded.text, start, end):
            word, place = found[0], found.span()
            if word == "'":
                continue
            spelled = respellings.get(word)
            if len(word) <= 2 and len(self.texts) > count and folded.text[place[0] - 1] == "'":
                spelled = respellings.get(f"{self.texts[-1]}'{word}")
                if spelled:
                    self.texts.pop()
                    self._add(spelled, (self.places.pop()[0], folded.origin(place[1])))
                    continue
                spelled = respellings.get(f"'{word}")
            if not is_ascii:
                place = folded.origin(place[0]), folded.origin(place[1])
                spelled = self._lexicon.accented.get(self._text[place[0] : place[1]].lower(), spelled)
            if spelled is None:
                self.texts.append(word)
                self.places.append(place)
            else:
                self._add(spelled, place)

    def _add(self, phrase: str, place: tuple[int, int]) -> None:
        for word in phrase.split():
            self.texts.append(word)
            self.places.append(place)


class _Reader:
    def __init__(self, text: str, language: Language) -> None:
        self._text = text
        self._lexicon = lexicon_for(language.code)
        words = _Words(text, self._lexicon)
        self._words, self._places, self._literals = words.texts, words.places, words.literals
        self._entries = list(map(self._lexicon.entry, self._words))
        self._stems = [entry.stem for entry in self._entries]
        self._quantities = Quantities(self._words, language, self._lexicon)
        self._tokens: list[Token] = []

    def read(self) -> list[Token]:
        index, count = 0, len(self._words)
        while index < count:
            index = self._read_at(index)
        return self._tokens

    def _read_at(self, index: int) -> int:
        word, after = self._words[index], index + 1
        if index in self._literals:
            return self._add_values(index, after, self._literals[index])
        if marks := self._dash(index) if word == "-" else _MARKS.get(word):
            return self._add(index, after, "", marks, word)
        _, sense, next_words, next_stems = self._entries[index]
        if after < len(self._words) and (self._words[after] in next_words or self._stems[after] in next_stems):
            sense = self._lexicon.sense_at(self._words, self._stems, index)
        if self._quantities.may_start(index) and (end := self._read_value(index, index + sense.length)):
            return end
        if not sense.term:
            return self._add(index, index + sense.length, "", sense.cues, sense.spelling) if sense.cues else after
        if sense.length or len(word) > 1 or not word.isascii() or self._is_name(index):
            return self._add_term(index, sense)
        return after

    def _read_value(self, index: int, shortest: int) -> int | None:
        """Add the value or the period that begins here, unless a longer phrase does."""
        end, values = self._value(index)
        period = self._lexicon.periods.match(self._words, index)
        if period and period[0] >= shortest and (period[0] > end or self._follows_value()):
            end, name = period
            spelling = " ".join(self._stems[index:end])
            self._tokens.append(Token(*self._place(index, end), f"per {name}", period=name, spelling=spelling))
            return end
        return self._add_values(index, end, values) if values and end >= shortest else None

    def _dash(self, index: int) -> frozenset[str]:
        """A dash sets a clause apart, unless it is a hyphen or joins a range."""
        start, end = self._places[index]
        around = self._text[max(start - 2, 0) : end + 2]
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

    def _is_name(self, index: int) -> bool:
        return index > 0 and self._text[self._places[index][0]].isupper()

    def _place(self, start: int, end: int) -> tuple[int, int]:
        return self._places[start][0], self._places[end - 1][1]

    def _add_term(self, start: int, sense: Sense) -> int:
        first, last = self._places[start]
        written, cues = self._text[first:last], sense.cues
        if tense := self._lexicon.tense(written):
            cues |= tense
        if start and written[0].isupper() and self._tokens and "stop" not in self._tokens[-1].cues:
            cues = cues - {"finite_past", "own_past", "future"} | {"name"}
        return self._add(start, start + (sense.length or 1), sense.term, cues, sense.spelling)

    def _add_values(self, start: int, end: int, values: Sequence[Value]) -> int:
        first, last = self._place(start, end)
        if values[0].kind == "time" and self._tokens and self._tokens[-1].cues & MINUTES_BEFORE_HOUR.keys():
            first = self._tokens.pop().start  # "a quarter past" is part of the time
        self._tokens += [Token(first, last, value=value) for value in values]
        return end

    def _add(self, start: int, end: int, term: str, cues: frozenset[str], spelling: str) -> int:
        self._tokens.append(Token(self._places[start][0], self._places[end - 1][1], term, cues, None, "", spelling))
        return end
