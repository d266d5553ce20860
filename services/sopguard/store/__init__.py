"""One storage protocol, on SQLite and on MongoDB."""
