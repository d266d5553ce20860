"""What happened to this customer, and why, needs a tool result or the host's context. Policy cannot say."""

from sopguard_validators.grounding import reasons
from sopguard_validators.grounding.evidence import Passage
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.shapes import Claim
from sopguard_validators.grounding.statements import Clause, body, opening, union

ACTIONS = frozenset(
    "activate add apply approve block book cancel change create credit email escalate exchange increase issue lower "
    "message refund remove renew reset send transfer".split()
)
_ANY_ACTION = frozenset({"apply", "create", "issue", "send"})
"""Verbs that take their meaning from their object: to issue a refund is to refund."""
_STATES = frozenset(
    "activate approve block cancel damage delay deliver fail lose member pending qualify reject ship transit".split()
)
_NOT_ASSERTED = frozenset({"modal", "hedge", "future"})
_CONFLICTS = {
    "deliver": {"pending", "transit", "ship", "cancel", "delay", "lose"},
    "ship": {"pending", "cancel"},
    "transit": {"pending", "cancel", "deliver"},
    "pending": {"deliver", "ship", "cancel", "reject", "approve", "complete"},
    "approve": {"pending", "reject", "cancel"},
    "confirm": {"pending", "reject", "cancel", "fail"},
    "complete": {"pending", "fail", "reject", "cancel"},
    "reject": {"pending", "approve"},
    "cancel": {"activate", "confirm", "ship", "deliver", "delay", "transit"},
    "activate": {"block", "cancel", "pending", "end"},
    "block": {"activate"},
    "pay": {"pending", "fail", "reject", "delay"},
}
"""For a state that a claim may give, the states on record that rule it out."""


def is_past(clause: Clause) -> bool:
    """Whether a clause tells of something that has happened or is under way."""
    if clause.is_condition or "regardless" in clause.cues:
        return False
    seen: frozenset[str] = frozenset()
    for index, token in enumerate(clause.tokens):
        if token.cues & _NOT_ASSERTED:
            return False
        if token.cues & {"past", "finite_past", "own_past"}:
            return True
        if "participle" in token.cues and index and "is" not in seen:
            before = union(earlier.cues for earlier in clause.tokens[max(index - 2, 0) : index] if not earlier.term)
            previous = clause.tokens[index - 1]
            if "perfect" in before and not previous.cues & {"article"}:
                return True
            if previous.cues & {"you", "we"} and previous.end - previous.start <= 3 and "article" not in previous.cues:
                return True
        seen |= token.cues
    return False


def is_about_case(inquiry: Inquiry, clause: Clause) -> bool:
    """Whether a clause says something of this customer's own affairs, as opposed to what holds for anyone."""
    if clause.is_condition or _is_hypothetical(inquiry, clause):
        return False
    theirs = _names_users_thing(inquiry, clause)
    personal = "you" in clause.cues or theirs
    if is_past(clause):
        return personal or "this" in clause.cues or bool(clause.words & inquiry.said.terms and _is_personal_talk(inquiry))
    if clause.cues & _NOT_ASSERTED:
        return False
    if "is" in clause.cues and (theirs or _points_at_charge(clause)):
        return True
    return "you" in clause.cues and bool(clause.cues & {"is", "perfect", "now"}) and bool(_states(clause) or "now" in clause.cues)


def _is_hypothetical(inquiry: Inquiry, clause: Clause) -> bool:
    clauses = inquiry.claim.clauses
    leading = any(other.is_condition for other in clauses[: clauses.index(clause)])
    return leading or "hedge" in inquiry.claim.cues or (any(other.is_condition for other in clauses) and not is_past(clause))


def _is_personal_talk(inquiry: Inquiry) -> bool:
    """Whether the exchange is about the user's affairs at all, rather than about history or a film."""
    return any(passage.kind != "knowledge" for passage in inquiry.evidence.passages) or len(inquiry.evidence.passages) > 1


def _names_users_thing(inquiry: Inquiry, clause: Clause) -> bool:
    """Whether the subject is a name or an id that the user brought up and that no policy knows."""
    for token in clause.tokens:
        if token.cues & {"is", "past"}:
            break
        term = token.value.key if token.value and token.value.kind in ("id", "money") else token.term
        is_name = bool(token.value) or any(
            theirs.term == term and "name" in theirs.cues
            for statement in inquiry.said.statements
            for part in statement.clauses
            for theirs in part.tokens
        )
        if term and is_name and term in inquiry.said.terms and all(p.is_case for p in inquiry.evidence.having(term)):
            return token.value is None or token.value.kind == "id" or bool(clause.cues & {"this", "article"})
    return False


def _points_at_charge(clause: Clause) -> bool:
    """ "That charge is...", "the $40 on your statement is..."."""
    subject = clause.tokens[: next(index for index, token in enumerate(clause.tokens) if "is" in token.cues)]
    cues = union(token.cues for token in subject)
    priced = any(token.value and token.value.kind == "money" for token in subject)
    if not priced and not any(token.term == "charge" and "opposite" not in token.cues for token in subject):
        return "this" in cues and "charge" in clause.words and not clause.negations and not clause.values
    return "this" in cues or (priced and "you" in cues)


