"""Load configs through the cache, and review them."""
