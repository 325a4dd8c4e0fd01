"""The API server, and the objects that a run makes there."""
