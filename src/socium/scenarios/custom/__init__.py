"""The scenario that is written wholly in a spec."""
