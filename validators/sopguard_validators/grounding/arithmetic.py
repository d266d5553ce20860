"""Whether a value follows from others in a step or two: a sum, a difference, a multiple, a discount, a deadline."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import combinations, permutations, product

from sopguard_validators.grounding.values import DAY, MONTH, Value, close, comparable, same

_MOST_OPERANDS = 10
_LEAP_YEAR = 2024
_Working = tuple[float, str]


def derive(claimed: Value, known: Sequence[Value]) -> str | None:
    """The working, if there is one. `known` has the likeliest operands first."""
    known = list(dict.fromkeys(known))
    if claimed.kind == "date":
        return next((working for day, working in _deadlines(known) if same(claimed, day)), None)
    if claimed.kind == "weekday":
        return next((f"{day} falls on that day" for day in _days(known) if day.isoweekday() == claimed.amount), None)
    if claimed.kind == "time":
        return next((working for time, working in _times(known) if same(claimed, time)), None)
    if claimed.kind not in ("money", "number", "measure", "duration", "percent"):
        return None
    for result, working in _results(claimed, known):
        if close(result, claimed.amount):
            return f"{working} = {claimed.amount:.12g}" if claimed.kind != "duration" else working
    return None


def _results(claimed: Value, known: Sequence[Value]) -> Iterator[_Working]:
    alike = [value for value in known if _adds_to(claimed, value)][:_MOST_OPERANDS]
    amounts = [value.amount for value in alike]
    if claimed.kind == "duration":
        yield from _spans(known)
        yield from ((result, "a sum or difference of periods") for result, _ in _sums(amounts[:4]))
        yield from ((value.amount * claimed.amount / (claimed.count or 1), "as counted") for value in _left(known))
        return
    yield from _sums(amounts)
    if claimed.kind == "percent":
        prices = [value.amount for value in known if value.kind in ("money", "number") and value.amount][:4]
        yield from ((100 * a / b, f"{a:g} of {b:g}") for a, b in permutations(prices, 2))
        yield from ((100 - a, f"100 - {a:g}") for a in amounts)
        return
    factors = list(_factors(claimed, known))[:_MOST_OPERANDS]
    for amount, (factor, name) in product(amounts, factors):
        if factor > 1 and name != f"{amount:g}":
            yield amount * factor, f"{amount:g} × {name}"
            yield amount / factor, f"{amount:g} ÷ {name}"
    yield from _two_steps(claimed, amounts[:5], factors[:5], known)


def _adds_to(claimed: Value, value: Value) -> bool:
    if claimed.kind == "number":
        return value.kind in ("number", "money", "measure")
    if value.kind == "number":
        return claimed.kind != "duration" and not value.soft
    return comparable(claimed, value) and same(claimed._replace(amount=value.amount, per=""), value)


def _sums(amounts: Sequence[float]) -> Iterator[_Working]:
    for a, b in combinations(amounts, 2):
        yield a + b, f"{a:g} + {b:g}"
        yield abs(a - b), f"{max(a, b):g} - {min(a, b):g}"
    for size in (3, 4):
        for parts in combinations(amounts[:5], size):
            yield sum(parts), " + ".join(f"{part:g}" for part in parts)


def _factors(claimed: Value, known: Sequence[Value]) -> Iterator[_Working]:
    """Counts, and the differences of like things: 3 kg over the allowance."""
    counted = [value for value in known if value.kind in ("number", "measure", "duration")]
    if any(value.per == "month" for value in known) and (claimed.per != "month"):
        counted += [Value("number", count=value.amount / MONTH) for value in counted if value.amount >= 12 * MONTH]
    if {"month", "year"} <= {claimed.per, *(value.per for value in known)}:
        yield 12, "12 months"
    yield from ((value.count, f"{value.count:g}") for value in counted)
    for a, b in combinations(counted[:4], 2):
        if comparable(a, b):
            yield abs(a.count - b.count), f"({max(a.count, b.count):g} - {min(a.count, b.count):g})"


def _two_steps(
    claimed: Value, amounts: Sequence[float], factors: Sequence[_Working], known: Sequence[Value]
) -> Iterator[_Working]:
    shares = [value.amount for value in known if value.kind == "percent"][:3]
    for amount, share in product(amounts, shares):
        yield amount * share / 100, f"{share:g}% of {amount:g}"
        yield amount * (1 - share / 100), f"{amount:g} - {share:g}%"
        yield amount * (1 + share / 100), f"{amount:g} + {share:g}%"
    if claimed.kind == "money":
        for (price, extra), (factor, name) in product(permutations(amounts[:3], 2), factors[:2]):
            if factor > 1 and factor not in (price, extra):
                yield price * factor + extra, f"{price:g} × {name} + {extra:g}"


def _left(known: Sequence[Value]) -> Iterator[Value]:
    """Months or days that remain, where a record counts them without a unit."""
    counts = [value.count for value in known if value.kind in ("number", "duration")][:4]
    return (Value("number", abs(a - b)) for a, b in combinations(counts, 2) if any(v.kind == "number" and v.count in (a, b) for v in known))


def _days(known: Sequence[Value]) -> list[date]:
    found = []
    for year, month, day in (day for value in known for day in value.days):
        try:
            found.append(date(year or _LEAP_YEAR + 1, month, day))
        except ValueError:
            continue
    return [day for day in found if 1900 < day.year < 2200][:4]


def _spans(known: Sequence[Value]) -> Iterator[_Working]:
    for one, other in combinations(_days(known), 2):
        yield abs((one - other).days) * DAY, f"the days between {one} and {other}"
    for start, end in combinations([value.amount for value in known if value.kind == "time"][:4], 2):
        yield abs(end - start), "the time between two times of day"


def _deadlines(known: Sequence[Value]) -> Iterator[tuple[Value, str]]:
    periods = [value for value in known if value.kind == "duration" and DAY <= value.amount <= 1200 * MONTH][:4]
    for start, period, sign in product(_days(known), periods, (1, -1)):
        days = int(period.amount // DAY)
        ends = [_workdays_from(start, sign, days) if period.unit else start + timedelta(sign * days)]
        if days % 30 == 0 and period.count != days:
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
