"""A small vectorised language for the rules of a model. It has no loop, and reaches no Python."""
