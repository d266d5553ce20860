"""How much is read. Input past a limit is refused before it is parsed."""

MAX_ITEM_CHARS = 8_000_000
"""One config, one line of JSON Lines, or one YAML or text file."""

MAX_JSON_FILE_CHARS = 64_000_000
"""A JSON file that is read whole, such as an array. JSON Lines is streamed, so it may be any length."""

MAX_ALIASED_CHARS = 8_000_000
"""What the aliases of one YAML file may expand to."""
