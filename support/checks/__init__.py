"""The rules by which a node's reading is judged. The registry finds each `Check` that a file here defines."""
