"""How an SOP's timeout rules were read, for a person: each passage, what each reader saw, and what decided."""

from collections.abc import Iterator

from sopguard_validators.contract.config import Draft
from sopguard_validators.contract.findings import quote
from sopguard_validators.text.durations import describe
from sopguard_validators.text.passages import Lines, Span
from sopguard_validators.timers.extras import noticed
from sopguard_validators.timers.find import DOUBTFUL
from sopguard_validators.timers.read import Reading, read_timeouts
from sopguard_validators.timers.remarks import listed
from sopguard_validators.timers.steps import Interpretation
from sopguard_validators.validate import validate

_ANCHORS = {"baseline": "from the baseline", "previous": "after the step before", "end": "before the end"}


def explanation(source: str, draft: Draft, *, is_own: bool) -> list[str]:
    """The lines to print."""
    reading, lines = read_timeouts(source), Lines(source)
    readers = {"tables": reading.tables, "network": reading.network}
    said = []
    for passage in reading.passages:
        said.append(f"line {lines.number(passage.start)}: {quote(passage.of(source), 300)}")
        said += (f"  {name}: {seen}" for name, reader in readers.items() for seen in _seen(reading, reader, passage))
    for rule in (rule for rule in reading.unlikely if rule.chance >= DOUBTFUL):
        said.append(
            f"line {lines.number(rule.span.start)}, not read at {rule.chance:.0%}: {quote(rule.span.of(source))}"
        )
    for each in noticed(reading):
        said.append(
            f"line {lines.number(each.span.start)}, {each.mark} at {each.chance:.0%}: {quote(each.span.of(source))}"
        )
    said += (f"schedule by the {name}: {listed(reader.schedule)}" for name, reader in readers.items())
    said.append(f"draft: {listed(draft.timers)}")
    said.append(f"decided by: {validate(source, draft, reading=reading, is_own=is_own).timers.row}")
    return said


def _seen(reading: Reading, reader: Interpretation, passage: Span) -> Iterator[str]:
    steps = [step for step in reader.steps if passage.holds(step.wait.span)]
    for step in steps:
        times = f" {step.times} times" if step.times > 1 else ""
        message = f" {quote(step.message.of(reading.source), 60)}" if step.message else ""
        wait = f"{describe(step.wait.seconds)} {_ANCHORS[step.anchor]}"
        yield f"{step.mode}, {wait}, {step.action}{message}{times} ({'; '.join(step.why)})"
    questions = [gap.question for gap in reader.gaps if passage.overlaps(gap.span)]
    yield from questions if steps or questions else ["no step"]
