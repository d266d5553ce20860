"""Scoped controls: named checks on the steps of any program."""
