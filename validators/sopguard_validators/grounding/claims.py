"""Find the claims of an answer. Whatever is not recognised as needing no support is a claim."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from sopguard_validators.grounding.lexicon import language_of
from sopguard_validators.grounding.statements import (
    CONDITIONAL,
    FINITE,
    SUBJECT,
    Piece,
    Statement,
    body,
    clauses,
    content,
    cues_of,
    opening,
    pieces,
    union,
)
from sopguard_validators.grounding.tokens import tokenize
from sopguard_validators.grounding.values import CONTACTS, Value, same
from sopguard_validators.text.passages import lines, sentences

_Role: TypeAlias = Literal["claim", "courtesy", "question", "attribution", "doubt", "request", "opinion"]

_QUESTION = re.compile(r"[?？]\W*$")
_BULLET = re.compile(r"\s*(?:[-*•·>#]+|\d{1,2}[.)、])\s+")
_FRAMES: tuple[_Role, ...] = ("doubt", "attribution", "request", "opinion")
_TURNS = frozenset({"but", "so", "stop", "therefore"})
_LEAD_IN = frozenset({"courtesy", "preface", "pause", "and", "but", "so"})


class Said(NamedTuple):
    """What the user wrote. It is never evidence, but it tells a restatement from an invention."""

    terms: frozenset[str] = frozenset()
    values: tuple[Value, ...] = ()
    statements: tuple[Statement, ...] = ()
    asserted: frozenset[str] = frozenset()
    """The terms of what they stated, as opposed to asked."""
    names: frozenset[str] = frozenset()

    @property
    def asks_why(self) -> bool:
        return any("why" in statement.cues for statement in self.statements)

    def gave(self, value: Value) -> bool:
        return any(same(value, theirs) for theirs in self.values)


@dataclass(frozen=True, slots=True)
class Assertion:
    """A claim as it was read."""

    statement: Statement
    sentence: frozenset[str]
    """The terms of its whole sentence."""
    sentence_cues: frozenset[str]


class Reading(NamedTuple):
    assertions: tuple[Assertion, ...]
    non_claims: tuple[str, ...]


def read_user(texts: Sequence[str]) -> Said:
    statements = []
    for text in texts:
        language = language_of(text)
        for sentence in (span.of(text) for span in sentences(text)):
            statements.append(
                Statement(sentence, language.code, clauses(pieces(tokenize(sentence, language)), language.code))
            )
    values = dict.fromkeys(value for statement in statements for value in statement.values)
    parts = [(statement, clause) for statement in statements for clause in statement.clauses]
    asserted = union(
        clause.terms
        for statement, clause in parts
        if not _QUESTION.search(statement.text) or clause is not statement.clauses[-1]
    )
    names = frozenset(token.term for _, clause in parts for token in clause.tokens if "name" in token.cues)
    return Said(union(statement.terms for statement in statements), tuple(values), tuple(statements), asserted, names)


def read_answer(text: str, said: Said) -> Reading:
    assertions: list[Assertion] = []
    non_claims: list[str] = []
    usual = language_of(text)
    for sentence in _sentences(text):
        language = language_of(sentence, usual)
        parts = pieces(tokenize(sentence, language))
        whole = Statement(sentence, language.code, clauses(parts, language.code))
        if _is_chatter(sentence, whole):
            non_claims.append(sentence)
            continue
        roles = _roles(parts, bool(_QUESTION.search(sentence)), said)
        context = (
            assertions[-1].statement.words
            if assertions and parts and parts[0][0].cues & {"it", "this"}
            else frozenset()
        )
        for is_claim, run in _runs(parts, roles):
            run = [_without_lead_in(run[0]), *run[1:]] if is_claim else run
            quoted = _quote(sentence, run, last=run[-1][-1] is parts[-1][-1])
            if not is_claim:
                non_claims.append(quoted)
                continue
            statement = Statement(quoted, language.code, clauses(run, language.code, context))
            assertions.append(Assertion(statement, whole.terms, whole.cues))
            context = statement.terms
    return Reading(tuple(assertions), tuple(filter(None, non_claims)))


def _sentences(text: str) -> Iterator[str]:
    for line in (span.of(text) for span in lines(text)):
        bullet = _BULLET.match(line)
        line = line[bullet.end() :] if bullet else line
        yield from (span.of(line) for span in sentences(line))


def _roles(parts: Sequence[Piece], is_question: bool, said: Said) -> list[_Role]:
    asked_from = _question_start(parts) if is_question else len(parts)
    roles: list[_Role] = []
    for index, piece in enumerate(parts):
        role = "question" if index >= asked_from else _own_role(piece)
        if role == "claim" and index and _continues(roles[-1], parts[index - 1], piece, said):
            role = roles[-1]
        if role == "claim" and not index and _sums_up(piece, said):
            role = "attribution"
        if role == "claim" and _is_vocative(piece, index, len(parts)):
            role = "courtesy"
        roles.append("claim" if _brings_value(piece, role, said) else role)
    return roles


def _sums_up(piece: Piece, said: Said) -> bool:
    """ "So you have had no signal since Friday" plays the user's words back."""
    terms = [token.term or (token.value and token.value.key) for token in content(piece)]
    is_to_user = "so" in opening(piece) and "you" in cues_of(body(piece)[:1]) and "modal" not in cues_of(piece)
    return is_to_user and 3 * sum(term in said.terms for term in terms) >= 2 * len(terms)


