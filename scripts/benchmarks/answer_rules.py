"""Time the rules tier on answers with new sources and with sources seen before, and see how the cost grows.

python scripts/benchmarks/answer_rules.py GROUNDING/agent.jsonl
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from sopguard import Answer
from sopguard_validators.claims import passages, records
from sopguard_validators.claims.rules import apply_rules


def milliseconds(answer: Answer, *, cold: bool) -> float:
    """Processor time, so that a busy machine matters less. `cold` forgets every source that was read before."""
    if cold:
        passages.remembered.cache_clear()
        records.words_of.cache_clear()
    start = time.process_time()
    apply_rules(answer)
    return 1000 * (time.process_time() - start)


def orders(count: int) -> Answer:
    listed = [{"id": f"A-{n}", "total": n + 0.5, "status": "shipped", "date": "2026-03-07"} for n in range(count)]
    lines = (f"Order A-{n} of March 7 is shipped, and its total is ${n + 1.25}." for n in range(count))
    return Answer(answer="\n".join(lines), sources=[{"kind": "tool", "text": listed}])


def rules(count: int) -> Answer:
    text = " ".join(f"The depot in zone {n} stores pallets for {n + 2} days." for n in range(count))
    return Answer(
        answer=text.replace("stores", "never keeps"), sources=[{"kind": "knowledge", "text": text}], user=text
    )


def one_sentence(count: int) -> Answer:
    text = ", ".join(f"I have refunded ${n} because order A-{n} was late" for n in range(count))
    return Answer(answer=text, sources=[{"kind": "context", "text": text}], user="Why?")


def growth(make: Callable[[int], Answer]) -> str:
    small, large = make(160), make(1600)
    times = [milliseconds(answer, cold=True) for answer in (small, large)]
    return f"{len(large.answer):,} characters take {times[1]:.0f} ms, {times[1] / times[0]:.1f} times a tenth of them"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path)
    lines = filter(None, parser.parse_args().answers.read_text("utf-8").split("\n"))
    answers = [Answer.model_validate(json.loads(line)) for line in lines]
    for answer in answers:  # loads the word tables
        apply_rules(answer)
    size = statistics.fmean(sum(len(source.text) for source in answer.sources) for answer in answers)
    print(f"{len(answers)} answers, with {size:,.0f} characters of sources on average")
    pairs = [(milliseconds(answer, cold=True), milliseconds(answer, cold=False)) for answer in answers]
    for name, times in zip(("every source new", "sources seen before"), zip(*pairs, strict=True), strict=True):
        print(f"{name:20} mean {statistics.fmean(times):.1f} ms, median {statistics.median(times):.1f}")
    lengths = (sum(len(source.text) for source in answer.sources) for answer in answers)
    usual = [answer for answer, length in zip(answers, lengths, strict=True) if 10_000 <= length <= 14_000]
    least = [min(milliseconds(answer, cold=True) for _ in range(3)) for answer in usual]
    print(f"{len(usual)} with 10,000 to 14,000 new characters: mean {statistics.fmean(least):.1f} ms, best of three")
    for make in (orders, rules, one_sentence):
        print(f"{make.__name__:20} {growth(make)}")


if __name__ == "__main__":
    main()
