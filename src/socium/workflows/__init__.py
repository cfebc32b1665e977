"""Work that spans several versions or runs."""
