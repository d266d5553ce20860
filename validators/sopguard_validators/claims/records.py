"""Read JSON as facts: one record for each object, one clause for each field."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from sopguard_validators.claims.concepts import ACTIONS
from sopguard_validators.claims.lexicon import language_of, lexicon_for
from sopguard_validators.claims.statements import Clause, Statement, union
from sopguard_validators.claims.tokens import Token, tokenize
from sopguard_validators.claims.values import Value, is_currency, quantity
from sopguard_validators.languages.tables import Language
from sopguard_validators.text import strict_json
from sopguard_validators.text.durations import durations_among
from sopguard_validators.text.fold import fold

Outcome: TypeAlias = Literal["read", "done", "pending", "failed"]
"""`read` is data that was looked up. The others are what came of a call that was to change something."""
_Field: TypeAlias = tuple[str, Any]

_WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z])(?=[A-Z][a-z])")
_CALL_KEYS = frozenset({"tool", "tool name", "function", "action", "operation", "call"})
_SUCCESS_KEYS = frozenset(
    {"ok", "success", "succeeded", "successful", "exito", "éxito", "sucesso", "berhasil", "sukses", "成功"}
)
_ERROR_KEYS = frozenset(
    {"error", "errors", "is error", "exception", "error code", "error message", "erro", "galat", "错误"}
)
_STATUS_KEYS = frozenset(
    {"status", "result", "outcome", "state", "status code", "http status", "estado", "状态", "结果"}
)
_ARGUMENT_KEYS = frozenset({"arguments", "args", "input", "params", "parameters", "request"})
_RESULT_KEYS = ("result", "response", "output")
_RESULTS = (*_RESULT_KEYS, "results", "responses", "calls", "content")
_READING = re.compile(
    r"^(?:get|look|check|find|search|list|fetch|query|read|track|view|ver |consult|buscar|cek|查)"
    r"|(?:status|details?|info|overview|history)$",
    re.IGNORECASE,
)
_WRAPPER = re.compile(f"^(?:{'|'.join(_RESULT_KEYS)}) ")
_BROKEN = re.compile(r"error|erro|time ?out|timed out|exception|unauthorized|forbidden|not found|[45]\d\d", re.I)
_GRANTED = frozenset({"available", "qualify", "valid"})
_NO = Token(0, 0, cues=frozenset({"negation", "lack"}))
_FIELDS_IN_A_RECORD = 40


class Record(NamedTuple):
    statement: Statement
    outcome: Outcome


def records(text: str) -> list[Record] | None:
    """None if the text is not JSON. A label may stand before it, as in `get_order -> {...}`."""
    start = min((index for index in map(text.find, "{[") if index >= 0), default=-1)
    if not 0 <= start <= 60:
        return None
    try:
        data = strict_json.loads(text[start:])
    except strict_json.JsonError:
        return None
    label = text[:start].strip(" \n:=->")
    return list(_walk(data, "", [("tool", label)] if label else [], "read", language_of(_spaced(text[:2000]))))


def _walk(data: Any, path: str, inherited: list[_Field], outer: Outcome, language: Language) -> Iterator[Record]:
    if isinstance(data, list) and any(isinstance(item, dict | list) for item in data):
        for item in data:
            yield from _walk(item, path, inherited, outer, language)
        return
    fields: list[_Field] = []
    lists: list[_Field] = []
    _flatten(data, path, fields, lists)
    outcome = "failed" if outer == "failed" else _outcome([*inherited, *fields], path)
    for start in range(0, len(fields), _FIELDS_IN_A_RECORD):
        yield Record(_statement([*inherited, *fields[start : start + _FIELDS_IN_A_RECORD]], language), outcome)
    shared = [field for field in (*inherited, *fields) if _identifies(field[0].lower())][:4]
    for key, items in lists:
        yield from _walk(items, key, shared, outcome, language)


def _identifies(key: str) -> bool:
    """Whether a field holds for the records nested in its own."""
    return key in _CALL_KEYS or key.endswith(("id", "currency", "order", "booking", "account"))


def _flatten(data: Any, path: str, fields: list[_Field], lists: list[_Field]) -> None:
    """Nested objects become fields of their parent. Lists of objects, and nested calls, are set aside."""
    if isinstance(data, dict):
        for key, value in data.items():
            inner, value = f"{path} {_spaced(key)}".strip(), _unwrapped(value)
            if not isinstance(value, dict):
                _flatten(value, inner, fields, lists)
            elif key not in _RESULT_KEYS and not value.keys().isdisjoint(_SUCCESS_KEYS | {"error"}):
                lists.append((inner, value))
            elif key not in _ARGUMENT_KEYS or _outcome(list(data.items()), "") == "done":
                _flatten(value, inner, fields, lists)
    elif isinstance(data, list) and any(isinstance(item, dict | list) for item in data):
        lists.append((path, data))
    else:
        fields.append((path, data))


def _unwrapped(value: Any) -> Any:
    """Tool protocols often carry a result as JSON within a string."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(strict_json.JsonError):
            return strict_json.loads(value, max_depth=8)
    return value