def _states(clause: Clause) -> frozenset[str]:
    """The states that a clause gives its subject: "your card is blocked", but not "your delivery is free"."""
    verb = next((index for index, token in enumerate(clause.tokens) if token.cues & {"is", "past", "perfect"}), 0)
    return frozenset(token.term for token in clause.tokens[verb : verb + 5]) & _STATES


def check_action(inquiry: Inquiry) -> Claim | None:
    """ "I have cancelled it" needs a call that did."""
    for clause, verb in _actions(inquiry):
        evidence = inquiry.evidence
        topic = clause.words - {verb} if verb in _ANY_ACTION else frozenset({verb})
        settled = [passage for passage in evidence.case if passage.outcome != "pending"]
        if any(topic & _asserted(passage) for passage in settled):
            continue
        unsettled = [*evidence.failed, *(passage for passage in evidence.case if passage.outcome == "pending")]
        done = [passage for passage in settled if passage.outcome == "done" or not passage.is_record]
        attempt = max(unsettled, key=lambda passage: evidence.mass(clause.terms & passage.terms), default=None)
        overlap = max((evidence.mass(clause.terms & passage.terms) for passage in done), default=-1)
        if attempt and evidence.mass(clause.terms & attempt.terms) > overlap:
            if attempt.outcome == "pending" and (verb in _ANY_ACTION or clause.words & {"ask", "pending", "escalate"}):
                continue
            outcome = "failed" if attempt.outcome == "failed" else "is still pending"
            return reasons.FAILED_ACTION.given(inquiry.claim, attempt, outcome=outcome)
        if not done and not any(verb in passage.terms and not _denies(passage, verb) for passage in settled):
            if verb in _ANY_ACTION and any(topic & passage.terms for passage in settled):
                continue
            return reasons.UNBACKED_ACTION.given(inquiry.claim)
        if done and overlap == 0 and all(passage.terms & ACTIONS - _ANY_ACTION for passage in done):
            return reasons.UNBACKED_ACTION.given(inquiry.claim)
    return None


def _actions(inquiry: Inquiry) -> list[tuple[Clause, str]]:
    """Each deed that the claim reports, by its concept."""
    found: list[tuple[Clause, str]] = []
    reporting = False
    for clause in inquiry.claim.clauses:
        carried = reporting and "and" in opening(clause.tokens) and "participle" in body(clause.tokens)[0].cues
        by_us = bool(clause.cues & {"we", "own_past"})
        personal = by_us or "you" in clause.cues or not inquiry.evidence.share(clause.words, _policy(inquiry)) > 0.9
        reporting = carried or (is_past(clause) and personal and not _is_hypothetical(inquiry, clause))
        if not reporting or "negation" in clause.cues or not (by_us or carried or _is_personal_talk(inquiry)):
            continue
        uninflected = inquiry.claim.language in ("zh", "id")
        verbs = [
            token.term
            for token in clause.tokens
            if token.term and (token.cues & {"participle", "own_past", "finite_past"} or (uninflected and token.term in ACTIONS))
        ]
        if verbs and verbs[0] in ACTIONS and not _is_users_deed(clause):
            found.append((clause, verbs[0]))
    return found


def _policy(inquiry: Inquiry) -> frozenset[str]:
    return next((passage.terms for passage in inquiry.nearest if "past" in passage.statement.cues), frozenset())


def _is_users_deed(clause: Clause) -> bool:
    words = body(clause.tokens)
    return len(words) > 1 and "you" in words[0].cues and "we" not in clause.cues and "participle" in words[1].cues


def _asserted(passage: Passage) -> frozenset[str]:
    """What a passage says is so. The key in `"refund": null` or `"cancelled": false` is not."""
    if passage.outcome == "done":
        return passage.terms
    affirmed = (clause for clause in passage.statement.clauses if "negation" not in clause.cues)
    return frozenset(token.term for clause in affirmed for token in clause.tokens if "key" not in token.cues)


def _denies(passage: Passage, term: str) -> bool:
    return all("negation" in clause.cues for clause in passage.statement.clauses if term in clause.terms)


def check_state(inquiry: Inquiry) -> Claim | None:
    """The record that a claim is about must not be in another state."""
    records = [passage for passage in inquiry.evidence.case[:200] if passage.is_record]
    for clause in inquiry.claim.clauses if records else ():
        if clause.negations or clause.is_condition or clause.cues & _NOT_ASSERTED or not clause.cues & {"is", "past", "perfect", "finite_past"}:
            continue
        verb = next(index for index, token in enumerate(clause.tokens) if token.cues & {"is", "past", "perfect", "finite_past"})
        for state in [token.term for token in clause.tokens[verb:] if token.term][:1]:
            subject = clause.terms - {state}
            best = max(inquiry.evidence.mass(subject & record.terms) for record in records)
            about = [record for record in records if inquiry.evidence.mass(subject & record.terms) == best]
            if best and all(state not in _asserted(record) and _asserted(record) & _CONFLICTS.get(state, set()) for record in about):
                if is_past(clause) or not clause.values:
                    return reasons.CONTRADICTED.given(inquiry.claim, about[0])
    return None


