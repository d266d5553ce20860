"""Read timeout rules, check timers against them, and play a schedule."""
