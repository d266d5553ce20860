"""A second opinion on the word tables' reading, from weights that were fitted to labelled SOPs."""
