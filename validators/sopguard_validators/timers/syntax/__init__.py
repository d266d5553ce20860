"""From text to tagged sentences: which words name a silence, a wait, a baseline or an action."""
