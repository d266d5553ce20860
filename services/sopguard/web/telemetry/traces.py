"""OpenTelemetry. FastAPI makes a span for each request; this says what the request was about, and exports it."""

from opentelemetry import trace

from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.result import Result


def describe_result(result: Result) -> None:
    if (span := trace.get_current_span()).is_recording():
        span.set_attributes(
            {
                "sopguard.tenant_id": result.tenant_id,
                "sopguard.chatbot_id": result.chatbot_id,
                "sopguard.config_hash": result.config_hash,
                "sopguard.status": result.status,
                "sopguard.engine": result.engine,
            }
        )


def trace_id() -> str | None:
    context = trace.get_current_span().get_span_context()
    return trace.format_trace_id(context.trace_id) if context.is_valid else None


def export_spans(endpoint: str) -> None:
    """Send this process's spans to a collector, in batches. The SDK sends the last of them when the process ends."""
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        raise InputError("server.traces_endpoint needs the otel extra: pip install '.[otel]' in the checkout") from None
    provider = TracerProvider(resource=Resource.create({"service.name": "sopguard"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint)))
    trace.set_tracer_provider(provider)
