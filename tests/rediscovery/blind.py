"""`nodespec`, with an explorer that has been told of no known fault."""

import runpy

from nodespec.commands import explore

if __name__ == "__main__":
    explore.known_faults = list
    runpy.run_module("nodespec", run_name="__main__")
