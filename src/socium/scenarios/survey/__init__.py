"""The scenario that puts a questionnaire to every agent at every step."""
