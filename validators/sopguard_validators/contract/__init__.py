"""The shapes that every layer shares: configs, results, findings and errors."""
