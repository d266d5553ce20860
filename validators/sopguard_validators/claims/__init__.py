"""Decide by rule whether trusted sources support the claims of an answer."""
