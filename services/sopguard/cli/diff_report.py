"""A diff in a terminal. Changes are marked [-so-] and {+so+}, which reads without colour too."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from sopguard.cli.report import finding_line, timeline
from sopguard.cli.terminal import STYLES, plain
from sopguard.diff.shapes import Diff, FieldChange, Segment, TextLine, TimerStep
from sopguard_validators.contract.findings import quote

_MARKS = {"same": ("", "", ""), "removed": ("[-", "-]", "red"), "added": ("{+", "+}", "green")}
_KIND_STYLES = {"identical": "green", "changed": "yellow", "added": "green", "removed": "red"}
_CONTEXT_LINES = 1
_CONTEXT_CHARS = 120


def print_diff(out: Console, diff: Diff) -> None:
    versions = diff.kind == "versions"
    hashes = f"{diff.before_hash[:12]} -> {diff.after_hash[:12]}" if versions else diff.after_hash[:12]
    name = plain(f"{diff.tenant_id}/{diff.chatbot_id}", "bold")
    facts = plain(f"engine {diff.engine}, version {hashes}", "dim")
    out.print(Text.assemble(name, "  ", (diff.status, STYLES[diff.status]), "  ", facts))
    placed = {finding for line in diff.text for finding in line.findings}
    unplaced = [finding for finding in diff.findings if finding not in placed]
    sections: dict[str, Iterable[RenderableType]] = {
        "Instruction": _text(diff.text),
        "Timers before": _timers(diff.previous_timers) if versions else (),
        "Timers": _timers(diff.timers),
        "Timers that are not served": _timers(diff.draft_timers) if diff.draft_timers else (),
        "Constraints": _constraints(diff),
        "Skills": _skills(diff),
        "Other fields": _fields(diff),
        "Findings": (finding_line(found, f"line {found.line}" if found.line else "config") for found in unplaced),
        "What to change": map(plain, dict.fromkeys(found.advice for found in diff.findings if found.advice)),
        "Size": _sizes(diff),
    }
    for heading, section in sections.items():
        if rows := list(section):
            out.print(f"\n{heading}", style="bold")
        for row in rows:
            if isinstance(row, Text):
                out.print(Text("  ") + row)
            else:
                out.print(Padding(row, (0, 2), expand=False), soft_wrap=False)
    out.print()


def _text(lines: Sequence[TextLine]) -> Iterator[Text]:
    notable = [index for index, line in enumerate(lines) if line.changed or line.findings]
    shown = {index + offset for index in notable for offset in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    if not any(line.changed for line in lines):
        yield Text("no word changed", "dim")
    for index, line in enumerate(lines):
        if index in shown:
            yield Text(f"{line.number or '+':>4} | ", "dim") + _words(line.segments)
            yield from (finding_line(finding, "     ^") for finding in line.findings)
        elif shown and (index == 0 or index - 1 in shown):
            yield Text(" ...", "dim")


def _words(segments: Iterable[Segment]) -> Text:
    words = Text()
    for segment in segments:
        opening, closing, style = _MARKS[segment.kind]
        text = segment.text.replace("\r\n", "\n").replace("\n", "\\n")
        if segment.kind == "same" and len(text) > 3 * _CONTEXT_CHARS:
            text = f"{text[:_CONTEXT_CHARS]} … {text[-_CONTEXT_CHARS:]}"
        words.append(plain(f"{opening}{text}{closing}", style))
    return words


def _timers(steps: Sequence[TimerStep]) -> list[RenderableType]:
    timers = [step.model_copy(update={"message": None, "rule": _origin(step)}) for step in steps]
    return [timeline(timers) if timers else Text("none", "dim")]


def _origin(step: TimerStep) -> str:
    origin = f"line {step.line}: {step.rule}" if step.line else step.rule or "(not traced to a sentence)"
    return f"{origin} Sends {quote(step.message)}" if step.message and step.message not in origin else origin


def _constraints(diff: Diff) -> Iterator[Text]:
    if not diff.constraints:
        yield Text("none", "dim")
    for constraint in diff.constraints:
        mark = (f"copy of line {constraint.line}", "green") if constraint.is_copy else ("not a copy", "bold red")
        yield Text.assemble(mark, "  ", plain(" ".join(constraint.text.split())))


def _skills(diff: Diff) -> Iterator[Text]:
    if diff.skills_identical is None:
        yield Text("not compared; --raw names the raw config", "dim")
    elif not diff.skills:
        yield Text("none" if diff.skills_identical else "changed; see below", "dim")
    for skill in diff.skills:
        yield Text.assemble((f"{skill.kind:<9}", _KIND_STYLES[skill.kind]), "  ", plain(" ".join(skill.name.split())))
        yield from (Text("  ") + _change(change) for change in skill.changes)


def _fields(diff: Diff) -> Iterator[Text]:
    yield from map(_change, diff.fields)
    if not diff.fields and diff.skills_identical is not None:
        yield Text("identical", "green")


def _change(change: FieldChange) -> Text:
    segments = change.segments or (
        *([Segment(kind="removed", text=change.before)] if change.before else []),
        *([Segment(kind="added", text=change.after)] if change.after else []),
    )
    label = f"{change.path} {change.kind}: ".lstrip()
    return Text.assemble(plain(label), _words(segments))


def _sizes(diff: Diff) -> Iterator[Text]:
    before, after = diff.size_before, diff.size_after
    yield Text(f"instruction  {before.instruction_chars:,} -> {after.instruction_chars:,} characters")
    yield Text(f"config       {before.config_bytes:,} -> {after.config_bytes:,} bytes")
