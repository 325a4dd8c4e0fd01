"""Hamcrest matchers whose failures say what was found and where."""
