"""Bundles: a sosreport, a must-gather or any copy of /proc and /sys, read in place of a cluster."""
