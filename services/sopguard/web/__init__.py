"""The HTTP server: its routes, its console, access and telemetry."""
