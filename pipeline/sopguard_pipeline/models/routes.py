"""The chain of models: where each is reached, and with which key."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, urlsplit

from sopguard_pipeline.models.settings import FallbackSettings, ModelSettings
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import JsonObject

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY_ENV = "OPENAI_API_KEY"

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_INHERITED = {"api_key_env", "subscription", "extra_body", "extra_headers", "extra_query", "refuses"}


@dataclass(frozen=True, slots=True, eq=False)
class Route:
    """One model at one address."""

    model: str
    base_url: str
    key_env: str | None = None
    key: str = field(default="", repr=False)
    subscription: bool = False
    extra_body: JsonObject = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    query: Mapping[str, str] = field(default_factory=dict, repr=False)
    refuses: frozenset[str] = frozenset()
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """All that was read from the environment, which no error may repeat."""

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def chain_of(settings: ModelSettings) -> tuple[Route, ...]:
    """The routes in the order in which they are tried, without their keys."""
    if settings.name is None:
        raise InputError("no model is named: pass --model, or set model.name")
    return _route(settings), *(_route(_fallback(entry, settings)) for entry in settings.fallbacks)


def keyed_chain_of(settings: ModelSettings, environment: Mapping[str, str]) -> tuple[Route, ...]:
    """The routes with their keys. The default key goes to the first model's server and to no other."""
    chain = chain_of(settings)
    if settings.base_url is None and environment.get("OPENAI_BASE_URL", "").rstrip("/") not in ("", OPENAI_URL):
        # The key beside it is likely another provider's, and must not go to OpenAI.
        raise InputError("OPENAI_BASE_URL is set, but addresses are settings: pass --base-url, or set model.base_url")
    default_server = _server(chain[0].base_url) if chain[0].key_env is None else None
    return tuple(_with_key(route, environment, _server(route.base_url) == default_server) for route in chain)


def with_variables(values: Mapping[str, str], environment: Mapping[str, str], user: str) -> dict[str, str]:
    """`${NAME}` is read from the environment, which keeps credentials out of the settings file."""

    def read(found: re.Match[str]) -> str:
        if found[1] not in environment:
            raise InputError(f"{user} needs the environment variable {found[1]}, which is not set")
        return environment[found[1]].strip()

    return {key: _VARIABLE.sub(read, value) for key, value in values.items()}


def _route(settings: ModelSettings) -> Route:
    address = urlsplit(settings.base_url or OPENAI_URL)
    # Azure's portal shows the whole endpoint, with its last step and a query.
    base_url = address._replace(path=address.path.removesuffix("/chat/completions"), query="", fragment="").geturl()
    return Route(
        str(settings.name),
        base_url,
        settings.api_key_env,
        subscription=settings.subscription,
        extra_body=settings.extra_body,
        headers=settings.extra_headers,
        query=dict(parse_qsl(address.query)) | settings.extra_query,
        refuses=frozenset((*settings.refuses, *(["max_tokens"] if base_url == OPENAI_URL else []))),
    )


def _fallback(entry: FallbackSettings, first: ModelSettings) -> ModelSettings:
    same_server = entry.base_url is None or _server(entry.base_url) == _server(first.base_url or OPENAI_URL)
    inherited = first.model_dump(include={"base_url", *_INHERITED}) if same_server else {}
    return ModelSettings(**inherited | entry.model_dump(exclude_none=True))


def _with_key(route: Route, environment: Mapping[str, str], takes_default: bool) -> Route:
    variable = route.key_env or (OPENAI_KEY_ENV if takes_default else None)
    key = environment.get(variable, "").strip() if variable else ""
    if not key and (route.key_env or route.base_url == OPENAI_URL):
        remedy = f"set {variable}" if variable else "name its variable in api_key_env"
        local = "" if route.key_env else ", or give the address of a local server with --base-url"
        raise InputError(f"the model {route.model} needs a key: {remedy}{local}")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has")
    user = f"the model {route.model}"
    headers, query = with_variables(route.headers, environment, user), with_variables(route.query, environment, user)
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"the header {name} of {user} must be printable ASCII")
    names = _VARIABLE.findall(" ".join([*route.headers.values(), *route.query.values()]))
    secrets = tuple(filter(None, (key, *(environment[name].strip() for name in names))))
    return replace(route, key_env=variable, key=key, headers=headers, query=query, secrets=secrets)


def _server(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()
