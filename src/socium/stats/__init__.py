"""Pure array statistics."""
