"""A business's time zone and opening hours."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Annotated, Self
from zoneinfo import ZoneInfo

import opening_hours
from pydantic import Field, model_validator

from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import Shape

LATEST = 2**32
"""A Unix time in the year 2106. A later one is a count of milliseconds."""

_DAY = timedelta(days=1)
_HORIZON = 5 * 366 * 86400


class Hours(Shape):
    """Where a business is, and when it works."""

    timezone: ZoneInfo
    """Such as `Europe/Berlin`."""
    open: Annotated[str, Field(max_length=2000)] | None = None
    """In OpenStreetMap's `opening_hours` notation, such as `Mo-Fr 09:00-17:00; PH off`."""
    country: Annotated[str, Field(pattern="^[A-Z]{2}$")] | None = None
    """The ISO code of the country whose public holidays `PH` stands for."""

    @model_validator(mode="after")
    def _readable(self) -> Self:
        try:
            notation = str(self._calendar())
        except opening_hours.ParserError:  # type: ignore[attr-defined]
            raise ValueError(f"cannot read {self.open!r}; write opening hours like 'Mo-Fr 09:00-17:00'") from None
        except opening_hours.UnknownCountryError:  # type: ignore[attr-defined]
            raise ValueError(f"no public holidays are known for the country {self.country!r}") from None
        if re.search(r"\bSH\b" if self.country else r"\b[PS]H\b", notation):  # the library would ignore them
            raise ValueError("PH (public holidays) needs a country, and SH (school holidays) must be written as dates")
        return self

    def local(self, moment: float) -> datetime:
        if not 0 <= moment <= LATEST:
            raise InputError(f"with hours, a time must be a Unix time in seconds: {moment!r}")
        return datetime.fromtimestamp(moment, self.timezone)

    def is_open(self, moment: float) -> bool:
        return any(start == moment for start, _ in self.working(moment, moment + 1))

    def working(self, start: float, end: float) -> Iterator[tuple[float, float]]:
        """The open stretches between two Unix times, for five years at most."""
        end = min(end, start + _HORIZON)
        # The library takes a local time that occurs twice for the later one, so the bounds are kept clear of it.
        since, until = self.local(start) - _DAY, datetime.fromtimestamp(end, self.timezone) + _DAY
        for opens, closes, state, _ in self._calendar().intervals(since, until):
            first, last = max(start, opens.timestamp()), min(end, closes.timestamp())
            if state == opening_hours.State.OPEN and first < last:
                yield first, last

    def _calendar(self) -> opening_hours.OpeningHours:
        return opening_hours.OpeningHours("off" if self.open is None else self.open, self.timezone, self.country)
