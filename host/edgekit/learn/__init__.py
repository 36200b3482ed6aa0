"""Codebooks, mixtures, mappings and projections, learned in floating point from any vectors."""