def _outcome(fields: list[_Field], path: str) -> Outcome:
    named = {_WRAPPER.sub("", key.removeprefix(path).strip().lower()): value for key, value in fields}
    call = next((value for key, value in named.items() if key in _CALL_KEYS and isinstance(value, str)), "")
    is_item = bool(path) and not path.endswith(_RESULTS) and not call
    statuses = [_spaced(str(value)) for key, value in named.items() if key in _STATUS_KEYS]
    flags = [value for key, value in named.items() if key in _SUCCESS_KEYS]
    errors = [value for key, value in named.items() if key in _ERROR_KEYS or key.startswith("error ")]
    # In a list of things that were looked up, a status of 502 is that thing's, and not the call's.
    broke = any(errors) or (any(map(_BROKEN.fullmatch, statuses)) and not is_item)
    if any(flag in (False, "false") for flag in flags) or (broke and True not in flags):
        return "failed"
    if _READING.search(_spaced(call)) or not (call or flags):
        return "read"
    said = Clause([token for status in statuses for token in tokenize(status, language_of(status))])
    acts = not call or any(
        token.term in ACTIONS - {"order"} for token in _key_tokens(_spaced(call), language_of(_spaced(call)))
    )
    refused = said.words & {"fail", "reject"} or any(negated & _GRANTED for negated in said.negations)
    if refused:  # for a call that only looks a thing up, "rejected" is that thing's state
        return "failed" if acts or (not path and True not in flags) else "read"
    if "pending" in said.words:
        return "pending"
    return "done" if flags or acts or said.words & (ACTIONS | {"complete", "confirm"}) else "read"


def _statement(fields: list[_Field], language: Language) -> Statement:
    units = lexicon_for(language.code).units
    codes = (units.match([value.lower()], 0) for _, value in fields if isinstance(value, str) and len(value) == 3)
    currency = next((code[1] for code in codes if code and code[1].isupper()), "")
    read = [Clause(_field(key, value, currency, language)) for key, value in fields if value is not None]
    everything = union(field.terms for field in read)
    for field in read:
        field.context = everything
    text = "; ".join(f"{key}: {_render(value)}".removeprefix(": ") for key, value in fields)
    return Statement(text, language.code, read)


def _field(key: str, value: Any, currency: str, language: Language) -> tuple[Token, ...]:
    """The key's tokens are marked `key`: they name a topic, and do not assert it."""
    named = [token for token in _key_tokens(key, language) if not token.value]
    if value is True:
        return tuple(named)
    if value is False or value in ([], ""):
        return (_NO, *named)
    keyed = [token._replace(cues=token.cues | {"key"}) for token in named]
    if isinstance(value, int | float):
        number = _number(abs(value), key, currency, language) if abs(value) < 1e15 else Value("id", label=str(value))
        return (*([_NO] if value == 0 else []), *keyed, Token(0, 0, value=number))
    return (*keyed, *_tokens(_render(value), language))


def _tokens(text: str, usual: Language) -> list[Token]:
    return tokenize(text, language_of(text, usual))


_key_tokens = lru_cache(maxsize=1 << 12)(_tokens)  # keys recur in every result of a tool


def _number(count: float, key: str, currency: str, language: Language) -> Value:
    """A number takes its unit from its key: `delay_minutes`, `fee_cents`."""
    is_rate = any(token.period for token in _key_tokens(key, language))
    for word in [] if is_rate else reversed(fold(key).split()):
        if word.endswith("s") and len(word) > 3 and (duration := next(durations_among(["1", word]), None)):
            return Value("duration", count * duration.seconds, written=count)
        unit = lexicon_for(language.code).units.match([word], 0)
        if unit and unit[1] == "cent":
            return Value("money", count / 100, currency, count / 100)
        if unit and (is_currency(unit[1]) or len(word) > 1 or unit[1] == "g") and word not in ("month", "year"):
            return quantity(count, unit[1])
    return quantity(count)._replace(unit=currency)


def _render(value: Any) -> str:
    match value:
        case list():
            return ", ".join(map(_render, value)) or "none"
        case str():
            return value if "/" in value or "@" in value else value.replace("_", " ")
        case bool():
            return "yes" if value else "no"
    return "unknown" if value is None else str(value)


def _spaced(key: str) -> str:
    return _WORD_BREAK.sub(" ", key)
