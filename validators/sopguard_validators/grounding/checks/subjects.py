"""A claim must not give one thing what the sources give another."""

from collections.abc import Sequence
from itertools import dropwhile, pairwise, takewhile

from sopguard_validators.grounding import reasons
from sopguard_validators.grounding.checks.polarity import polarity_agrees
from sopguard_validators.grounding.concepts import LIGHT, RULED_OUT_BY
from sopguard_validators.grounding.evidence import Passage, Place
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.mood import UNREAL, is_past
from sopguard_validators.grounding.shapes import Claim
from sopguard_validators.grounding.statements import Clause, Statement, content, cues_of
from sopguard_validators.grounding.tokens import Token

_STATIVE = frozenset({"is", "past", "perfect", "finite_past"})


def check_state(inquiry: Inquiry) -> Claim | None:
    """The record that a claim is about must not be in another state."""
    records = [passage for passage in inquiry.facts if passage.is_record]
    for clause in inquiry.claim.clauses if records else ():
        state = _state(clause)
        if state not in RULED_OUT_BY:
            continue
        subject = clause.terms - {state}
        best = max(inquiry.evidence.mass(subject & record.terms) for record in records)
        about = [record for record in records if inquiry.evidence.mass(subject & record.terms) == best]
        if best and all(state not in record.affirmed and record.affirmed & RULED_OUT_BY[state] for record in about):
            return reasons.CONTRADICTED.given(inquiry.claim, about[0])
    return None


def _state(clause: Clause) -> str | None:
    """The first word after "is" or "has been"."""
    if (
        clause.negations
        or clause.is_condition
        or clause.cues & UNREAL
        or not (is_past(clause) or ("you" in clause.cues and not clause.values))
    ):
        return None
    verb = next((index for index, token in enumerate(clause.tokens) if token.cues & _STATIVE), len(clause.tokens))
    return next((token.term for token in clause.tokens[verb:] if token.term), None)


def check_record(inquiry: Inquiry) -> Claim | None:
    """The claim names one item of a list, and gives it a field of another."""
    records = [passage for passage in inquiry.nearest if passage.is_record]
    for clause in inquiry.claim.clauses:
        if clause.negations or clause.cues & {"and", "or"}:
            continue
        for one in records:
            for other in records:
                if _mixes(clause, _fields(one), _fields(other)) and not any(
                    clause.terms & (one.affirmed | other.affirmed) <= third.affirmed for third in records
                ):
                    return reasons.CONTRADICTED.given(inquiry.claim, one)
    return None


def _fields(record: Passage) -> dict[frozenset[str], frozenset[str]]:
    keyed = (
        (frozenset(token.term for token in field.tokens if "key" in token.cues), field)
        for field in record.statement.clauses
    )
    return {key: field.terms - key for key, field in keyed if key and field.terms - key}


def _mixes(
    clause: Clause, one: dict[frozenset[str], frozenset[str]], other: dict[frozenset[str], frozenset[str]]
) -> bool:
    shared = one.keys() & other.keys()
    only_one = {key for key in shared if clause.terms & (one[key] - other[key])}
    only_other = {key for key in shared if clause.terms & (other[key] - one[key])}
    return bool(only_one) and bool(only_other) and only_one.isdisjoint(only_other)


def check_route(inquiry: Inquiry) -> Claim | None:
    """From Rome to Oslo is not from Oslo to Rome."""
    ours = _route(inquiry.claim)
    if len({way for way, _ in ours}) < 2 or any(
        len(ours & _route(passage.statement)) >= 2 for passage in inquiry.nearest
    ):
        return None
    turned = {("to" if way == "from" else "from", place) for way, place in ours}
    reverse = next((passage for passage in inquiry.nearest if len(turned & _route(passage.statement)) >= 2), None)
    return reasons.CONTRADICTED.given(inquiry.claim, reverse) if reverse else None


def _route(statement: Statement) -> set[tuple[str, str]]:
    return {
        (way, token.term)
        for clause in statement.clauses
        for before, token in pairwise(clause.tokens)
        for way in before.cues & {"from", "to"}
        if token.term
    }


