"""API keys, and what each caller may reach."""
