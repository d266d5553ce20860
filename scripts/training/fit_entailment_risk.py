"""Fit the weights of `sopguard_pipeline.answers.risk`, and print them.

    python scripts/training/fit_entailment_risk.py GROUNDING/agent.jsonl GROUNDING/agent_unlabelled.jsonl \
        scripts/training/answers/short.jsonl --without airline sanita

An answer is bad if any claim is, and the labels do not say which, so the fit maximises the likelihood of whole answers.
Unlabelled answers are taken as good. Few real ones have an invented sentence, so each of `answers/inventions.txt`
is also checked as the answer in three real cases, as is each of `answers/harmless.txt`, which claim nothing.
Short answers, written to be hard, count for less than real ones.
"""

import argparse
import asyncio
import json
from itertools import cycle
from pathlib import Path

import numpy as np

from sopguard import Answer
from sopguard_pipeline.answers.entailment import Entailment
from sopguard_pipeline.answers.risk import Signs, with_score
from sopguard_pipeline.answers.settings import GroundingSettings
from sopguard_validators.claims.rules import apply_rules

WEIGHT_OF = {"real": 1.0, "unlabelled": 0.5, "planted": 0.5, "short": 0.25}
PENALTY, RATE, STEPS = 0.3, 0.5, 20_000
GOOD_BLOCKED = 0.075
"""The bias is set so that a risk of one half blocks at most this share of the good answers, real or short."""


async def signs_by_answer(cases: list[dict]) -> list[tuple[dict, np.ndarray]]:
    """For each answer that the rules pass and do not settle, a row of signs for each open claim."""
    entailment = Entailment(GroundingSettings(entailment=True))
    read = []
    for case in cases:
        rulings = apply_rules(answer := Answer.model_validate(case))
        if not any(ruling.claim and ruling.claim.verdict == "unsupported" for ruling in rulings):
            rows = [
                with_score(asked.signs, score) for _, asked, score in await entailment.read(answer, rulings) if score
            ]
            read += [(case, np.array(rows, dtype=float))] if rows else []
    return read


def group_of(case: dict) -> str:
    if "planted" in case:
        return "planted"
    return "unlabelled" if "supported" not in case else "real" if "conversation" in case else "short"


def planted(cases: list[dict]) -> list[dict]:
    real = [case for case in cases if group_of(case) == "real" and case["supported"]]
    hosts = cycle(real)
    return [
        next(hosts) | {"answer": text, "supported": name == "harmless", "planted": True}
        for name in ("inventions", "harmless")
        for text in (Path(__file__).parent / "answers" / f"{name}.txt").read_text("utf-8").splitlines()
        for _ in range(3)
    ]


def fit(read: list[tuple[dict, np.ndarray]]) -> np.ndarray:
    signs = np.concatenate([rows for _, rows in read])
    owner = np.repeat(np.arange(len(read)), [len(rows) for _, rows in read])
    is_bad = np.array([case.get("supported") is False for case, _ in read])
    importance = np.array([WEIGHT_OF[group_of(case)] for case, _ in read])
    weights = np.zeros(signs.shape[1])
    for _ in range(STEPS):
        risk = 1 / (1 + np.exp(-signs @ weights))
        passing = np.exp(np.bincount(owner, np.log1p(-risk))).clip(max=1 - 1e-9)
        slope = importance * np.where(is_bad, -passing / (1 - passing), 1)
        penalty = PENALTY * np.concatenate([[0], weights[1:]])
        weights -= RATE * ((slope[owner] * risk) @ signs + penalty) / len(signs)
    good = [(group_of(case) == "short", (rows @ weights).max()) for case, rows in read if case.get("supported", True)]
    by_length = ([score for is_short, score in good if is_short == short] for short in (True, False))
    weights[0] -= max(np.quantile(scores, 1 - GOOD_BLOCKED) for scores in by_length)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--without", nargs="+", default=[], help="leave out the ids that start with one of these")
    arguments = parser.parse_args()
    cases = [json.loads(line) for file in arguments.files for line in file.read_text("utf-8").split("\n") if line]
    cases = [case for case in cases if not case["id"].startswith(tuple(arguments.without))]
    read = asyncio.run(signs_by_answer(cases + planted(cases)))
    weights = fit(read)
    print(f"WEIGHTS = {Signs(*weights.round(2).tolist())}")
    for group in WEIGHT_OF:
        for label, good in (("good", True), ("bad", False)):
            chosen = [rows for case, rows in read if (group_of(case), case.get("supported", True)) == (group, good)]
            if chosen:
                print(
                    f"{group}, {label}: {sum((rows @ weights).max() > 0 for rows in chosen)} of {len(chosen)} blocked"
                )


if __name__ == "__main__":
    main()
