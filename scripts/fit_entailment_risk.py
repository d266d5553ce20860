"""Fit the weights in sopguard_pipeline/answer/risk.py. Run it after the grounding rules or the default model change.

    python scripts/fit_entailment_risk.py tests/cases/answers/tuning*.jsonl tests/cases/answers/sample.jsonl

Labels are on answers, not claims, so an answer counts as unsupported if any of its claims is. Each file has its own
chatbots, so the figures that this prints for a file come from weights that were fitted without it.
"""

import asyncio
import json
import random
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sopguard
from sopguard_pipeline.answers.entailment import Entailment
from sopguard_pipeline.answers.risk import Signs, signs_of
from sopguard_validators.claims.rules import Ruling, apply_rules, premises
from sopguard_validators.claims.suspicions import Suspicions, suspicions_of

INVENTED = 120
RIDGE = 0.5
IMPORTANCE = {"good": 1.4, "left open by rules": 1, "invented": 0.5, "caught by rules": 0.2}
"""The rules were tuned on these files. On other text they miss some of the faults that they catch here, and they
block some good answers, which leaves this tier less room to do so."""


class Example(NamedTuple):
    file: str
    group: str
    signs: np.ndarray
    """A row for each claim."""


def rulings_of(case: dict) -> list[Ruling]:
    return [ruling for ruling in apply_rules(sopguard.Answer(**case)).rulings if ruling.inquiry]


def invented(cases: list[dict]) -> list[dict]:
    """A true claim of one chatbot, said by another. The files have few claims that no source so much as mentions."""
    chance = random.Random(1)
    good = [case for case in cases if case["supported"] and len(case["sources"]) > 1]
    made = []
    for case in chance.sample(good, len(good)):
        others = [
            other for other in good if other["lang"] == case["lang"] and other["sources"][0] != case["sources"][0]
        ]
        claims = [
            r.hypothesis for r in rulings_of(case) if not r.inquiry.claim.values and len(r.inquiry.claim.words) > 1
        ]
        if others and claims and case["kind"] not in ("no_claim", "cannot_confirm", "attributed"):
            made.append(chance.choice(others) | {"answer": claims[-1], "supported": False, "kind": "invented"})
    return made[:INVENTED] + [with_one_passage(case) for case in made[: INVENTED // 2]]


def with_one_passage(case: dict) -> dict:
    """A bot may have a single retrieved passage to go on. The files have few such answers."""
    passages = [passage for ruling in rulings_of(case) for passage in ruling.passages]
    return case | {"sources": passages[:1]}


async def example_of(case: dict, entailment: Entailment) -> Example:
    rulings = rulings_of(case)
    blocked = [ruling for ruling in rulings if ruling.claim.verdict == "unsupported"]
    if case["supported"] or not blocked:
        group = "good" if case["supported"] else "invented" if case["kind"] == "invented" else "left open by rules"
        chosen = [ruling for ruling in rulings if ruling.claim.verdict == "unchecked"]
    else:  # a wrong figure is left out, since the rules find those on any text
        group, chosen = "caught by rules", [r for r in blocked if not r.claim.code.endswith(("value", "contact"))][:1]
    rows = []
    for ruling in chosen:
        if readings := await entailment.read(ruling.hypothesis, premises(ruling.inquiry)):
            rows.append([*signs_of(ruling.inquiry, [score for score, _ in readings]), *suspicions_of(ruling.inquiry)])
    return Example(
        case["file"], group, np.array(rows, dtype=float).reshape(-1, len(Signs._fields + Suspicions._fields))
    )


def fit(examples: list[Example]) -> np.ndarray:
    """Newton's method on the likelihood, with a ridge penalty on every weight but the bias."""
    signs = np.vstack([example.signs for example in examples])
    owner = np.repeat(np.arange(len(examples)), [len(example.signs) for example in examples])
    is_bad = np.array([example.group != "good" for example in examples])
    importance = np.array([IMPORTANCE[example.group] for example in examples])
    weights = np.zeros(signs.shape[1])
    ridge = np.diag([0] + [RIDGE] * (len(weights) - 1))
    for _ in range(60):
        risk = 1 / (1 + np.exp(-signs @ weights))
        all_fine = np.exp(np.bincount(owner, np.log1p(-risk), len(examples)))
        pull = importance * np.where(is_bad, -all_fine / (1 - all_fine + 1e-9), 1)
        curvature = (signs.T * importance[owner] * (risk * (1 - risk) + 0.01)) @ signs + ridge
        weights -= np.linalg.solve(curvature, signs.T @ (pull[owner] * risk) + ridge @ weights)
    return weights


async def main(cases: list[dict]) -> None:
    entailment = Entailment(sopguard.GroundingSettings())
    examples = await asyncio.gather(*(example_of(case, entailment) for case in cases + invented(cases)))
    examples = [example for example in examples if len(example.signs) or example.group == "good"]
    weights = fit(examples).round(2).tolist()
    print(f"WEIGHTS = {Signs(*weights[: len(Signs._fields)])}")
    print(f"SUSPICION_WEIGHTS = {Suspicions(*weights[len(Signs._fields) :])}")

    without = {file: fit([e for e in examples if e.file != file]) for file in {e.file for e in examples}}
    odds = np.array([np.max(e.signs @ without[e.file], initial=-np.inf) for e in examples])
    groups = np.array([example.group for example in examples])
    print("Share over each risk limit:")
    for limit in (0.3, 0.4, 0.5, 0.6, 0.7):
        over = odds > np.log(limit / (1 - limit))
        print(limit, *(f"{group} {over[groups == group].mean():.0%}" for group in np.unique(groups)), sep="  ")


def read(path: str) -> list[dict]:
    return [json.loads(line) | {"file": path} for line in Path(path).read_text(encoding="utf-8").splitlines()]


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("Give two files or more.")
    asyncio.run(main([case for path in sys.argv[1:] for case in read(path)]))
