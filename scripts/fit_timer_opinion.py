"""Fit the weights of the timer reader's second opinion. Run it after its features or the word tables change.

    .venv/bin/uv pip install --python .venv scikit-learn==1.9.1
    .venv/bin/python scripts/fit_timer_opinion.py tests/cases/*/sample.jsonl tests/cases/*/tuning*.jsonl

The cases label whole schedules, so each timer is first traced to the wait that yields it.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from sopguard_validators.languages.detect import Mixture
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.opinion import features, weights
from sopguard_validators.timers.opinion.tracing import Event, Trace, left_over, trace
from sopguard_validators.timers.opinion.words import of_text
from sopguard_validators.timers.rules.parts import Part, parts_of
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import split

LOOSENESS = 1.0
SMALLEST_WEIGHT = 0.1
"""Features that matter less are dropped, and the rest fitted again."""


class Example(NamedTuple):
    question: weights.Question
    features: Collection[str]
    answer: str


def cases(paths: list[str]) -> Iterator[dict[str, Any]]:
    """The written sources of an answer case serve as SOPs with no timeout rule."""
    rows = [json.loads(line) for path in paths for line in Path(path).read_bytes().splitlines()]
    yield from (row for row in rows if "timers" in row)
    sources = (source["text"] for row in rows for source in row.get("sources", []) if source["kind"] != "tool")
    yield from ({"instruction": text, "timers": [], "kind": "none"} for text in dict.fromkeys(sources))


def examples(case: dict[str, Any]) -> Iterator[Example]:
    """`open_text` is a case's ambiguous or conditional rules. Without it, such a case has nothing to teach."""
    if (case["timers"] is None or case["kind"] == "conditional") and not case.get("open_text"):
        return
    source = case["instruction"]
    ruled, left_open = (spans_of(case.get(field, []), source) for field in ("timeout_text", "open_text"))
    sentences = split(source, Mixture(source))
    for sentence in sentences:
        answer = "timeouts" if overlaps(sentence.span, ruled + left_open) else "business"
        yield Example("text", of_text(sentence.statement.words, sentence.statement.possible), answer)

    parts = [part for sentence in sentences for part in parts_of(sentence) if part.wait]
    seen = {
        part: features.of_wait(part, earlier, sentences) for part, earlier in zip(parts, [None, *parts], strict=False)
    }
    events = [Event(timer["mode"], timer["delay_seconds"], timer["action"]) for timer in case["timers"] or []]
    traces = trace(events, [part for part in parts if overlaps(wait_of(part), ruled)], merit)
    if traces is None:  # a step has no wait that the tables can find, so those that they do find are not all
        yield from (Example("role", seen[part], "partial") for part in parts if overlaps(wait_of(part), ruled))
        return
    for part in left_over(parts, traces):
        if role := role_of_unused(part, case, is_open=overlaps(wait_of(part), left_open)):
            yield Example("role", seen[part], role)
    for event, part, link in {each.part: each for each in traces}.values():
        answers = {"role": "step", "link": link, "mode": event.mode, "action": event.action}
        yield from (Example(question, seen[part], answer) for question, answer in answers.items())


def role_of_unused(part: Part, case: dict[str, Any], *, is_open: bool) -> str | None:
    """An exact wait in an ambiguous SOP is mostly a plain rule that another contradicts: its words show nothing."""
    if not is_open:
        return "business"
    if case["timers"] is not None:
        return "conditional"
    return "ambiguous" if part.wait.kinds & k.VAGUE or not part.wait.unit else None


def merit(traced: Trace) -> float:
    """Of two waits of one length, the one that the word tables give this action, and else the earlier."""
    return 2 * (traced.part.actions[:1] == (traced.event.action,)) - (traced.link in ("before", "repeat")) / 2


def spans_of(passages: list[str], source: str) -> list[Span]:
    return [Span(source.index(passage), source.index(passage) + len(passage)) for passage in passages]


def wait_of(part: Part) -> Span:
    return part.sentence.locate(part.wait.start, part.wait.end)


def overlaps(span: Span, others: list[Span]) -> bool:
    shared = sum(max(0, min(span.end, other.end) - max(span.start, other.start)) for other in others)
    return shared > (span.end - span.start) / 4


def fit(rows: list[Example]) -> weights.Regression:
    uses = Counter(feature for row in rows for feature in set(row.features))
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform([Counter(name for name in row.features if uses[name] > 1) for row in rows])
    answers = [row.answer for row in rows]
    model = LogisticRegression(C=LOOSENESS, max_iter=1000)
    kept = np.abs(model.fit(table, answers).coef_).max(axis=0) >= SMALLEST_WEIGHT
    model.fit(table[:, kept], answers)
    fitted = np.column_stack([model.intercept_, model.coef_])
    if len(model.classes_) == 2:  # the first answer is the reference
        fitted = np.vstack([np.zeros_like(fitted), fitted])
    biases, *by_feature = np.rint(fitted.T * weights.SCALE).astype(int).tolist()
    names = vectorizer.get_feature_names_out()[kept]
    return weights.Regression(model.classes_.tolist(), biases, dict(zip(names, by_feature, strict=True)))


def main() -> None:
    by_question = defaultdict(list)
    for case in cases(sys.argv[1:]):
        for example in examples(case):
            by_question[example.question].append(example)
    fitted = {question: fit(rows)._asdict() for question, rows in by_question.items()}
    Path(str(weights.FILE)).write_text(json.dumps(fitted, ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")
    for question, rows in by_question.items():
        print(f"{question}: {len(rows)} examples, {len(fitted[question]['weights'])} features")


if __name__ == "__main__":
    main()
