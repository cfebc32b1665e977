"""Giving a pool a field that models infer from its text."""
