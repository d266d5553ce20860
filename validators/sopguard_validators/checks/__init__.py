"""The checks of a config's text: ownership, retention, constraints and skills."""