def _is_vocative(piece: Piece, index: int, count: int) -> bool:
    is_last = index == count - 1 or index == 1
    names = all("name" in token.cues for token in content(piece)) and not cues_of(piece) & (FINITE | {"and", "or"})
    return bool(index) and is_last and names and "pause" in opening(piece) and len(content(piece)) <= 2


def _is_chatter(sentence: str, whole: Statement) -> bool:
    """A short exclamation with nothing of business in it."""
    is_short = sum(1 if word.isascii() else 0.5 for word in whole.words) <= 4
    return (
        sentence.endswith(("!", "！"))
        and is_short
        and not whole.values
        and not whole.cues & {"concept", "negation", "modal"}
    )


def _question_start(parts: Sequence[Piece]) -> int:
    """A statement may come before the question: "It was sent today, anything else?"."""
    for index, piece in enumerate(parts):
        words = body(piece)
        begins = words[0].cues if words else frozenset()
        if (index == 0 and "question" in opening(piece) | begins) or (
            index == 0 and begins & (FINITE | {"request"}) and "courtesy" not in begins
        ):
            return 0
        if (
            index
            and opening(piece) & {"pause", "so", "but"}
            and ("request" in cues_of(piece) or "stop" in opening(piece) or begins & FINITE)
        ):
            return index
    return 0


def _own_role(piece: Piece) -> _Role:
    for index, token in enumerate(piece):
        frame = next((frame for frame in _FRAMES if frame in token.cues), None)
        if frame == "request" and "opposite" in cues_of(piece):
            break
        if frame and len(content(piece[:index])) <= (4 if frame == "request" else 2):
            return frame
    said = content(piece)
    cues = cues_of(piece)
    if (
        "feeling" in cues
        and not cues & {"concept", "because"}
        and not any(token.value and not token.value.soft for token in said)
    ):
        return "courtesy"
    polite = [index for index, token in enumerate(piece) if "courtesy" in token.cues]
    if not polite or (
        content(piece[: polite[0]]) and "is" in cues_of(piece[: polite[0]]) and not cues_of(piece[:1]) & {"this", "we"}
    ):
        return "claim" if said or cues_of(piece) >= {"negation", "modal"} else "courtesy"
    rest = piece[polite[0] + 1 :]
    if rest and "topic" in rest[0].cues and not ("you" in rest[0].cues and cues_of(rest) & FINITE):
        return "courtesy"
    asserts = cues_of(rest) & (FINITE | {"opposite"}) and content(rest) and len(polite) == 1
    return "claim" if asserts or sum(1 if token.term.isascii() else 0.5 for token in said) > 3 else "courtesy"


