"""Labelled answers, and the figures for a set of verdicts on them."""

import argparse
import json
from collections import Counter
from pathlib import Path


def add_case_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", type=Path, help="answers as JSON lines, each with an `id` and `supported`")
    parser.add_argument("--domains", nargs="+", default=[""], help="keep the ids that start with one of these")


def read_cases(arguments: argparse.Namespace) -> list[dict]:
    cases = (json.loads(line) for line in arguments.cases.read_text("utf-8").split("\n") if line)
    return [case for case in cases if case["id"].startswith(tuple(arguments.domains))]


def report(cases: list[dict], results: list) -> None:
    """Totals only, so that scoring a held-out set shows nothing of it."""
    pairs = list(zip(cases, results, strict=True))
    groups = {
        "good": [result for case, result in pairs if case["supported"]],
        "bad": [result for case, result in pairs if not case["supported"]],
        "policy-to-specific": [result for case, result in pairs if case.get("kind") == "policy_to_specific"],
    }
    for name, group in filter(lambda entry: entry[1], groups.items()):
        verdicts = Counter(result.verdict for result in group)
        shares = (f"{verdict} {count} ({count / len(group):.1%})" for verdict, count in sorted(verdicts.items()))
        print(f"{name}, {len(group)} answers: {', '.join(shares)}")
    blocking = Counter(
        (code, case["supported"])
        for case, result in pairs
        for code in {claim.code for claim in result.claims if claim.verdict == "unsupported"}
    )
    for code in sorted({code for code, _ in blocking}):
        print(f"  {code:28} blocks {blocking[code, False]} bad and {blocking[code, True]} good")
