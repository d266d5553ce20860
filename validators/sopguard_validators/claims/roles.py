"""What each piece of a sentence is for. Whatever is not recognised as needing no support is a claim."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from sopguard_validators.claims.said import Said, is_question
from sopguard_validators.claims.statements import CONDITIONAL, FINITE, Piece, body, content, cues_of, opening
from sopguard_validators.claims.values import CONTACTS

Role: TypeAlias = Literal["claim", "courtesy", "question", "attribution", "doubt", "request", "opinion"]

TURNS = frozenset({"but", "so", "stop", "therefore"})
"""Joints after which "you said" or "I cannot confirm" no longer holds."""

_FRAMES: tuple[Role, ...] = ("doubt", "attribution", "request", "opinion")


def roles_of(sentence: str, parts: Sequence[Piece], language: str, said: Said) -> list[Role]:
    if sentence.endswith(("!", "！")) and _is_chatter([token for piece in parts for token in piece]):
        return ["courtesy"] * len(parts)
    asked_from = _question_start(parts) if is_question(sentence) else len(parts)
    roles: list[Role] = []
    for index, piece in enumerate(parts):
        role = "question" if index >= asked_from else _own_role(piece)
        if role == "claim" and index == 0 and _plays_back(piece, said):
            role = "attribution"
        elif role == "claim" and index and _continues(roles[-1], parts[index - 1], piece, said):
            role = roles[-1]
        elif role == "claim" and index == len(parts) - 1 > 0 and _is_vocative(parts[index - 1], piece):
            role = "courtesy"
        invented = role == "attribution" and language in said.languages and _is_news(piece, said)
        roles.append("claim" if invented or _brings_value(piece, role, said) else role)
    return roles


def _length(tokens: Piece) -> float:
    """In content words. A lone Han character is about half of one."""
    return sum(1 if token.term.isascii() else 0.5 for token in content(tokens))


def _has_figure(tokens: Piece) -> bool:
    return any(token.value and not token.value.soft for token in tokens)


def _share_said(piece: Piece, said: Said) -> float:
    terms = [token.value.key if token.value else token.term for token in content(piece)]
    return sum(term in said.terms for term in terms) / len(terms) if terms else 1


def _is_chatter(tokens: Piece) -> bool:
    """A short exclamation with nothing of business in it."""
    cues = cues_of(tokens)
    states = bool(tokens and tokens[0].term and "is" in cues)
    return _length(tokens) <= 4 and not (states or _has_figure(tokens) or cues & {"concept", "negation", "modal"})


def _question_start(parts: Sequence[Piece]) -> int:
    """A statement may come before the question: "It was sent today, can I do more?"."""
    for index, piece in enumerate(parts):
        joint, first = opening(piece), cues_of(body(piece)[:1])
        if index == 0:
            asks = "question" in joint | first or (first & (FINITE | {"request"}) and "courtesy" not in first)
        else:
            asks = joint & {"pause", "so", "but"} and ("stop" in joint or first & FINITE or "request" in cues_of(piece))
        if asks:
            return index
    return 0


def _own_role(piece: Piece) -> Role:
    cues = cues_of(piece)
    for index, token in enumerate(piece[:12]):
        frame = next((frame for frame in _FRAMES if frame in token.cues), None)
        if frame == "request" and "opposite" in cues:  # "we can check it for free" is an offer with a price
            break
        if frame and len(content(piece[:index])) <= (4 if frame == "request" else 2):
            return frame
    if "feeling" in cues and _length(piece) <= 4 and not (cues & {"concept", "because"} or _has_figure(piece)):
        return "courtesy"
    if "courtesy" in cues:
        return "courtesy" if _is_only_polite(piece) else "claim"
    return "claim" if content(piece) or cues >= {"negation", "modal"} else "courtesy"


def _is_only_polite(piece: Piece) -> bool:
    """Tells "thanks for waiting" from "pets are welcome" and "of course it is free"."""
    at, *more = (index for index, token in enumerate(piece) if "courtesy" in token.cues)
    before, after = piece[:at], piece[at + 1 :]
    if content(piece) and "is" in cues_of(before) and not piece[0].cues & {"this", "we", "you", "it"}:
        return False
    has_verb = bool(cues_of(after) & (FINITE | {"opposite"}))
    if after and "topic" in after[0].cues and not (has_verb and "you" in after[0].cues):
        return True
    return _length(piece) <= 3 and not (has_verb and content(after) and not more)


def _plays_back(piece: Piece, said: Said) -> bool:
    """As in "So you have had no signal since Friday"."""
    sums_up = "so" in opening(piece) and "you" in cues_of(body(piece)[:1]) and "modal" not in cues_of(piece)
    return sums_up and _share_said(piece, said) > 0.6


def _is_vocative(before: Piece, piece: Piece) -> bool:
    """The user's name, and not the last item of a list."""
    names = content(piece)
    is_set_off = opening(piece) == {"pause"} and "name" not in before[-1].cues and not cues_of(piece) & FINITE
    return is_set_off and len(names) <= 2 and all("name" in token.cues for token in names)


def _continues(role: Role, before: Piece, piece: Piece, said: Said) -> bool:
    """Whether a piece is still under the role of the one before."""
    joint, cues = opening(piece), cues_of(piece)
    if role == "claim" or joint & TURNS:
        return False
    is_fragment = not cues & (FINITE | {"participle", "opposite", "because"}) and len(content(piece)) <= 2
    if role == "courtesy":
        return all("name" in token.cues for token in content(piece)) or (is_fragment and "pause" not in joint)
    if role == "attribution":
        return len(content(before)) <= 1 or _share_said(piece, said) >= (0.5 if "this" in cues else 0.25)
    if is_fragment or joint & CONDITIONAL or "or" in cues_of(body(piece)[:1]):
        return True
    return "pause" not in joint and not ("and" in joint and cues & FINITE)


def _is_news(piece: Piece, said: Said) -> bool:
    """ "I am sorry that we declined your refund" restates nothing if the user said no such thing."""
    cues = cues_of(piece)
    return (
        {"attribution", "we", "concept"} <= cues
        and bool(cues & {"past", "participle"})
        and not _share_said(piece, said)
    )


def _brings_value(piece: Piece, role: Role, said: Said) -> bool:
    """A link is a claim even in a question, and a figure is one in a courtesy, unless the user gave it."""
    new = {token.value.kind for token in piece if token.value and not token.value.soft and not said.gave(token.value)}
    if role == "attribution" and said.clauses:
        return bool(new)
    return bool(new - {"number"} if role in ("courtesy", "request") else new & CONTACTS)
