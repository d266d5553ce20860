"""The agent loop, and guards that also work without it."""
