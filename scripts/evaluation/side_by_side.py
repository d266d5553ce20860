"""Which wrong configs does each approach stop? Schema validation, instructor's citation check, and sopguard.

Usage: side_by_side.py CASES.jsonl
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from faults import candidates
from instructor import CitationMixin
from pydantic import ValidationError

from sopguard import Draft, check_config

Json = dict[str, Any]


def schema_stops(raw: Json, enhanced: Json) -> bool:
    try:
        Draft.model_validate({name: enhanced[name] for name in Draft.model_fields})
    except ValidationError:
        return True
    return False


def citation_stops(raw: Json, enhanced: Json) -> bool:
    """Each line of the instructions, constraint and message is offered as a quote. One that is not found stops it."""
    messages = [timer["message"] for timer in enhanced["timers"] if timer.get("message")]
    quotes = [line.strip() for line in enhanced["instructions"].splitlines() if line.strip()]
    quotes += [*enhanced["constraints"], *messages]
    context = {"context": raw["basic_settings"]["instruction"]}
    found = CitationMixin.model_validate({"substring_quotes": quotes}, context=context).substring_quotes
    return schema_stops(raw, enhanced) or len(found) < len(quotes)


def sopguard_stops(raw: Json, enhanced: Json) -> bool:
    return check_config(enhanced, raw).status == "held"


APPROACHES: dict[str, Callable[[Json, Json], bool]] = {
    "schema": schema_stops,
    "citation": citation_stops,
    "sopguard": sopguard_stops,
}


def main(cases: str) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for line in Path(cases).read_text("utf-8").splitlines():
        for group, kind, raw, enhanced in candidates(json.loads(line)):
            stopped = [name for name, stops in APPROACHES.items() if stops(raw, enhanced)]
            for row in [group] if group == "right" else [group, f"{group}/{kind}"]:
                counts[row].update(["n", *stopped])
    print(f"{'stopped':36}{'n':>6}", *(f"{name:>9}" for name in APPROACHES))
    for row, seen in sorted(counts.items()):
        print(f"{row:36}{seen['n']:>6}", *(f"{seen[name] / seen['n']:>9.1%}" for name in APPROACHES))


if __name__ == "__main__":
    main(*sys.argv[1:])
