"""A simulated mine that is worked while its server suffers, for `benchmarks.survival` and `tests/survival`."""
