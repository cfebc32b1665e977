"""Finding people by their text. The indexes can be deleted, and are then built again."""