def _continues(role: _Role, before: Piece, piece: Piece, said: Said) -> bool:
    """Whether a piece is still under the "you said" or "I cannot confirm" of the one before."""
    joint = opening(piece)
    if role == "claim" or joint & _TURNS:
        return False
    cues, terms = cues_of(piece), [token.term or token.value.key for token in piece if token.term or token.value]
    is_fragment = not cues & (FINITE | {"participle", "opposite", "because"}) and len(terms) <= 2
    if role == "courtesy":
        return all("name" in token.cues for token in content(piece)) or (is_fragment and "pause" not in joint)
    if role == "attribution":
        return not content(before) or 2 * sum(term in said.terms for term in terms) >= len(terms)
    if "or" in body(piece)[0].cues or is_fragment or joint & CONDITIONAL:
        return True
    return "pause" not in joint and not ("and" in joint and cues & FINITE)


def _brings_value(piece: Piece, role: _Role, said: Said) -> bool:
    """A link is a claim even in a question, and a figure is one in a courtesy, unless the user gave it."""
    new = [token.value for token in piece if token.value and not token.value.soft and not said.gave(token.value)]
    if role in ("courtesy", "request") or (role == "attribution" and said.statements):
        return any(value.kind != "number" or role == "attribution" for value in new)
    return any(value.kind in CONTACTS for value in new)


def _runs(parts: Sequence[Piece], roles: Sequence[_Role]) -> Iterator[tuple[bool, list[Piece]]]:
    """Neighbouring pieces that make one claim, or that make none."""
    runs: list[tuple[bool, list[Piece]]] = []
    for piece, role in zip(parts, roles, strict=True):
        is_claim = role == "claim" or (
            role == "courtesy"
            and not content(piece)
            and bool(runs)
            and runs[-1][0]
            and not cues_of(piece) & {"courtesy"}
        )
        if runs and runs[-1][0] == is_claim and not (is_claim and _starts_claim(piece, runs[-1][1])):
            runs[-1][1].append(piece)
        else:
            runs.append((is_claim, [piece]))
    for is_claim, run in runs:  # "if you like" claims nothing once its "I can check" is gone
        yield is_claim and (len(runs) == 1 or not opening(run[0]) & CONDITIONAL or len(clauses(run, "")) > 1), run


def _starts_claim(piece: Piece, before: Sequence[Piece]) -> bool:
    """Split only where both halves can be read alone."""
    joint, words = opening(piece), body(piece)
    if not words or joint & (CONDITIONAL | {"because", "therefore", "relative", "regardless"}):
        return False
    if opening(before[0]) & (CONDITIONAL | {"because"}) or sum(len(content(part)) for part in before[:3]) < 2:
        return False
    has_subject = bool(words[0].cues & SUBJECT or words[0].term) and bool(cues_of(words[1:]) & FINITE)
    is_clause = (
        has_subject or bool(words[0].cues & {"we", "it"}) or (bool(words[0].cues & SUBJECT) and len(content(words)) > 2)
    )
    return is_clause and bool(joint & _TURNS or joint >= {"pause", "and"})


def _without_lead_in(piece: Piece) -> Piece:
    start = 0
    while start < len(piece) - 1 and piece[start].cues & _LEAD_IN:
        start += 1
    prefaces = [
        index for index, token in enumerate(piece[:-1]) if "preface" in token.cues and not content(piece[:index])
    ]
    return piece[max(start, prefaces[-1] + 1 if prefaces else 0) :]


def _quote(sentence: str, run: Sequence[Piece], last: bool) -> str:
    return sentence[run[0][0].start : None if last else run[-1][-1].end].strip(" ,;:，；：—–")
