"""The shapes and the checks. Pure functions: no network, database, clock or model."""
