"""The folder where everything is kept."""
