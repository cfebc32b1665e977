"""Language-model backends and the answers they gave."""
