"""A claim to have done something needs a call that did it."""

from collections.abc import Iterator

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks.polarity import is_switched_off
from sopguard_validators.claims.concepts import ACTIONS, VAGUE_ACTIONS
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import INFLECTED, UNREAL, is_hypothetical, is_past, is_service_talk
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import Clause, Piece, body, content, cues_of, opening, union


def check_action(inquiry: Inquiry) -> Claim | None:
    reported = (_check(inquiry, clause, verb) for clause, verb in _deeds(inquiry))
    return next(filter(None, reported), None) or _check_outcome(inquiry)


def _check_outcome(inquiry: Inquiry) -> Claim | None:
    """With no verb of doing, "Ana is now the owner" still reports as done what a call only tried."""
    reply = inquiry.reply
    if reply.cues & {"negation", "doubt"} or reply.words & {"fail", "pending", "reject", "ask"}:
        return None
    settled = union(fact.affirmed for fact in inquiry.facts if fact.outcome == "done")
    for clause in inquiry.claim.clauses:
        is_news = is_past(clause) or "now" in clause.cues or ("done" in reply.cues and not inquiry.previous)
        if not is_news or clause.cues & UNREAL or is_hypothetical(inquiry, clause):
            continue
        looked_up = union(fact.affirmed for fact in inquiry.facts if fact.outcome == "read")
        told = clause.terms - settled - (frozenset() if "done" in reply.cues else looked_up)
        for attempt in _attempts(inquiry):
            if inquiry.evidence.mass(told & attempt.terms) >= 0.7:
                outcome = "failed" if attempt.outcome == "failed" else "is still pending"
                return reasons.FAILED_ACTION.given(inquiry.claim, attempt, outcome=outcome)
    return None


def _attempts(inquiry: Inquiry) -> list[Passage]:
    return [*inquiry.evidence.failed[:20], *(passage for passage in inquiry.facts if passage.outcome == "pending")]


def _check(inquiry: Inquiry, clause: Clause, verb: str) -> Claim | None:
    def overlap(passage: Passage) -> float:
        return inquiry.evidence.mass(clause.terms & passage.terms) + (verb in passage.terms)

    topic = clause.words - {verb} if verb in VAGUE_ACTIONS else frozenset({verb})
    settled = [passage for passage in inquiry.facts if passage.outcome != "pending"]
    done = [passage for passage in settled if passage.outcome == "done"]
    may_be_pending = verb in VAGUE_ACTIONS | {"escalate", "apply", "order"} or bool(clause.words & {"ask", "pending"})
    undone = frozenset({"fail"} if may_be_pending else {"fail", "pending", "require"}) - clause.words
    showing = [fact for fact in settled if _shows(fact, topic, undone) or (fact in done and overlap(fact))]
    attempt = max(_attempts(inquiry), key=overlap, default=None)
    if attempt and overlap(attempt) > max(map(overlap, showing), default=0 if done else -1):
        if attempt.outcome == "failed":
            return reasons.FAILED_ACTION.given(inquiry.claim, attempt, outcome="failed")
        if verb in VAGUE_ACTIONS or clause.words & {"ask", "pending", "escalate"}:
            return None
        return reasons.FAILED_ACTION.given(inquiry.claim, attempt, outcome="is still pending")
    # A vague deed and a successful call that the answer does not otherwise mention are taken to be the same.
    untold = bool(done) and all(len(inquiry.answer.terms & call.terms) <= 1 for call in done)
    on_record = any(place.passage in settled for value in clause.values for place in inquiry.evidence.holding(value))
    is_drift = (
        verb in ("lower", "increase")
        and bool(settled)
        and (bool(clause.values) or "we" not in inquiry.claim.cues)
        and "past" not in clause.cues
    )
    if (is_drift or (on_record and _dates_it(clause, verb))) and not clause.cues & {"we", "own_past"}:
        return None  # "it moved to 8 pm" and "it fell by 20" name no doer
    if (
        verb in ("order", "book", "escalate")
        and not inquiry.reply.cues & {"we", "own_past", "done"}
        and _is_listed(clause, verb, settled)
    ):
        return None
    if verb == "block" and any(is_switched_off(clause, field) for field in inquiry.fields):
        return None
    if showing or (untold and verb in VAGUE_ACTIONS | {"escalate"}):
        return None
    return reasons.UNBACKED_ACTION.given(inquiry.claim)


