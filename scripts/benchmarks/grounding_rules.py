"""Time the rules tier on each answer of a file: with new sources, with sources seen before, and with long ones.

python scripts/benchmarks/grounding_rules.py [ANSWERS.jsonl]
"""

import argparse
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from sopguard import Answer, Source
from sopguard_validators.claims.rules import apply_rules

CASES = Path(__file__).parents[2] / "tests" / "cases" / "answers"


def read(path: Path) -> list[Answer]:
    return [Answer.model_validate_json(line) for line in path.read_text("utf-8").split("\n") if line]


def milliseconds(answers: Sequence[Answer]) -> list[float]:
    """Processor time, so that a busy machine matters less."""
    times = []
    for answer in answers:
        start = time.process_time()
        apply_rules(answer)
        times.append(1000 * (time.process_time() - start))
    return times


def report(name: str, times: Sequence[float]) -> None:
    p95 = statistics.quantiles(times, n=20)[-1]
    print(f"{name:44} mean {statistics.fmean(times):5.2f} ms   median {statistics.median(times):5.2f}   p95 {p95:5.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", nargs="?", type=Path, default=CASES / "tuning-2.jsonl")
    answers = read(parser.parse_args().answers)

    greetings = [Answer(answer=text) for text in ("Hello", "您好", "Muchas gracias", "Muito obrigado", "Terima kasih")]
    print(f"{'loading the word tables, once':44} {sum(milliseconds(greetings)):.0f} ms")
    # A trailing run of spaces makes every source new to the cache.
    fresh = [
        answer.model_copy(update={"sources": [Source(kind=s.kind, text=s.text + " " * n) for s in answer.sources]})
        for n, answer in enumerate(answers, 1)
    ]
    report("every source new", milliseconds(fresh))
    report("sources seen before", [milliseconds([answer, answer])[1] for answer in answers])

    prose = "\n".join(dict.fromkeys(s.text for answer in answers for s in answer.sources if s.kind != "tool"))
    for size in (30_000, 60_000):
        manual = Source(kind="instruction", text=(prose * (size // len(prose) + 1))[:size])
        first, *rest = milliseconds([a.model_copy(update={"sources": (manual, *a.sources)}) for a in answers])
        report(f"with a {size:,}-character instruction", rest)
        print(f"{'  its first answer':44} {first:.0f} ms")


if __name__ == "__main__":
    main()
