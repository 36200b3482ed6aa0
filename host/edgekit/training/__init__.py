"""Making models from recordings."""
