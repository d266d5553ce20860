"""Stops a model that keeps calling tools that keep failing."""

import re

from sopguard_pipeline.agent.values import as_text, json_object
from sopguard_validators.contract.errors import InputError

NOTICE_KEY = "_circuit_breaker"

_APPENDED_NOTICE = re.compile(rf"\n\n\[{NOTICE_KEY}\] [^\n]*\Z")


class CircuitBreaker:
    """Counts one run's consecutive tool errors, across tools. Any success resets it."""

    def __init__(self, *, warn_at: int = 3, stop_at: int = 5) -> None:
        if min(warn_at, stop_at) < 1:
            raise InputError(f"warn_at and stop_at must be 1 or more, not {warn_at} and {stop_at}")
        self.warn_at = warn_at
        self.stop_at = stop_at
        self.consecutive_errors = 0

    def record(self, *, ok: bool) -> None:
        """Count one call. Record concurrent calls in the order in which the model asked for them."""
        self.consecutive_errors = 0 if ok else self.consecutive_errors + 1

    @property
    def tripped(self) -> bool:
        """Whether tools should stop, and the model be asked for its final reply."""
        return self.consecutive_errors >= self.stop_at

    @property
    def notice(self) -> str | None:
        """What the model should be told now, if anything."""
        streak = f"{self.consecutive_errors} tool calls in a row have failed."
        if self.tripped:
            return f"{streak} Tools are stopped. Give your final reply now, and say what you could not do."
        if self.consecutive_errors >= self.warn_at:
            return f"{streak} Change your approach: use other arguments or another tool, or reply with what you have."
        return None

    def annotate(self, content: str) -> str:
        """A step's last tool result, with the notice in it if there is one. A JSON object stays a JSON object."""
        if self.notice is None:
            return content
        if (fields := json_object(content)) is not None:
            return as_text(fields | {NOTICE_KEY: self.notice})
        return f"{content}\n\n[{NOTICE_KEY}] {self.notice}"

    @staticmethod
    def strip(content: str) -> str:
        """A tool result without the notice, which is advice to the model and never evidence."""
        if NOTICE_KEY in content and (fields := json_object(content)) is not None:
            fields.pop(NOTICE_KEY, None)
            return as_text(fields)
        return _APPENDED_NOTICE.sub("", content)
