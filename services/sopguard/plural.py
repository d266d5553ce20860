"""Counts in what people read."""


def count_of(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("sh") else "s"
    return f"{count:,} {noun}{ending}"
