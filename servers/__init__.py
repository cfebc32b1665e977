"""The population, events and study MCP servers."""
