"""The checks of the rules tier. Each takes an inquiry, and returns a verdict or None."""
