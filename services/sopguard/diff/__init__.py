"""What enhancing or an edit changed in a config."""
