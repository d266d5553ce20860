"""The server-rendered admin console."""
