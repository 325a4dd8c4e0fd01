"""A user's manifest: reading it, and running its pods on a planned node."""
