"""Check an answer in tiers, and keep its envelope valid."""