def check_agent(inquiry: Inquiry) -> Claim | None:
    """The claim gives a deed to one party that the sources name, and the passage about that deed gives it to another."""
    for clause in inquiry.claim.clauses:
        for party in filter(None, (_after_by(clause), _names(clause))):
            terms = frozenset(token.term for token in party)
            deed = inquiry.evidence.known(clause.words) - terms
            if not deed or terms & inquiry.case_terms or inquiry.evidence.known(terms) != terms or clause.negations:
                continue
            ranked = [(inquiry.evidence.share(deed, place.clause.terms), place) for place in inquiry.places]
            share, (passage, theirs) = max(ranked, key=lambda pair: pair[0])
            others = frozenset(token.term for token in _after_by(theirs) or _names(theirs))
            if share < 0.6 or passage.is_case or not others or inquiry.evidence.share(others, clause.terms) >= 0.5:
                continue
            if inquiry.evidence.share(theirs.words - others, clause.words) < 0.5 or (
                "by" not in clause.cues | theirs.cues and len(deed) < 2
            ):
                continue
            about = (
                place.clause.terms | (place.clause.context if not _after_by(place.clause) else set())
                for close, place in ranked
                if close >= 0.7 * share
            )
            if not any(inquiry.evidence.share(terms, found) >= 0.5 for found in about):
                return reasons.WRONG_SUBJECT.given(
                    inquiry.claim, passage, subject=inquiry.cite(party[0]._replace(end=party[-1].end))
                )
    return None


def _after_by(clause: Clause) -> list[Token]:
    """Who does it, in "collected by the port authority"."""
    at = next((index for index, token in enumerate(clause.tokens) if "by" in token.cues), None)
    if at is None or not content(clause.tokens[:at]):
        return []
    after = dropwhile(lambda token: "article" in token.cues, clause.tokens[at + 1 :])
    party = list(takewhile(lambda token: token.term, after))
    if party and party[0].end - party[0].start <= 2 and "name" not in party[0].cues:  # Chinese puts the verb after
        return party[:2]
    return party if (party and "concept" not in party[0].cues) or cues_of(party) & {"name"} else []


def _names(clause: Clause) -> list[Token]:
    return list(
        takewhile(lambda token: "name" in token.cues, dropwhile(lambda token: "name" not in token.cues, clause.tokens))
    )


def check_subject(inquiry: Inquiry) -> Claim | None:
    """The claim follows a passage but for one word, which it takes from a like passage about something else."""
    prose = [place for place in inquiry.places if not place.passage.is_case]
    for clause in inquiry.claim.clauses:
        if clause.is_condition or "or" in clause.cues:
            continue
        for place in prose:
            if len(clause.terms & place.clause.terms) < 2 or polarity_agrees(clause, place.clause) is False:
                continue
            for token in clause.tokens:
                if (
                    token.term
                    and token.term not in place.clause.terms | place.clause.context
                    and _is_swapped(inquiry, clause, token, place, prose)
                ):
                    return reasons.WRONG_SUBJECT.given(inquiry.claim, place.passage, subject=inquiry.cite(token))
    return None


def _is_swapped(inquiry: Inquiry, clause: Clause, token: Token, place: Place, prose: list[Place]) -> bool:
    about = place.clause.terms | place.clause.context
    rest = inquiry.evidence.known(clause.terms) - {token.term}
    if {value.key for value in inquiry.claim.values} - place.passage.terms:
        return False
    if inquiry.evidence.share(rest, about) < 0.75 or not token.term.isascii():
        return False
    for side, neighbour in _neighbours([clause], token.term):
        rivals = {
            term
            for term in about - inquiry.assertion.sentence - inquiry.case_terms
            if (side, neighbour) in _neighbours(place.passage.statement.clauses, term)
        }
        if not rivals or "and" in clause.cues or ("concept" in token.cues and not _opens(clause, token)):
            continue
        homes = [other for other in prose if token.term in other.clause.terms | other.clause.context]
        alike = [
            other for other in homes if (side, neighbour) in _neighbours(other.passage.statement.clauses, token.term)
        ]
        alike = [other for other in alike if not rivals <= other.clause.terms]
        borrowed = rest & place.clause.terms - LIGHT
        if alike and not any(borrowed <= other.clause.terms | other.clause.context for other in homes):
            if "name" in token.cues or any(
                len(other.passage.terms & about) >= 2 or _opens(clause, token) for other in alike
            ):
                return True
    return False


def _opens(clause: Clause, token: Token) -> bool:
    return content(clause.tokens)[0] is token


def _neighbours(clauses: Sequence[Clause], term: str) -> set[tuple[str, str]]:
    """The words that stand next to a term, each with its side."""
    found = set()
    for clause in clauses:
        if term in clause.words:
            for left, right in pairwise(token.term for token in content(clause.tokens)):
                if left and right and term in (left, right):
                    found.add(("before", left) if right == term else ("after", right))
    return found
