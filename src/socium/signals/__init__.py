"""The point-in-time store."""
