"""Compare the claims of two texts, as when a retry was to fix a reply's JSON and nothing else."""

import re

from sopguard_validators.claims.checks.support import restates
from sopguard_validators.claims.claims import read_answer
from sopguard_validators.claims.said import Said
from sopguard_validators.claims.statements import Statement

_ESCAPE = re.compile(r'\\(u[0-9a-fA-F]{4}|["\\/nrt])')
_JSON_SYNTAX = re.compile(r"""(?:^|[{,])\s*["']\w+["']\s*:\s*["']?|["']?\s*}""")


def business_claims(text: str) -> tuple[str, ...]:
    """The statements of a text that need a source."""
    return tuple(claim.text for claim in _claims(text))


def new_claims(before: str, after: str) -> tuple[str, ...]:
    """The claims of `after` that `before` does not make in nearly the same words. `before` may be broken JSON."""
    made = [*_claims(before), *_claims(_as_prose(before))]
    return tuple(claim.text for claim in _claims(after) if not any(restates(claim, earlier) for earlier in made))


def _claims(text: str) -> list[Statement]:
    return [assertion.statement for assertion in read_answer(text, Said()).assertions]


def _as_prose(text: str) -> str:
    lines = (line.rstrip("\"' ") for line in _JSON_SYNTAX.split(text))
    return _ESCAPE.sub(_unescape, "\n".join(lines))


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if code[0] == "u" else "\n" if code in "nr" else " " if code == "t" else code
