"""The one model client: retry budget, empty-reply guard, fallback chain and prices."""
