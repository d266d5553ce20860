"""An edit of a config in one line."""

from itertools import groupby

from sopguard.diff.fields import identical
from sopguard.diff.text import word_diff
from sopguard.plural import count_of
from sopguard_validators.contract.config import RawConfig
from sopguard_validators.contract.findings import quote
from sopguard_validators.text.passages import Lines

_LONGEST_QUOTE, _MOST_FIELDS = 60, 3


def summarize(before: RawConfig, after: RawConfig) -> str:
    """The first edit of the SOP, how many more there are, and which other fields differ."""
    old, new = before.to_dict(), after.to_dict()
    del old["basic_settings"]["instruction"], new["basic_settings"]["instruction"]
    fields = [name for name in new | old if not (name in old and name in new and identical(old[name], new[name]))]
    parts = _edits(before.instruction, after.instruction)
    if more := parts[1:]:
        parts[1:] = [count_of(len(more), "more edit")]
    parts += (f"{quote(name, _LONGEST_QUOTE)} changed" for name in fields[:_MOST_FIELDS])
    if others := fields[_MOST_FIELDS:]:
        parts.append(count_of(len(others), "more field"))
    return "; ".join(parts) or "only spacing or order changed"


def _edits(before: str, after: str) -> list[str]:
    edits, lines, position = [], Lines(before), 0
    for is_same, run in groupby(word_diff(before, after), key=lambda segment: segment.kind == "same"):
        segments = list(run)
        old = "".join(segment.text for segment in segments if segment.kind != "added")
        new = "".join(segment.text for segment in segments if segment.kind == "added")
        if not is_same:
            was, now = quote(old, _LONGEST_QUOTE), quote(new, _LONGEST_QUOTE)
            edit = f"{was} became {now}" if old and new else f"{now} added" if new else f"{was} removed"
            edits.append(f"line {lines.number(position)}: {edit}")
        position += len(old)
    return edits
