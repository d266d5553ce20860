"""How long all the validators take on a 3,000-character SOP, and how that grows at ten times the length.

Each figure is the best of several runs of `validate` on the rules engine's own draft, once all is loaded.
"""

import json
import timeit
from collections.abc import Callable, Iterable
from itertools import count, cycle
from pathlib import Path

from sopguard_pipeline.enhance.rules import rules_outcome
from sopguard_validators.timers.read import read_timeouts
from sopguard_validators.validate import validate

CASES = Path(__file__).parents[1] / "evaluation/sops/development.jsonl"
SIZES = (3_000, 30_000)
RULE = "If the user has not replied after 20 minutes, send a follow-up. Then after another 10 minutes, close the chat."


def fill(pieces: Iterable[str], size: int, separator: str) -> str:
    text = ""
    for piece in pieces:
        if len(text) >= size:
            break
        text += piece + separator
    return text


def business(language: str) -> list[str]:
    """The lines of the development SOPs that are no timeout rules. Many hold durations all the same."""
    lines = []
    for case in map(json.loads, CASES.read_text("utf-8").splitlines()):
        if case["lang"] == language and case["timers"] is not None:
            lines += [line for line in case["instruction"].splitlines() if line and not is_timeout(line, case)]
    return lines


def is_timeout(line: str, case: dict[str, list[str]]) -> bool:
    return any(line in passage or passage in line for passage in case["timeout_text"])


SHAPES: dict[str, Callable[[int], str]] = {
    "English": lambda size: fill(cycle(business("en")), size - len(RULE), "\n") + RULE,
    "Spanish": lambda size: fill(cycle(business("es")), size - len(RULE), "\n") + RULE,
    "Chinese": lambda size: (
        fill(cycle(business("zh")), size - 30, "\n") + "用户20分钟未回复，提醒一次；再过10分钟关闭会话。"
    ),
    "one line": lambda size: fill(cycle(business("en")), size - len(RULE), " ") + RULE,
    "one sentence": lambda size: (
        fill(cycle(["be kind", "never guess", "say hello"]), size - len(RULE), ", ") + ". " + RULE
    ),
    "repeated line": lambda size: (
        fill(cycle(["Refunds take 5 days. Never promise one."]), size - len(RULE), "\n") + RULE
    ),
    "repeated rule": lambda size: fill(cycle([RULE]), size, "\n"),
    "only rules": lambda size: fill(
        (f"After {n} minutes of silence, send reminder {n}." for n in count(1)), size, "\n"
    ),
}


def milliseconds(source: str) -> float:
    draft = rules_outcome(read_timeouts(source)).draft
    assert draft
    return 1000 * min(timeit.repeat(lambda: validate(source, draft), number=1, repeat=7))


def main() -> None:
    print(f"{'shape':16}{'3,000':>10}{'30,000':>11}{'ratio':>7}")
    for name, make in SHAPES.items():
        short, long = (milliseconds(make(size)) for size in SIZES)
        print(f"{name:16}{short:7.1f} ms{long:8.1f} ms{long / short:7.1f}")


if __name__ == "__main__":
    main()
