"""One folder per board, as package data."""
