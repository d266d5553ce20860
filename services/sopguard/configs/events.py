"""One change to a chatbot, as its history lists it."""

import json
import logging
from datetime import datetime
from typing import Literal, Self, TypeAlias

from sopguard_validators.contract.shape import Shape

log = logging.getLogger(__name__)

EventKind: TypeAlias = Literal["saved", "loaded", "restored", "deleted", "decided", "withdrawn"]


class Event(Shape):
    """One change to a chatbot."""

    revision: int
    """The chatbot's, right after the change."""
    at: datetime
    kind: EventKind
    """`loaded` is a config that a host loaded by value."""
    by: str | None = None
    summary: str = ""
    """What changed, in one line."""
    before_hash: str | None
    """The version that was current until then, if any was."""
    after_hash: str | None

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), separators=(",", ":"))

    @classmethod
    def from_json(cls, stored: str) -> Self | None:
        try:
            return cls.model_validate(json.loads(stored), extra="ignore")
        except ValueError:
            log.error("a stored history event is damaged, and is left out")
            return None
