"""The version of nodespec."""

VERSION = "0.1.0"
