"""Instructions, error, flash and RAM of the firmware, beside its peers. See docs/benchmarks.md."""
