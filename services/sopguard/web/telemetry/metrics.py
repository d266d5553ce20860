"""Prometheus metrics. No label holds a tenant, a chatbot or anything else that a caller chooses."""

import os
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from sopguard.configs.service import ConfigService
from sopguard_validators.contract.errors import StoreError
from sopguard_validators.contract.result import Usage

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""Where this is set, the library keeps each process's values in files, and a scrape of any worker adds them up."""

_BUCKETS = (0.0005, 0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_SERVICE_COUNTERS = {
    "memory_hits": "Loads served from memory.",
    "store_hits": "Loads served from the store.",
    "misses": "Loads that found no usable result.",
    "pending_served": "Loads that were answered `pending`.",
    "enhancements": "Instructions enhanced.",
    "model_calls": "Model calls made to enhance configs.",
    "input_tokens": "Tokens sent to enhance configs.",
    "output_tokens": "Tokens received to enhance configs.",
    "provider_failures": "Enhancements that a provider failure spoiled.",
    "store_failures": "Store operations that failed.",
    "hook_failures": "Calls of the hook for flagged configs that failed.",
}


class Metrics:
    """One app's metrics, in a registry of its own, so that a host's are left alone."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._shared_folder = os.environ.get(SHARED_FOLDER_VARIABLE)
        self._requests = Histogram(
            "sopguard_http_request_duration_seconds",
            "Time to answer a request.",
            ("method", "route", "status"),
            registry=registry,
            buckets=_BUCKETS,
        )
        self._series: dict[tuple[str, str, int], Histogram] = {}
        self._verdicts = Counter("sopguard_answers", "Answers checked by /ground.", ("verdict",), registry=registry)
        self._chats = Counter("sopguard_chats", "Chat turns.", ("outcome",), registry=registry)
        self._chat_tokens = Counter("sopguard_chat_tokens", "Tokens of chat turns.", ("direction",), registry=registry)
        self._counters = {
            name: Counter(f"sopguard_{name}", meaning, registry=registry) for name, meaning in _SERVICE_COUNTERS.items()
        }
        self._counted = dict.fromkeys(_SERVICE_COUNTERS, 0)
        gauge = partial(Gauge, registry=registry)
        self._store_up = gauge("sopguard_store_up", "1 if the store reads and writes.", multiprocess_mode="livemin")
        self._backing_off = gauge("sopguard_provider_backing_off", "1 during a back-off.", multiprocess_mode="livemax")
        self._cached = gauge("sopguard_cached_results", "Results held in memory.", multiprocess_mode="livesum")
        self._enhancing = gauge("sopguard_enhancing", "Enhancements under way.", multiprocess_mode="livesum")
        self._chatbots = gauge(
            "sopguard_chatbots", "Chatbots in the store.", ["status"], multiprocess_mode="mostrecent"
        )

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        labels = method if method in _METHODS else "other", route, status
        if (series := self._series.get(labels)) is None:  # the library's own look-up takes a lock
            series = self._series[labels] = self._requests.labels(*labels)
        series.observe(seconds)

    def count_answer(self, verdict: str) -> None:
        self._verdicts.labels(verdict).inc()

    def count_chat(self, outcome: str, usage: Usage | None = None) -> None:
        self._chats.labels(outcome).inc()
        if usage:
            self._chat_tokens.labels("input").inc(usage.input_tokens)
            self._chat_tokens.labels("output").inc(usage.output_tokens)

    async def count_chatbots(self, service: ConfigService) -> None:
        """While the store is down, the last counts stand."""
        if service.health().store != "down":
            with suppress(StoreError):
                for status, count in (await service.fleet.counts()).items():
                    self._chatbots.labels(status).set(count)

    def sample(self, service: ConfigService) -> None:
        """Copy the service's plain counters, which cost a warm load nothing, into the metrics."""
        totals = asdict(service.counters)
        for name, counter in self._counters.items():
            counter.inc(max(totals[name] - self._counted[name], 0))
            self._counted[name] = totals[name]
        health = service.health()
        self._store_up.set(health.store == "up")
        self._backing_off.set(health.provider == "backing_off")
        self._cached.set(health.cached)
        self._enhancing.set(health.enhancing)

    def render(self) -> bytes:
        if self._shared_folder is None:
            return generate_latest(self._registry)
        _forget_dead_workers(Path(self._shared_folder))
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry, self._shared_folder)  # type: ignore[no-untyped-call]
        return generate_latest(registry)


def _forget_dead_workers(folder: Path) -> None:
    """A killed worker's gauges would otherwise count for ever. Its counters stay, as they should."""
    if os.name != "posix":  # elsewhere signal 0 is not a mere question
        return
    for file in folder.glob("gauge_live*.db"):
        with suppress(PermissionError, ValueError):
            try:
                os.kill(int(file.stem.rpartition("_")[2]), 0)
            except ProcessLookupError:
                file.unlink(missing_ok=True)
