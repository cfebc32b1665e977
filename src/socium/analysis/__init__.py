"""Estimates, effects and scores from a panel."""
