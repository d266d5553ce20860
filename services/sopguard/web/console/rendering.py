"""Templates. Whatever a page prints is escaped, so a customer's text stays text."""

import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sopguard.plural import count_of
from sopguard.web.console.folding import fold_unchanged
from sopguard_validators.text.durations import describe

_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")
"""Control characters, the two overrides that make text read in another order than it has, and half surrogates."""
_QUOTED = re.compile('"[^"]*"')
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")

STYLESHEETS = ("base.css", "diff.css", "pages.css", "review.css")
VIEWER_FILES = ("swagger-ui.css", "swagger-ui-bundle.js")


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def asset(name: str) -> str:
    folder = files("fastapi_swagger.resources") if name in VIEWER_FILES else files(__package__) / "static"
    return (folder / name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count_of": count_of,
        "duration": describe,
        "editable": Markup.escape,  # a form must send back exactly the characters that it was given
        "folded": fold_unchanged,
        "moment": _moment,
        "number": "{:,}".format,
        "quoting": _isolate_quotes,
    }
    return environment


def _visible(value: object) -> object:
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], value)


def _isolate_quotes(message: str) -> str:
    """Right-to-left text that an English message quotes keeps its own order, and takes no neighbour along."""
    return _QUOTED.sub(
        lambda found: f"\u2068{found[0]}\u2069" if _RIGHT_TO_LEFT.search(found[0]) else found[0], message
    )


def _moment(moment: datetime) -> Markup:
    """In UTC. The console's script turns it into the reader's time."""
    utc = moment.astimezone(UTC)
    return Markup('<time datetime="{}">{}</time>').format(
        utc.isoformat(timespec="seconds"), f"{utc:%Y-%m-%d %H:%M} UTC"
    )
