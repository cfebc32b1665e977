"""Reading people's files and writing exports."""