def _dates_it(clause: Clause, verb: str) -> bool:
    """Whether a value on record is enough: what a thing changed to, or when it began."""
    return verb == "change" or (
        verb in ("create", "open") and any(value.kind in ("date", "time") for value in clause.values)
    )


def _is_listed(clause: Clause, verb: str, facts: list[Passage]) -> bool:
    """With `"meal": "vegan"` on record, a vegan meal has been ordered."""
    thing = clause.terms - {verb}
    return "now" not in clause.cues and any(thing <= fact.terms and thing & fact.affirmed for fact in facts)


def _shows(passage: Passage, topic: frozenset[str], undone: frozenset[str]) -> bool:
    """A field such as `refunded_on` shows a refund. `refund_id` does not, beside a field that says it is not done."""
    naming = [field for field in passage.statement.clauses if field.words & topic]
    showing = [field for field in naming if not field.cues & {"negation", "lack"} and not field.words & undone]
    if len(topic) > 1:
        against = [field for field in naming if field.words & undone]
    else:
        against = [field for field in naming if field not in showing and not field.values]
    return any(not (against and passage.is_record) or topic & field.words - field.key for field in showing)


def _deeds(inquiry: Inquiry) -> Iterator[tuple[Clause, str]]:
    """Each deed that the claim reports, by its concept."""
    reporting = False
    for clause in inquiry.claim.clauses:
        words = body(clause.tokens)
        carried = reporting and "and" in opening(clause.tokens) and bool(cues_of(words[:1]) & INFLECTED)
        is_over = is_past(clause) or _is_now_so(words)
        reporting = carried or (is_over and not is_hypothetical(inquiry, clause) and _is_ours(inquiry, clause))
        if reporting and "negation" not in clause.cues and not _opens_with_no(words):
            verb = _verb(words)
            if verb in ACTIONS:
                yield clause, verb


def _opens_with_no(words: Piece) -> bool:
    """As in "no refund has been issued"."""
    return "lack" in cues_of(words[:1]) and "we" not in cues_of(words)


def _is_now_so(words: Piece) -> bool:
    """As in "a cabin is now reserved"."""
    runs = zip(words, words[1:], words[2:], strict=False)
    return any("is" in verb.cues and "now" in adverb.cues and state.cues & INFLECTED for verb, adverb, state in runs)


def _verb(words: Piece) -> str:
    """The word with a past ending or, in a language that has none, the first action after the word for "already"."""
    if inflected := [token.term for token in words if token.cues & INFLECTED]:
        return inflected[0]
    marker = next((index for index, token in enumerate(words) if "already" in token.cues), len(words))
    after = [token.term for token in words[marker:] if token.term in ACTIONS]
    if after or marker == len(words) or content(words[marker:]):
        return after[0] if after else ""
    return next((token.term for token in reversed(words) if token.term in ACTIONS), "")  # 取消了


def _is_ours(inquiry: Inquiry, clause: Clause) -> bool:
    """Not the user's own deed, nor history that a source tells."""
    words = body(clause.tokens)
    verb = [token for token in words[1:3] if token.term or "perfect" not in token.cues][:1]
    if verb and "you" in words[0].cues and "we" not in clause.cues and "participle" in verb[0].cues:
        return False
    told = (theirs for _, theirs in inquiry.counterparts(clause) if is_past(theirs) and not theirs.negations)
    if any(inquiry.follows(clause, theirs.terms, 0.7) for theirs in told):
        return False
    return bool(clause.cues & {"we", "own_past", "you"}) or is_service_talk(inquiry)
