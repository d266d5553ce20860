"""Tools, and the guards around their calls. Nothing here knows of the agent loop."""
