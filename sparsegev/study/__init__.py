"""Comparative benchmarks: config -> cells -> plan -> tasks -> workers -> store -> table."""
