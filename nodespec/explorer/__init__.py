"""The explorer: generates scenarios, runs them, and shrinks those that fail."""
