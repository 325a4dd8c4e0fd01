"""One run of the suite, from the first check to the last clean-up."""
