"""Replication archives: one ZIP file that holds a study and its results."""
