"""One OpenTelemetry span for each request to a model, by the `gen_ai.*` conventions. It holds no prompt or reply."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sopguard_pipeline.models.exchange import Completion, Request
from sopguard_pipeline.models.routes import Route

if TYPE_CHECKING:
    from opentelemetry.trace import Span


@contextmanager
def request_span(route: Route, request: Request) -> Iterator["Span"]:
    from opentelemetry import trace

    known = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",  # the conventions name the protocol where the real provider is not known
        "gen_ai.request.model": route.model,
        "gen_ai.request.max_tokens": request.max_output_tokens,
        "gen_ai.request.temperature": request.temperature,
        "gen_ai.output.type": "json" if request.response_format else "text",
        "server.address": route.host,
    }
    with trace.get_tracer("sopguard").start_as_current_span(
        f"chat {route.model}",
        kind=trace.SpanKind.CLIENT,
        attributes={name: value for name, value in known.items() if value is not None},
        record_exception=False,  # a provider's words may quote the prompt
        set_status_on_exception=False,
    ) as span:
        try:
            yield span
        except BaseException as error:
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(trace.StatusCode.ERROR)
            raise


def describe_completion(span: "Span", completion: Completion) -> None:
    span.set_attribute("gen_ai.response.finish_reasons", [completion.finish_reason])
    if model := completion.served_by[0]:
        span.set_attribute("gen_ai.response.model", model)
    if tokens := completion.tokens:
        span.set_attributes({"gen_ai.usage.input_tokens": tokens.input, "gen_ai.usage.output_tokens": tokens.output})
