"""Many runs at once: comparisons, probes and suites, with their scores and statistics."""
