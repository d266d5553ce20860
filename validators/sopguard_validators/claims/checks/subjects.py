"""A claim must not give one party, product or place what the sources give another."""

from collections.abc import Sequence
from itertools import dropwhile, pairwise, product, takewhile

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks.polarity import polarity_agrees
from sopguard_validators.claims.concepts import LIGHT
from sopguard_validators.claims.evidence import Place
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import FINITE, Clause, Statement, body, content, cues_of
from sopguard_validators.claims.tokens import Token


def check_route(inquiry: Inquiry) -> Claim | None:
    """From Rome to Oslo is not from Oslo to Rome."""
    ours = _route(inquiry.claim)
    if len({way for way, _ in ours}) < 2:
        return None
    turned = {("to" if way == "from" else "from", place) for way, place in ours}
    routes = {passage: _route(passage.statement) for passage in inquiry.nearest}
    reverse = next((passage for passage, route in routes.items() if len(turned & route) >= 2), None)
    if reverse and not any(len(ours & route) >= 2 for route in routes.values()):
        return reasons.CONTRADICTED.given(inquiry.claim, reverse)
    return None


def _route(statement: Statement) -> set[tuple[str, str]]:
    pairs = (pair for clause in statement.clauses for pair in pairwise(clause.tokens))
    return {(way, token.term) for before, token in pairs for way in before.cues & {"from", "to"} if token.term}


def check_party(inquiry: Inquiry) -> Claim | None:
    """The claim gives a deed to one party, and the passage about that deed gives it to another."""
    for clause in (clause for clause in inquiry.claim.clauses if not clause.values):
        for party in filter(None, (_doer(clause), _first_name(clause))):
            if passage := _credits_another(inquiry, clause, _terms(party)):
                subject = inquiry.cite(party[0]._replace(end=party[-1].end))
                return reasons.WRONG_SUBJECT.given(inquiry.claim, passage, subject=subject)
    return None


def _credits_another(inquiry: Inquiry, clause: Clause, party: frozenset[str]) -> Passage | None:
    share, known = inquiry.evidence.share, inquiry.evidence.known
    deed = known(clause.words) - party
    if not deed or clause.negations or party & inquiry.case_terms or known(party) != party or not inquiry.places:
        return None
    closeness = {place: share(deed, place.clause.terms) for place in inquiry.places}
    passage, theirs = best = max(closeness, key=closeness.__getitem__)
    other = _terms(_doer(theirs) or _first_name(theirs))
    if closeness[best] < 0.6 or passage.is_case or not other or share(other, clause.terms) >= 0.5:
        return None
    if share(theirs.words - other, clause.words) < 0.5 or (len(deed) < 2 and "by" not in clause.cues | theirs.cues):
        return None
    alike = (place.clause for place in closeness if closeness[place] >= 0.7 * closeness[best])
    return None if any(share(party, one.terms if _doer(one) else one.about) >= 0.5 for one in alike) else passage


def _terms(tokens: Sequence[Token]) -> frozenset[str]:
    return frozenset(token.term for token in tokens)


def _doer(clause: Clause) -> list[Token]:
    """Who does it, in "collected by the port authority". "By email" is nobody."""
    at = next((index for index, token in enumerate(clause.tokens) if "by" in token.cues), 0)
    if not content(clause.tokens[:at]):
        return []
    after = dropwhile(lambda token: "article" in token.cues, clause.tokens[at + 1 :])
    party = list(takewhile(lambda token: token.term, after))
    if not clause.tokens[at].spelling.isascii():  # Chinese has the verb after the doer, with no space between
        return party[:2]
    return party if "name" in cues_of(party) or "concept" not in cues_of(party[:1]) else []


def _first_name(clause: Clause) -> list[Token]:
    rest = dropwhile(lambda token: "name" not in token.cues, clause.tokens)
    return list(takewhile(lambda token: "name" in token.cues, rest))


