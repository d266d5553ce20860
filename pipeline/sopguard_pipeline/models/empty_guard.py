"""How often an empty reply is worth retrying. Each retry pays for the whole prompt again."""

from sopguard_pipeline.models.exchange import Completion
from sopguard_pipeline.models.settings import EmptyResponseGuardSettings

RETRIES = 3
COSTLY_RETRIES = 1


class EmptyStreak:
    """The empty replies of one model within one call. When in doubt, it leaves the full budget."""

    def __init__(self, settings: EmptyResponseGuardSettings) -> None:
        self._settings = settings
        self._retries = RETRIES
        self._last_silence: tuple[str, ...] | None = None
        self.attempts = 0
        self.cost_usd: float | None = 0.0

    def allows_retry(self, empty: Completion, cost_usd: float | None) -> bool:
        """Record an empty reply and its cost, and say whether to ask the same model again."""
        self.attempts += 1
        self.cost_usd = None if self.cost_usd is None or cost_usd is None else self.cost_usd + cost_usd
        if self._settings.enabled:
            silence = _proven_silence(empty)
            if silence is not None and silence == self._last_silence:
                return False
            self._last_silence = silence
            if cost_usd is not None and cost_usd >= self._settings.cost_threshold_usd:
                self._retries = COSTLY_RETRIES
        return self.attempts <= self._retries

    def interrupt(self) -> None:
        """Something else came between two empty replies, so they are not consecutive."""
        self._last_silence = None


def _proven_silence(empty: Completion) -> tuple[str, ...] | None:
    """Who stopped and how, if the usage shows that the model read the prompt and wrote nothing."""
    if empty.tokens is None or empty.tokens.input == 0 or empty.generated:
        return None
    return *empty.served_by, empty.finish_reason
