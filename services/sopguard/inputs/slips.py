"""The common slips behind a syntax error. A parser says what it expected, which seldom tells an author what to mend."""

import re

from sopguard_validators.text.strict_json import JsonError

_FENCE = (r"^ *```", "remove the Markdown code fence")
_SPACE = (r"[\u00a0\u3000\u200b]", "the line has a no-break or other special space; use a plain one")
_JSON_SLIPS = (
    _FENCE,
    (r"\b(?:ObjectId|ISODate|NumberLong|NumberInt|Long)\(", "this is mongo shell output; export it with mongoexport"),
    (r"(?:^|\s)(?://|/\*|#)", "JSON has no comments"),
    (r",\s*[}\]]", "JSON allows no comma after the last entry"),
    (r"['“”]", 'JSON takes only plain quotation marks (")'),
    _SPACE,
)
_YAML_SLIPS = (
    _FENCE,
    (r"^ *\t", "indent with spaces, not tabs"),
    _SPACE,
    (r": [^\n{'#]+:(?: |$)", "text that holds a colon needs quotation marks"),
)
_STRING = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?')


def json_slip(text: str, error: JsonError) -> str:
    if not error.cause.startswith("invalid JSON"):
        return ""
    if "control character" in error.cause:
        return "; inside quotation marks, write a line break as \\n and a tab as \\t"
    if not text.rstrip().endswith(("}", "]", "`")) and error.line >= text.rstrip().count("\n") + 1 > 1:
        return "; the file may be cut short"
    return _advice(_JSON_SLIPS, text, error.line)


def yaml_slip(text: str, line: int) -> str:
    return _advice(_YAML_SLIPS, text, line)


def _advice(slips: tuple[tuple[str, str], ...], text: str, line: int) -> str:
    """Words to add to the parser's, or none. A parser often notices a slip only on the line after it."""
    around = _STRING.sub('""', "\n".join(text.split("\n", line)[max(0, line - 2) : line]))
    return next((f"; {advice}" for pattern, advice in slips if re.search(pattern, around, re.MULTILINE)), "")
