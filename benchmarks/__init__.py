"""Timings, each beside its baseline: python -m benchmarks [ROW …]. docs/performance.md has the method."""
