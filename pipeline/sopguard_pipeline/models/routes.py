"""The chain of models: where each is reached, and with which key."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from sopguard_pipeline.models.settings import FallbackSettings, ModelSettings
from sopguard_validators.contract.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY_ENV = "OPENAI_API_KEY"


@dataclass(frozen=True, slots=True)
class Route:
    """One model at one address."""

    model: str
    base_url: str
    key_env: str | None = None
    key: str = field(default="", repr=False)
    subscription: bool = False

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
    first = Route(
        settings.name, settings.base_url or OPENAI_URL, settings.api_key_env, subscription=settings.subscription
    )
    return first, *(_fallback(entry, first) for entry in settings.fallbacks)


def keyed_chain_of(settings: ModelSettings, environment: Mapping[str, str]) -> tuple[Route, ...]:
    """The routes with their keys. The default key goes to the first model's server and to no other."""
    chain = chain_of(settings)
    if settings.base_url is None and environment.get("OPENAI_BASE_URL", "").rstrip("/") not in ("", OPENAI_URL):
        # The key beside it is likely another provider's, and must not go to OpenAI.
        raise InputError("OPENAI_BASE_URL is set, but addresses are settings: pass --base-url, or set model.base_url")
    default_server = _server(chain[0].base_url) if chain[0].key_env is None else None
    return tuple(_with_key(route, environment, _server(route.base_url) == default_server) for route in chain)


def _fallback(entry: FallbackSettings, first: Route) -> Route:
    url = entry.base_url or first.base_url
    inherited = first if _server(url) == _server(first.base_url) else Route(entry.name, url)
    subscription = inherited.subscription if entry.subscription is None else entry.subscription
    return Route(entry.name, url, entry.api_key_env or inherited.key_env, subscription=subscription)


def _with_key(route: Route, environment: Mapping[str, str], takes_default: bool) -> Route:
    variable = route.key_env or (OPENAI_KEY_ENV if takes_default else None)
    key = environment.get(variable, "").strip() if variable else ""
    if not key and (route.key_env or route.base_url == OPENAI_URL):
        remedy = f"set {variable}" if variable else "name its variable in api_key_env"
        local = "" if route.key_env else ", or give the address of a local server with --base-url"
        raise InputError(f"the model {route.model} needs a key: {remedy}{local}")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has")
    return replace(route, key_env=variable, key=key)


def _server(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()
