"""Whether a clause reports a fact, and whether that fact is about this customer."""

from itertools import takewhile

from sopguard_validators.claims.concepts import DEALINGS, STATES
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.statements import FINITE, Clause, Piece, body, content, cues_of, opening

UNREAL = frozenset({"modal", "hedge", "future", "advice"})
INFLECTED = frozenset({"participle", "finite_past", "own_past"})
_PAST = frozenset({"past", "finite_past", "own_past"})
_OBJECT = frozenset({"article", "you", "it", "bound"})


def is_past(clause: Clause) -> bool:
    """Whether a clause tells of something that has happened or is under way."""
    if clause.is_condition or "regardless" in clause.cues:
        return False
    if "already" in clause.cues and "modal" in clause.cues:  # 到了会… is "once it arrives, it will"
        return False
    tokens = clause.tokens
    verb = _index_of(clause, {"is", "perfect"})
    for index, token in enumerate(tokens):
        if index > verb and len(content(tokens[verb : index + 1])) > 2:
            return False  # the main verb is present, as in "refunds are for damaged goods that were returned"
        if token.cues & UNREAL or ("bound" in token.cues and cues_of(tokens[index + 1 : index + 2]) & _OBJECT):
            return False  # "until the balance has been paid" reports nothing
        if _only_describes(tokens, index):
            continue
        if token.cues & _PAST or (index and "participle" in token.cues and _is_main_verb(clause, index)):
            return True
    return False


def _index_of(clause: Clause, cues: set[str]) -> int:
    return next((index for index, token in enumerate(clause.tokens) if token.cues & cues), len(clause.tokens))


def _is_main_verb(clause: Clause, index: int) -> bool:
    """Tells "has shipped" and "you missed it" from "is shipped" and "a missed visit"."""
    tokens = clause.tokens
    before = tokens[index - 1]
    if "is" in cues_of(tokens[:index]) or "article" in before.cues:
        return False
    if "perfect" in cues_of([token for token in tokens[max(index - 2, 0) : index] if not token.term]):
        return True
    after = tokens[index + 1 : index + 2]
    if clause.cues & FINITE and "bound" not in cues_of(after):
        return False
    if before.cues & {"you", "we", "it"}:  # "you missed", but not "your missed visit"
        return not (after and after[0].term and before.spelling.endswith("r"))
    return (
        bool(before.term)
        and "name" not in tokens[index].cues
        and (not after or bool(after[0].cues & _OBJECT or after[0].value))
    )


def _only_describes(tokens: Piece, verb: int) -> bool:
    """The verb of "the card you paid with" or "any data you did not use" picks a thing out, and reports nothing."""
    if verb < 3 or "you" not in tokens[verb - 1].cues or tokens[verb - 2].cues & FINITE:
        return False
    determiner = tokens[verb - 3].cues
    return "universal" in determiner or (
        "article" in determiner and bool(content(tokens[: verb - 3])) and "is" not in cues_of(tokens[:verb])
    )


def is_hypothetical(inquiry: Inquiry, clause: Clause) -> bool:
    clauses = inquiry.claim.clauses
    if "hedge" in inquiry.claim.cues or any(other.is_condition for other in clauses[: clauses.index(clause) + 1]):
        return True
    return any(other.is_condition for other in clauses) and not is_past(clause)


def is_about_case(inquiry: Inquiry, clause: Clause) -> bool:
    """Whether a clause says something of this customer's own affairs, as opposed to what holds for anyone."""
    if is_hypothetical(inquiry, clause):
        return False
    if is_past(clause):
        if "you" in clause.cues or _names_users_thing(inquiry, clause):
            return True
        shares_subject = "and" in opening(clause.tokens) and "past" in cues_of(body(clause.tokens)[:1])
        named = clause.about if shares_subject else clause.words
        return is_service_talk(inquiry) and bool(
            clause.cues & {"this", "it", "we"} or named & (inquiry.said.terms | inquiry.case_terms)
        )
    if clause.cues & UNREAL:
        return False
    if identifies(inquiry, clause):
        return True
    is_routine = "at_most" in clause.cues and any(value.kind == "duration" for value in clause.values)
    return (
        "you" in clause.cues
        and not is_routine
        and bool(clause.cues & {"is", "perfect", "now"})
        and bool(_states(clause) or "now" in clause.cues)
    )


def identifies(inquiry: Inquiry, clause: Clause) -> bool:
    """Whether a clause says what some charge or name is that the user came across."""
    return "is" in clause.cues and (_names_users_thing(inquiry, clause) or _points_at_charge(clause))


def is_service_talk(inquiry: Inquiry) -> bool:
    """False for general chat over a single fact, such as a film's history, where the past tense is nobody's case."""
    passages = inquiry.evidence.passages
    return len(passages) != 1 or passages[0].kind != "knowledge" or bool(inquiry.claim.words & DEALINGS)


def _subject(clause: Clause) -> Piece:
    return clause.tokens[: _index_of(clause, {"is", "past"}) + 1]


def _names_users_thing(inquiry: Inquiry, clause: Clause) -> bool:
    """Whether the subject is a name, an id or a sum that the user brought up and that no policy knows."""
    for token in _subject(clause):
        term = token.value.key if token.value and token.value.kind in ("id", "money") else token.term
        if term in inquiry.said.terms and all(passage.is_case for passage in inquiry.evidence.having(term)):
            if token.value:
                return token.value.kind == "id" or bool(clause.cues & {"this", "article"} or "charge" in clause.words)
            if term in inquiry.said.names:
                return True
    return False


def _points_at_charge(clause: Clause) -> bool:
    """ "That charge is...", "the $40 on your statement is...", "this is our fee"."""
    subject = _subject(clause)
    cues = cues_of(subject)
    if "total" in clause.cues:
        return False
    if any(token.value and token.value.kind == "money" for token in subject):
        return bool(cues & {"this", "you"})
    verb = cues_of(clause.tokens[len(subject) : len(subject) + 1])
    points = "this" in cues_of(body(subject)[:3]) and "bound" not in cues and not verb & {"participle", "bound"}
    return points and "charge" in clause.words and not clause.negations and not clause.values


def _states(clause: Clause) -> frozenset[str]:
    """The states that a clause gives its subject: "your card is blocked", but not "your delivery is free"."""
    verb = _index_of(clause, {"is", "past", "perfect"})
    said = takewhile(lambda token: not token.value, clause.tokens[verb : verb + 5])
    return frozenset(token.term for token in said) & STATES


def admitted_failure(inquiry: Inquiry) -> Passage | None:
    """The failed call that a claim owns up to. That it failed is the one thing a failed call does show."""
    claim = inquiry.claim
    call = max(inquiry.evidence.failed, key=lambda passage: len(claim.terms & passage.terms), default=None)
    denies = "negation" in claim.cues or "reject" in claim.words
    names_call = call is not None and bool(claim.words & (call.terms | {"complete"}))
    return call if "fail" in claim.words or (denies and names_call) else None
