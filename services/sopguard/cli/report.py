"""A Result as a person reads it: the status, the timers as a timeline, and findings like a compiler's."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import typer
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sopguard.cli.terminal import (
    BAD_INPUT,
    FINE,
    FLAGGED,
    STYLES,
    complain,
    console,
    plain,
    print_json,
    report_bad_item,
)
from sopguard.plural import count_of
from sopguard_pipeline.enhance.codes import MODEL_REJECTED, RULES_USED
from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.errors import InputError, ProviderError
from sopguard_validators.contract.findings import Finding, Status, quote
from sopguard_validators.contract.result import Result, Usage
from sopguard_validators.text.durations import describe
from sopguard_validators.timers.remarks import extras_of

Strict = Annotated[bool, typer.Option("--strict", help="Also exit with 1 on `review`, or if the model failed.")]

_SERVED = {
    "held": "Served: the whole SOP, with no timers.",
    "review": "Served: the whole SOP, with these timers, until someone reviews it.",
}


def exit_code(status: Status, findings: Sequence[Finding], *, strict: bool = False) -> int:
    """A model that the provider turns down is a mistake in the settings, however good the rules engine's draft."""
    if any(finding.code == MODEL_REJECTED.name for finding in findings):
        return BAD_INPUT
    doubtful = status != "ok" or any(finding.code == RULES_USED.name for finding in findings)
    return FLAGGED if status == "held" or (strict and doubtful) else FINE


class Report:
    """Prints each item as it comes, and works out the exit code."""

    def __init__(self, *, as_json: bool, strict: bool = False) -> None:
        self._as_json = as_json
        self._strict = strict
        self._code = FINE
        self._counts: Counter[str] = Counter()

    def result(self, result: Result, source: str, *, lines_in_file: bool = False) -> None:
        self._counts[result.status] += 1
        code = exit_code(result.status, result.findings, strict=self._strict)
        if code == BAD_INPUT > self._code:
            cause = next(finding.message for finding in result.findings if finding.code == MODEL_REJECTED.name)
            complain(ProviderError(f"the model cannot be used: {cause}"))
        self._code = max(self._code, code)
        if self._as_json:
            print_json(result.to_dict())
        else:
            print_result(console(), result, source, lines_in_file=lines_in_file)

    def explanation(self, lines: Sequence[str]) -> None:
        """With `--json` it goes to standard error, so that standard output stays JSON."""
        console(stderr=self._as_json).print(plain("".join(f"  {line}\n" for line in lines)))

    def bad_item(self, error: InputError, *, has_line: bool = True) -> None:
        self._counts["unreadable"] += 1
        report_bad_item(error, as_json=self._as_json and has_line)

    def finish(self) -> int:
        if self._counts.total() > 1 and not self._as_json:
            tally = (Text(f"{count} {status}", STYLES.get(status, "")) for status, count in self._counts.most_common())
            console().print(Text(", ").join(tally))
        return BAD_INPUT if self._counts["unreadable"] else self._code


def print_result(out: Console, result: Result, source: str, *, lines_in_file: bool = False) -> None:
    name = plain(f"{result.tenant_id}/{result.chatbot_id}", "bold")
    out.print(Text.assemble(name, "  ", (result.status, STYLES[result.status]), "  ", plain(_facts(result), "dim")))
    if result.timers:
        out.print(Padding(timeline(result.timers), (0, 2), expand=False), soft_wrap=False)
    for finding in result.findings:
        line = "" if finding.line is None else f":{finding.line}" if lines_in_file else f" (SOP line {finding.line})"
        out.print(Text("  ") + finding_line(finding, source + line))
    for advice in dict.fromkeys(finding.advice for finding in result.findings if finding.advice):
        out.print(plain(f"  {advice}", "dim"))
    if served := _SERVED.get(result.status):
        out.print(f"  {served}", style="dim")
    out.print()


def timeline(timers: Sequence[Timer]) -> RenderableType:
    """Each mode's timers in firing order, with the total, and the step from the one before."""
    table = Table.grid(padding=(0, 2))
    for _ in ("mode", "total", "step", "action"):
        table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    reached: dict[str, int] = {}
    for timer in sorted(timers, key=lambda timer: (timer.mode != "idle", timer.delay_seconds)):
        step = f"+{describe(timer.delay_seconds - reached[timer.mode])}" if timer.mode in reached else ""
        reached[timer.mode] = timer.delay_seconds
        wording = quote(timer.message, 300) if timer.message else " ".join((timer.rule or "").split())
        wording = "\n".join(filter(None, (wording, *extras_of(timer))))
        total = Text(describe(timer.delay_seconds), "bold")
        table.add_row(timer.mode, total, Text(step, "dim"), timer.action, plain(wording, "dim"))
    return table


def finding_line(finding: Finding, place: str) -> Text:
    severity = (finding.severity, STYLES[finding.severity])
    return Text.assemble(plain(place), " ", severity, " ", plain(finding.code, "bold"), ": ", plain(finding.message))


def _facts(result: Result) -> str:
    facts = [
        f"engine {result.engine}",
        count_of(len(result.timers), "timer"),
        count_of(len(result.constraints), "constraint"),
    ]
    return ", ".join([*facts, *_spending(result.usage)])


def _spending(usage: Usage) -> list[str]:
    if not usage.model_calls:
        return []
    cost = "price unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    return [
        count_of(usage.model_calls, "model call"),
        count_of(usage.input_tokens + usage.output_tokens, "token"),
        cost,
    ]
