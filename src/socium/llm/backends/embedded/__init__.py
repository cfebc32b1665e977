"""Hugging Face models in this process. Torch is imported only when one is loaded."""
