"""Pools, raking and drawing."""
