"""What a request costs, from the price table that ships in genai-prices."""

from contextlib import suppress

from sopguard_pipeline.models.exchange import Tokens
from sopguard_pipeline.models.routes import Route
from sopguard_validators.contract.result import Usage


def usage_of(route: Route, tokens: Tokens | None) -> Usage:
    """The usage of one answered request. The first use of a price reads the table, so keep it off the event loop."""
    cost = 0.0 if route.subscription else _price(route, tokens) if tokens else None
    counted = tokens or Tokens(0, 0)
    return Usage(model_calls=1, input_tokens=counted.input, output_tokens=counted.output, cost_usd=cost)


def _price(route: Route, tokens: Tokens) -> float | None:
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens.input, output_tokens=tokens.output, cache_read_tokens=min(tokens.cached, tokens.input)
    )
    # An address that the table does not know is usually a gateway, so the model's maker sets the price.
    for address in (route.base_url, None):
        with suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(usage, route.model, provider_api_url=address).total_price)
    return None
