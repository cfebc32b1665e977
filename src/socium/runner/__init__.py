"""Runs as every front starts them."""
