"""Benchmarks against peers; each module runs with `python -m`."""
