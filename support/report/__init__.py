"""What a run found, and the forms in which people and programs read it."""
