"""The client side of MCP."""
