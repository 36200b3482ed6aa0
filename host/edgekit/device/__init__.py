"""Working with a running board: verifying, profiling, enrolling and flashing."""
