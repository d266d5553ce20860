"""Agents as the settings declare them, and the client of a server's controls."""
