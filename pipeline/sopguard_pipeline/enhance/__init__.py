"""From an SOP to a checked config: draft, validate, repair, re-ask, assemble."""
