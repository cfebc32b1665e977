"""Reading questionnaires that were written in other tools."""
