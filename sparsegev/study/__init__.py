"""Comparative benchmarks: config -> plan -> tasks -> workers -> store -> table."""
