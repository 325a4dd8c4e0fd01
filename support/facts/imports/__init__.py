"""Turns the tuning profiles of other tools into features."""
