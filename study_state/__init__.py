"""Specs, the version tree, checkpoints and dispatch."""
