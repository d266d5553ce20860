"""The engine that needs no model: it drafts from the validators' own reading, and never guesses."""

from sopguard_pipeline.enhance import codes
from sopguard_validators.checks.constraints import find_constraints
from sopguard_validators.checks.retention import RULE_KEPT
from sopguard_validators.contract.config import Draft
from sopguard_validators.contract.findings import quote, status_of
from sopguard_validators.contract.result import RULES_ENGINE, Outcome
from sopguard_validators.text.cutting import cut
from sopguard_validators.text.passages import Lines
from sopguard_validators.timers.reading import Reading
from sopguard_validators.validate import validate


def rules_outcome(reading: Reading) -> Outcome:
    instructions = cut(reading.source, reading.cut)
    draft = Draft(instructions=instructions, constraints=find_constraints(instructions), timers=reading.timers)
    checked = validate(reading.source, draft, reading=reading)
    findings = checked.findings
    for span in reading.uncut[:1] if reading.sure else ():
        message = f"a rule that has a timer stays, because {quote(span.of(reading.source))} in it may be business"
        findings += (RULE_KEPT.found(message, Lines(reading.source).number(span.start)),)
    if not reading.sure and checked.status != "held":
        line = next((found.line for found in findings if found.severity == "warning"), None)
        findings += (codes.RULES_UNSURE.found("without a model, the timers cannot be read with certainty", line),)
    return Outcome(status=status_of(findings), engine=RULES_ENGINE, draft=checked.draft, findings=findings)
