"""What single agents saw and heard. A large run keeps it, since a replay is of everyone."""
