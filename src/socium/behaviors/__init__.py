"""The ways in which agents can decide."""
