"""Simulated judges: costs of a performance, and the failings that make them human."""
