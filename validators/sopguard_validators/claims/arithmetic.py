"""Whether a value follows from others in a step or two: a sum, a difference, a multiple, a discount, a deadline."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import combinations, permutations, product
from typing import NamedTuple

from sopguard_validators.claims.values import DAY, HOUR, MONTH, Value, close, comparable, same
from sopguard_validators.text.durations import describe

_MOST_OPERANDS = 8
_COUNTED = ("number", "measure", "duration")
_ANY_YEAR = 2025
_Working = tuple[float, str]


class Operands(NamedTuple):
    """What a value may be worked out from, the likeliest first."""

    stated: Sequence[Value]
    """From the answer and the question."""
    sourced: Sequence[Value]
    batches: Sequence[float] = ()
    """The quantities that prices may be quoted for."""


def derive(claimed: Value, operands: Operands) -> str | None:
    """The working, if there is one."""
    known = list(dict.fromkeys([*operands.stated, *operands.sourced]))
    if claimed.kind == "date":
        nights = [_as_days(value) for value in operands.stated if value.kind == "number"][:1]
        return next((working for day, working in _deadlines([*known, *nights]) if same(claimed, day)), None)
    if claimed.kind == "weekday":
        return next((f"{day} falls on that day" for day in _days(known) if day.isoweekday() == claimed.amount), None)
    if claimed.kind == "time":
        return next((working for time, working in _times(known) if same(claimed, time)), None)
    if claimed.kind == "duration":
        return next((working for result, working in _lengths(claimed, known) if close(result, claimed.amount)), None)
    if claimed.kind in ("money", "number", "measure", "percent"):
        results = _results(claimed, known, operands)
        return next(
            (f"{working} = {claimed.amount:.12g}" for result, working in results if close(result, claimed.amount)), None
        )
    return None


def _results(claimed: Value, known: Sequence[Value], operands: Operands) -> Iterator[_Working]:
    stated = operands.stated
    amounts = list(dict.fromkeys(_size(value) for value in known if _adds_to(claimed, value)))[:_MOST_OPERANDS]
    amounts = [amount for amount in amounts if amount != claimed.amount]
    yield from _sums(amounts)
    if claimed.kind == "number" or len(stated) > 1:
        yield from ((a - b - c, f"{a:.12g} - {b:.12g} - {c:.12g}") for a, b, c in permutations(amounts[:5], 3))
    lines = [value.amount for value in stated if value.kind == claimed.kind == "money"][:_MOST_OPERANDS]
    for (a, b), paid in product(combinations(amounts[:4], 2), lines[:1]):
        if paid not in (a, b):
            yield a + b - paid, f"{a:.12g} + {b:.12g} - {paid:.12g}"
    for size in range(3, len(lines) + 1):  # the lines of a quote, with unit prices among them
        yield from ((sum(parts), " + ".join(f"{part:.12g}" for part in parts)) for parts in combinations(lines, size))
    if claimed.kind == "percent":
        prices = [value.amount for value in known if value.kind in ("money", "number", "measure") and value.amount][:6]
        yield from ((100 * a / b, f"{a:.12g} of {b:.12g}") for a, b in permutations(prices, 2))
        yield from ((100 - a, f"100 - {a:.12g}") for a in amounts)
        return
    factors = list(dict.fromkeys(factor for factor in _factors(claimed, known, stated) if factor > 0 and factor != 1))
    ordered = (
        value.written / batch for value in stated if value.kind == "number" for batch in operands.batches if batch >= 10
    )
    factors[:0] = [count for count in ordered if count > 1 and count % 1 == 0][:2]
    for amount, factor in product(amounts, factors[:_MOST_OPERANDS]):
        if factor != amount:
            yield amount * factor, f"{amount:.12g} × {factor:.12g}"
            yield amount / factor, f"{amount:.12g} ÷ {factor:.12g}"
    shares = [value.amount for value in known if value.kind == "percent"][:3]
    for amount, share in product(amounts[:6], shares):
        yield amount * share / 100, f"{share:g}% of {amount:.12g}"
        yield amount * (1 - share / 100), f"{amount:.12g} - {share:g}%"
        yield amount * (1 + share / 100), f"{amount:.12g} + {share:g}%"
    if claimed.kind == "money":
        counts = [value.written for value in stated if value.kind in _COUNTED and value.written > 1]
        yield from _baskets(amounts[:5], list(dict.fromkeys(counts or factors))[:3], shares)


def _size(value: Value) -> float:
    return value.written if value.kind == "duration" else value.amount


def _adds_to(claimed: Value, value: Value) -> bool:
    if claimed.kind == "number":
        return value.kind in ("number", "money", "measure", "duration")
    if value.kind == "number":  # a record's prices have no unit, and its small whole numbers are counts
        return not value.soft and (value.amount > 12 or value.amount % 1 > 0 or claimed.kind != "money")
    return comparable(claimed, value) and same(claimed._replace(amount=value.amount, per=""), value)


def _sums(amounts: Sequence[float]) -> Iterator[_Working]:
    for a, b in combinations(amounts, 2):
        yield a + b, f"{a:.12g} + {b:.12g}"
        yield abs(a - b), f"{max(a, b):.12g} - {min(a, b):.12g}"
    for size in (3, 4):
        for parts in combinations(amounts[:5], size):
            yield sum(parts), " + ".join(f"{part:.12g}" for part in parts)


def _factors(claimed: Value, known: Sequence[Value], stated: Sequence[Value]) -> Iterator[float]:
    """Counts, and the differences of like things: 3 kg over the allowance, 3 nights between two dates."""
    counted = [value for value in known if value.kind in _COUNTED]
    yield from (value.written for value in counted[:5])
    if {"month", "year"} <= {claimed.per, *(value.per for value in known)}:
        yield 12
    # A source's term may be paid by the month. Its days and hours are deadlines, and nobody's length of use.
    for period, seconds, values in (("month", MONTH, known), ("day", DAY, stated), ("hour", HOUR, stated)):
        if any(value.per == period for value in known):
            lengths = (value.amount for value in values if value.kind == "duration")
            yield from (length / seconds for length in lengths if length >= seconds)
    yield from (
        abs(a.written - b.written)
        for a, b in combinations(counted[:5], 2)
        if comparable(a, b) or "number" in (a.kind, b.kind)
    )
    yield from (abs((one - other).days) for one, other in combinations(_days(known), 2))


def _baskets(prices: Sequence[float], counts: Sequence[float], shares: Sequence[float]) -> Iterator[_Working]:
    """So many of one thing, with another thing or with a percentage."""
    for (price, other), count in product(permutations(prices, 2), counts):
        yield price * count + other, f"{price:.12g} × {count:g} + {other:.12g}"
        yield (price + other) * count, f"({price:.12g} + {other:.12g}) × {count:g}"
        yield (price - other) * count, f"({price:.12g} - {other:.12g}) × {count:g}"
    for (price, other), (count, second) in product(permutations(prices, 2), combinations(counts, 2)):
        yield price * count + other * second, f"{price:.12g} × {count:g} + {other:.12g} × {second:g}"
    for price, count, share in product(prices, counts, shares):
        yield price * count * share / 100, f"{share:g}% of {price:.12g} × {count:g}"
        yield price * count * (1 - share / 100), f"{price:.12g} × {count:g} - {share:g}%"


def _lengths(claimed: Value, known: Sequence[Value]) -> Iterator[_Working]:
    yield from _spans(known)
    periods = [value for value in known if value.kind == "duration" and not value.soft][:4]
    for a, b in combinations(periods, 2):
        yield a.amount + b.amount, f"{describe(a.amount)} + {describe(b.amount)}"
        yield abs(a.amount - b.amount), f"{describe(a.amount)} against {describe(b.amount)}"
    unit = claimed.amount / (claimed.written or 1)
    counts = [value for value in known if value.kind in ("number", "duration") and not value.soft][:6]
    for a, b in combinations(counts, 2):
        if "number" in (a.kind, b.kind):  # a record counts months or days without a unit
            yield abs(a.written - b.written) * unit, f"{max(a.written, b.written):g} - {min(a.written, b.written):g}"


def _days(known: Sequence[Value]) -> list[date]:
    found = []
    for year, month, day in (day for value in known for day in value.days):
        try:
            found.append(date(year or _ANY_YEAR, month, day))
        except ValueError:
            continue
    return [day for day in found if 1900 < day.year < 2200][:4]


def _spans(known: Sequence[Value]) -> Iterator[_Working]:
    for one, other in combinations(_days(known), 2):
        yield abs((one - other).days) * DAY, f"the days between {one} and {other}"
    for start, end in combinations([value.amount for value in known if value.kind == "time"][:4], 2):
        yield abs(end - start), "the time between two times of day"


def _as_days(count: Value) -> Value:
    """A stay of three nights ends three days after it begins."""
    return Value("duration", count.amount * DAY, written=count.amount)


def _deadlines(known: Sequence[Value]) -> Iterator[tuple[Value, str]]:
    periods = [value for value in known if value.kind == "duration" and DAY <= value.amount <= 1200 * MONTH][:4]
    for start, period, sign in product(_days(known), periods, (1, -1)):
        days = int(period.amount // DAY)
        ends = [_workdays_from(start, sign, days) if period.unit else start + timedelta(sign * days)]
        if days % 30 == 0 and period.written != days:
            year, month = divmod(start.year * 12 + start.month - 1 + sign * days // 30, 12)
            ends = [date(year, month + 1, 1) + timedelta(start.day - 1)]
        for end in ends:
            yield Value("date", days=((end.year, end.month, end.day),)), f"{start} and the period give {end}"


def _workdays_from(day: date, sign: int, count: int) -> date:
    while count:
        day += timedelta(sign)
        count -= day.weekday() < 5
    return day


def _times(known: Sequence[Value]) -> Iterator[tuple[Value, str]]:
    times = [value for value in known if value.kind == "time"][:4]
    periods = [value.amount for value in known if value.kind == "duration" and value.amount % DAY][:4]
    for time, period, sign in product(times, periods, (1, -1)):
        working = f"{period / 60:g} minutes {'after' if sign > 0 else 'before'} the time given"
        yield time._replace(amount=(time.amount + sign * period) % DAY), working
