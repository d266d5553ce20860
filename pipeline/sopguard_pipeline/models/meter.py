"""Counting what calls spend, whether they succeed or not."""

from sopguard_validators.contract.result import Usage


class Meter:
    """Adds up the usage of every request made by the calls that it is passed to, and tells the meter it is `within`."""

    def __init__(self, *, within: "Meter | None" = None) -> None:
        self._within = within
        self.usage = Usage()

    def add(self, usage: Usage) -> None:
        self.usage += usage
        if self._within:
            self._within.add(usage)
