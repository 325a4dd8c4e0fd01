"""The probes that only an audit runs: each is a script and its parser."""
