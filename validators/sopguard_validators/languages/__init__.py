"""What is known of each language, as data: one TOML table a language, and the code that loads and matches it."""
