"""Classic agent-based models."""
