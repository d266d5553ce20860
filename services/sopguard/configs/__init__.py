"""Load configs through the cache, review them and audit them."""