def check_case(inquiry: Inquiry) -> Claim | None:
    """A claim about this case must not rest on policy, or on the user's word, alone."""
    evidence = inquiry.evidence
    for clause in inquiry.claim.clauses:
        if not is_about_case(inquiry, clause) or _reports_failure(inquiry, clause):
            continue
        unproven = frozenset(clause.words - inquiry.case_terms) | {v.key for v in clause.values if not v.soft and inquiry.said.gave(v) and not evidence.holding(v)}
        policies = [passage for passage in inquiry.nearest if not passage.is_case]
        policy = max(policies, key=lambda passage: evidence.mass(unproven & passage.terms), default=None)
        from_policy = evidence.mass(unproven & policy.terms) if policy else 0
        from_user = evidence.mass(unproven & inquiry.said.terms)
        if evidence.case:
            if evidence.share(clause.terms, unproven) < 0.5:
                continue
            if policy and _applies(inquiry, policy):
                continue
            if max(from_policy, from_user) < 1.4:
                continue
        elif policy and is_past(clause) and any(map(is_past, policy.statement.clauses)) and evidence.share(clause.words, policy.terms) > 0.6:
            continue
        if from_user > from_policy:
            return reasons.USER_CLAIM.given(inquiry.claim)
        return reasons.POLICY_TO_SPECIFIC.given(inquiry.claim, policy if from_policy else None)
    return None


def _reports_failure(inquiry: Inquiry, clause: Clause) -> bool:
    """A failed call does show that it failed."""
    admits = any(other.negations or other.words & {"fail", "reject"} for other in inquiry.claim.clauses)
    return admits and bool(inquiry.evidence.failed)


def _applies(inquiry: Inquiry, policy: Passage) -> bool:
    """Whether the facts on record bring this case under a rule that leaves no room for chance."""
    if "hedge" in policy.statement.cues or "partial" in policy.statement.cues:
        return False
    return any(_asserted(passage) & policy.terms or passage.statement.terms & policy.terms - policy.statement.words for passage in inquiry.evidence.case[:50]) or bool(policy.statement.values and inquiry.case_terms & policy.terms)


def check_cause(inquiry: Inquiry) -> Claim | None:
    """Two facts side by side are not a cause and its effect."""
    evidence = inquiry.evidence
    clauses = inquiry.claim.clauses
    for index, clause in enumerate(clauses):
        joint = opening(clause.tokens)
        if not joint & {"because", "therefore"} or _is_hypothetical(inquiry, clause) or _reports_failure(inquiry, clause):
            continue
        others = union(other.terms for other in (clauses[:index] or clauses[index + 1 :])) or _previous(inquiry)
        cause, effect = (clause.terms, others) if "because" in joint else (others, clause.terms)
        cause, effect = cause - effect, effect - cause
        if not cause or not effect:
            continue
        happened = any(is_past(other) or is_about_case(inquiry, other) for other in clauses)
        if any(_explains(inquiry, passage, cause, effect, happened) for passage in (*inquiry.nearest, *evidence.case[:50])):
            continue
        known = union(passage.terms for passage in inquiry.nearest)
        if happened or (evidence.share(cause, known) > 0.7 and evidence.share(effect, known) > 0.7):
            return reasons.UNKNOWN_CAUSE.given(inquiry.claim)
    return None


def _previous(inquiry: Inquiry) -> frozenset[str]:
    index = inquiry.answer.index(inquiry.claim)
    return inquiry.answer[index - 1].terms if index else inquiry.said.terms


def _explains(inquiry: Inquiry, passage: Passage, cause: frozenset[str], effect: frozenset[str], happened: bool) -> bool:
    statement = passage.statement
    if passage.is_record:
        given = [clause for clause in statement.clauses if _gives_reason(clause)]
        codes = union(clause.terms - clause.words for clause in given)
        explained = union(policy.terms for policy in inquiry.nearest if codes & policy.terms)
        foreign = any(not term.isascii() for clause in given for term in clause.words) or statement.language != inquiry.claim.language
        return any(cause & clause.terms or foreign for clause in given) or bool(cause & explained)
    if statement.language != inquiry.claim.language:
        return bool(statement.cues & {"because", "therefore", "so"}) or not happened
    around = passage.terms | (passage.previous.terms if passage.previous and not happened else frozenset())
    if not cause & around or not (effect & around or statement.cues & {"because", "therefore"}):
        return False
    if passage.is_case:
        return bool(statement.cues & {"because", "therefore", "so", "bound"} or "reason" in statement.words)
    return not happened or ("hedge" not in statement.cues and inquiry.evidence.share(cause, around) >= 0.3)


def _gives_reason(field: Clause) -> bool:
    keys = {token.term for token in field.tokens if "key" in token.cues}
    coded = "number" in keys and len(keys) <= 2 and any(value.kind == "id" for value in field.values)
    return bool(keys & {"reason", "fail", "reject", "message", "not", "detail", "description"} or field.cues & {"because", "therefore"} or coded)
