"""One thread that runs an entailment model for every caller, in batches."""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from sopguard_pipeline.answers.pairs import Pair, Score
from sopguard_validators.contract.errors import InputError

if TYPE_CHECKING:
    from sopguard_pipeline.answers.nli import NliModel

EXTRA_MODULES = ("numpy", "safetensors", "tokenizers", "huggingface_hub")
BATCH_PAIRS = 32
"""Requests join a batch up to this size, so that the first in line does not wait for everyone behind it."""


class Scorer:
    """Requests that arrive while the model is busy go through it together. It belongs to no event loop."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._model: NliModel | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sopguard-entailment")
        self._waiting: deque[tuple[Sequence[Pair], Future[list[Score | None]]]] = deque()

    async def score(self, pairs: Sequence[Pair]) -> list[Score | None]:
        """Loads the model first, if need be. A request that is cancelled before its turn costs nothing."""
        future: Future[list[Score | None]] = Future()
        self._waiting.append((pairs, future))
        self._thread.submit(self._run_batch)
        return await asyncio.wrap_future(future)

    def _run_batch(self) -> None:
        pairs: list[Pair] = []
        batch = []
        while self._waiting and len(pairs) < BATCH_PAIRS:
            asked, future = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                batch.append((future, slice(len(pairs), len(pairs) + len(asked))))
                pairs += asked
        try:
            scores = self._loaded().score(pairs) if batch else []
        except Exception as error:
            for future, _ in batch:
                future.set_exception(error)
        else:
            for future, part in batch:
                future.set_result(scores[part])

    def _loaded(self) -> "NliModel":
        if self._model is None:
            from sopguard_pipeline.answers.nli import NliModel

            self._model = NliModel(self._name)
        return self._model


@cache
def scorer_for(name: str) -> Scorer:
    """A process holds each model once, however many checkers use it."""
    if not all(map(find_spec, EXTRA_MODULES)):
        raise InputError('entailment needs an extra. In a clone of sopguard, run: pip install ".[entailment]"')
    return Scorer(name)
