"""The common slips behind a syntax error. A parser says what it expected, which seldom tells an author what to mend."""

import re

_FENCE = (r"^ *```", "remove the Markdown code fence")
_SPACE = (r"[\u00a0\u3000\u200b]", "the line has a no-break or other special space; use a plain one")
_JSON_SLIPS = (
    _FENCE,
    (r"(?:^|\s)(?://|/\*|#)", "JSON has no comments"),
    (r",\s*[}\]]", "JSON allows no comma after the last entry"),
    (r"['“”]", 'JSON takes only plain quotation marks (")'),
    _SPACE,
)
_YAML_SLIPS = (_FENCE, (r"^ *\t", "indent with spaces, not tabs"), _SPACE)
_STRING = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?')


def json_slip(text: str, line: int) -> str:
    return _advice(_JSON_SLIPS, text, line)


def yaml_slip(text: str, line: int) -> str:
    return _advice(_YAML_SLIPS, text, line)


def _advice(slips: tuple[tuple[str, str], ...], text: str, line: int) -> str:
    """Words to add to the parser's, or none. A parser often notices a slip only on the line after it."""
    around = _STRING.sub('""', "\n".join(text.split("\n", line)[max(0, line - 2) : line]))
    return next((f"; {advice}" for pattern, advice in slips if re.search(pattern, around, re.MULTILINE)), "")
