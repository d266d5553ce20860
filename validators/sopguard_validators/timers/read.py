"""Read an SOP's timeout rules."""

from sopguard_validators.timers.reading import Reading


def read_timeouts(source: str) -> Reading:
    return Reading(source)
