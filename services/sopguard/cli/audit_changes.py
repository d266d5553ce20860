"""`sopguard audit --changes`: for each chatbot, what a switch to sopguard would change."""

from collections import Counter
from collections.abc import AsyncIterable, Sequence

from rich.text import Text

from sopguard.audit.changes import Change, changes_in
from sopguard.cli.report import exit_code
from sopguard.cli.terminal import BAD_INPUT, FINE, STYLES, console, plain, print_json, report_bad_item
from sopguard.inputs.items import Item
from sopguard.settings import Settings
from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.errors import InputError
from sopguard_validators.text.durations import describe
from sopguard_validators.timers.remarks import extras_of


async def print_changes(items: AsyncIterable[Item | InputError], settings: Settings, *, as_json: bool) -> int:
    """Gives the exit code, which is that of `enhance` for the same SOPs."""
    code = FINE
    counts: Counter[str] = Counter()
    async for found in changes_in(items, settings):
        if isinstance(found, InputError):
            code = BAD_INPUT
            report_bad_item(found, as_json=as_json)
            continue
        change, source = found
        code = max(code, exit_code(change.status, change.findings_after))
        counts.update(["chatbots", *(change.changed or ["nothing"]), change.status])
        if as_json:
            print_json({"source": source, **change.model_dump(mode="json")})
        else:
            _print_change(change, source)
    if not as_json:
        changed = ", ".join(f"{name} {counts[name]}" for name in ("timers", "instructions", "constraints", "skills"))
        console().print(f"\nCompared: {counts['chatbots']}. Would change: {changed}, nothing {counts['nothing']}.")
        console().print(f"Would be served as: ok {counts['ok']}, review {counts['review']}, held {counts['held']}.")
    return code


def _print_change(change: Change, source: str) -> None:
    out = console()
    name, status = plain(f"{change.tenant_id}/{change.chatbot_id}", "bold"), (change.status, STYLES[change.status])
    changed = f"changes {', '.join(change.changed)}" if change.changed else "no change"
    out.print(Text.assemble(name, "  ", status, f"  {changed}  ", plain(source, "dim")))
    if "timers" in change.changed:
        out.print(plain(f"  timers now:   {_schedule(change.timers_before)}"))
        out.print(plain(f"  timers after: {_schedule(change.timers_after)}"))
    for label, findings in (("now", change.findings_before), ("after", change.findings_after)):
        for finding in findings:
            if finding.severity != "info" or finding.code.startswith("enhance."):
                out.print(plain(f"  {label}: {finding.code}: {finding.message}", "dim"))


def _schedule(timers: Sequence[Timer] | None) -> str:
    if not timers:
        return "cannot be read" if timers is None else "none"
    return "; ".join(map(_step, timers))


def _step(timer: Timer) -> str:
    details = [f'"{timer.message}"'] if timer.message else []
    return " ".join([timer.mode, describe(timer.delay_seconds), timer.action, *details, *extras_of(timer)])
