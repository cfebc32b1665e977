"""Social simulation that a scientist can publish from. Only the names here are public."""

from socium.errors import SociumError

__all__ = ["SociumError", "__version__"]
__version__ = "0.1.0"
