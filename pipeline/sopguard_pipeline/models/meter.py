"""Counting what calls spend, whether they succeed or not."""

from sopguard_validators.result import Usage


class Meter:
    """Adds up the usage of every request made by the calls that it is passed to."""

    def __init__(self) -> None:
        self.usage = Usage()

    def add(self, usage: Usage) -> None:
        self.usage += usage
