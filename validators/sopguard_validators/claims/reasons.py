"""Why the rules gave a claim its verdict. The codes are stable, so that programs can group by them."""

from dataclasses import dataclass

from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.shapes import Claim, Verdict
from sopguard_validators.claims.statements import Statement


@dataclass(frozen=True, slots=True)
class Reason:
    code: str
    verdict: Verdict
    wording: str

    def given(self, claim: Statement, passage: Passage | None = None, **details: str) -> Claim:
        reason, source = self.wording.format(**details), passage.source if passage else None
        return Claim(text=claim.text, verdict=self.verdict, code=self.code, reason=reason, source=source)


STATED = Reason("claim.stated", "supported", "A source says so.")
RECORDED = Reason("claim.recorded", "supported", "A tool result or the host's context shows it.")
CALCULATED = Reason("claim.calculated", "supported", "It follows from the sources: {working}.")
FAILURE_REPORTED = Reason("claim.failure_reported", "supported", "The call did fail.")
OPEN = Reason("claim.open", "unchecked", "The rules can neither establish it nor show it wrong.")

NO_SOURCES = Reason("claim.no_sources", "unsupported", "There is no usable source to check it against.")
UNKNOWN_CONTACT = Reason("claim.unknown_contact", "unsupported", "No source gives {value}.")
UNKNOWN_VALUE = Reason(
    "claim.unknown_value", "unsupported", "No source gives {value}, and it does not follow from one."
)
MISPLACED_VALUE = Reason("claim.misplaced_value", "unsupported", "The sources give {value} for something else.")
WRONG_SUBJECT = Reason("claim.wrong_subject", "unsupported", "The source says this of something other than {subject}.")
CONTRADICTED = Reason("claim.contradicted", "unsupported", "The source says otherwise.")
UNBACKED_ACTION = Reason("claim.unbacked_action", "unsupported", "No tool result shows that this was done.")
FAILED_ACTION = Reason("claim.failed_action", "unsupported", "The call that would have done this {outcome}.")
POLICY_TO_SPECIFIC = Reason(
    "claim.policy_to_specific", "unsupported", "It is about this customer's case, and only general policy speaks of it."
)
USER_CLAIM = Reason("claim.user_claim", "unsupported", "Only the user says so, and the answer states it as fact.")
UNKNOWN_CAUSE = Reason("claim.unknown_cause", "unsupported", "No source gives this as the cause.")
DROPPED_CONDITION = Reason("claim.dropped_condition", "unsupported", "The source has a condition: {condition}.")
WIDENED_SCOPE = Reason("claim.widened_scope", "unsupported", "The source says this of less than the claim does.")

BY_WORDING = frozenset(reason.code for reason in (CONTRADICTED, WRONG_SUBJECT, WIDENED_SCOPE))
"""The faults that a paraphrase can look like, and that an entailment model sees too when they are real."""
