"""Split an answer into claims, each of which can be read alone, and the parts that need no support."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sopguard_validators.claims.lexicon import language_of
from sopguard_validators.claims.roles import TURNS, Role, roles_of
from sopguard_validators.claims.said import Said, is_question
from sopguard_validators.claims.statements import (
    CONDITIONAL,
    FINITE,
    Piece,
    Statement,
    body,
    clauses,
    content,
    cues_of,
    opening,
    pieces,
)
from sopguard_validators.claims.tokens import tokenize
from sopguard_validators.text.passages import lines, sentences

_BULLET = re.compile(r"(?:[-*•·>#]+|\d{1,2}[.)、])\s+")
_LEAD_IN = frozenset({"courtesy", "preface", "pause", "and", "but", "so"})
_SUBJECT = frozenset({"you", "we", "it", "this", "article"})
_BINDING = CONDITIONAL | {"because", "therefore", "relative", "regardless"}


class Assertion(NamedTuple):
    """A claim as it was read."""

    statement: Statement
    sentence: Statement
    """The whole sentence that it is part of. Its tokens count their places in this text."""


class Reading(NamedTuple):
    assertions: list[Assertion]
    non_claims: list[str]
    sentences: list[Statement]


def read_answer(text: str, said: Said) -> Reading:
    reading = Reading([], [], [])
    usual = language_of(text)
    for sentence in _sentences(text):
        language = language_of(sentence, usual)
        parts = pieces(tokenize(sentence, language))
        whole = Statement(sentence, language.code, clauses(parts, language.code))
        reading.sentences.append(whole)
        refers_back = reading.assertions and parts and parts[0][0].cues & {"it", "this"}
        context = reading.assertions[-1].statement.words if refers_back else frozenset()
        for is_claim, run in _runs(parts, roles_of(sentence, parts, language.code, said)):
            if not is_claim:
                reading.non_claims.append(_excerpt(sentence, parts, run))
                continue
            run[0] = _without_lead_in(run[0])
            claim = Statement(_excerpt(sentence, parts, run), language.code, clauses(run, language.code, context))
            reading.assertions.append(Assertion(claim, whole))
            context = claim.terms
    return reading


def is_bare_reply(text: str) -> bool:
    """Whether a text is a yes or a no, with at most a courtesy beside it."""
    tokens = tokenize(text, language_of(text)) if len(text) < 40 and not is_question(text) else []
    return "assent" in cues_of(tokens) and not content(tokens) and "request" not in cues_of(tokens)


def _sentences(text: str) -> Iterator[str]:
    for line in (span.of(text) for span in lines(text)):
        bullet = _BULLET.match(line)
        line = line[bullet.end() :] if bullet else line
        yield from (span.of(line) for span in sentences(line))


def _runs(parts: Sequence[Piece], roles: Sequence[Role]) -> Iterator[tuple[bool, list[Piece]]]:
    """Neighbouring pieces that make one claim, or that make none."""
    runs: list[tuple[bool, list[Piece]]] = []
    for piece, role in zip(parts, roles, strict=True):
        follows_claim = bool(runs) and runs[-1][0]
        is_empty = role == "courtesy" and not content(piece) and "courtesy" not in cues_of(piece)
        is_claim = role == "claim" or (follows_claim and is_empty)
        if runs and follows_claim == is_claim and not (is_claim and _starts_claim(piece, runs[-1][1])):
            runs[-1][1].append(piece)
        else:
            runs.append((is_claim, [piece]))
    for is_claim, run in runs:
        # "If you like" claims nothing once its "I can check" is gone.
        is_bare_condition = len(runs) > 1 and opening(run[0]) & CONDITIONAL and len(clauses(run, "")) == 1
        yield is_claim and not is_bare_condition, run


def _starts_claim(piece: Piece, before: Sequence[Piece]) -> bool:
    """Split only where both halves can be read alone."""
    joint, words = opening(piece), body(piece)
    if not words or joint & _BINDING or not (joint & TURNS or joint >= {"pause", "and"}):
        return False
    if opening(before[0]) & (CONDITIONAL | {"because"}) or sum(len(content(part)) for part in before[:3]) < 2:
        return False
    first, has_verb = words[0], bool(cues_of(words[1:]) & FINITE)
    if first.cues & _SUBJECT:
        return has_verb or bool(first.cues & {"we", "it"}) or len(content(words)) > 2
    return has_verb and bool(first.term)


def _without_lead_in(piece: Piece) -> Piece:
    start = 0
    for index, token in enumerate(piece[:-1]):
        if token.term or token.value:
            break
        if "preface" in token.cues or (index == start and token.cues & _LEAD_IN):
            start = index + 1
    return piece[start:]


def _excerpt(sentence: str, parts: Sequence[Piece], run: Sequence[Piece]) -> str:
    """The text of some pieces. At either end of the sentence it takes in the quotation marks and the full stop."""
    first, last = run[0][0], run[-1][-1]
    start = first.start - (sentence[first.start - 1 : first.start] in '"“「«(') if first is not parts[0][0] else 0
    return sentence[start : None if last is parts[-1][-1] else last.end].strip(" ,;:，；：—–")