def check_pairing(inquiry: Inquiry) -> Claim | None:
    """Of "Ana teaches yoga and Ben teaches judo", the claim takes one clause's subject and the other's predicate."""
    for clause in inquiry.claim.clauses:
        if clause.is_condition or cues_of(body(clause.tokens)) & {"and", "or"} or not content(clause.tokens):
            continue
        for passage, theirs in inquiry.counterparts(clause)[:1]:
            subject = content(clause.tokens)[0]
            if not passage.is_record and _has_siblings_subject(inquiry, clause, theirs, passage):
                return reasons.WRONG_SUBJECT.given(inquiry.claim, passage, subject=inquiry.cite(subject))
    return None


def _has_siblings_subject(inquiry: Inquiry, clause: Clause, theirs: Clause, passage: Passage) -> bool:
    subject, displaced = _opener(clause), _opener(theirs)
    if not subject or not displaced or subject in theirs.terms or displaced in inquiry.sentence.terms:
        return False
    predicate = inquiry.evidence.known(clause.terms) - {subject}
    if len(predicate & theirs.terms) < 2 or inquiry.evidence.share(predicate, theirs.terms) < 0.65:
        return False
    if not polarity_agrees(clause, theirs) or theirs.is_condition:
        return False
    siblings = (other for other in passage.statement.clauses if _opener(other) == subject and not other.is_condition)
    return any(len(other.terms) > 2 and theirs.terms & predicate - other.terms for other in siblings)


def _opener(clause: Clause) -> str:
    """The first word of a clause, unless a pronoun or a verb comes first: then its subject is another clause's."""
    for token in body(clause.tokens):
        if token.value or token.cues & (FINITE | {"you", "we", "it", "this", "participle"}):
            break
        if token.term:
            return token.term if token.term not in LIGHT else ""
    return ""


def check_subject(inquiry: Inquiry) -> Claim | None:
    """The claim follows a passage but for one word, which it takes from a like passage about something else."""
    prose = [place for place in inquiry.places if not place.passage.is_case]
    figures = {value.key for value in inquiry.claim.values}
    for clause, place in product(inquiry.claim.clauses, prose):
        if clause.is_condition or clause.cues & {"and", "or"} or len(clause.terms & place.clause.terms) < 2:
            continue
        if not figures <= place.passage.terms or polarity_agrees(clause, place.clause) is False:
            continue
        strangers = (token for token in clause.tokens if token.term and token.term not in place.clause.about)
        if token := next((token for token in strangers if _is_swapped(inquiry, clause, token, place, prose)), None):
            return reasons.WRONG_SUBJECT.given(inquiry.claim, place.passage, subject=inquiry.cite(token))
    return None


def _is_swapped(inquiry: Inquiry, clause: Clause, token: Token, place: Place, prose: Sequence[Place]) -> bool:
    """Whether the word stands where `place` has another, just as it does in a passage that says something else."""
    is_subject = content(clause.tokens)[0] is token
    rest = inquiry.evidence.known(clause.terms) - {token.term}
    if inquiry.claim.language == "zh" or ("concept" in token.cues and not is_subject):
        return False
    homes = [other for other in prose if token.term in other.clause.about]
    borrowed = rest & place.clause.terms - LIGHT
    if inquiry.evidence.share(rest, place.clause.about) < 0.75 or any(borrowed <= home.clause.about for home in homes):
        return False
    left_out = place.clause.about - inquiry.sentence.terms - inquiry.case_terms
    for slot in _slots([clause], token.term):
        displaced = {term for term in left_out if slot in _slots(place.passage.statement.clauses, term)}
        for passage, home in homes:
            is_parallel = is_subject or "name" in token.cues or len(passage.terms & place.clause.about) >= 2
            if is_parallel and displaced - home.terms and slot in _slots(passage.statement.clauses, token.term):
                return True
    return False


def _slots(clauses: Sequence[Clause], term: str) -> set[tuple[str, str]]:
    """The words next to a term, as pairs with a blank in the term's place."""
    runs = ([token.term for token in content(clause.tokens)] for clause in clauses if term in clause.words)
    pairs = (pair for run in runs for pair in pairwise(run) if all(pair) and term in pair)
    return {(left, "") if right == term else ("", right) for left, right in pairs}
