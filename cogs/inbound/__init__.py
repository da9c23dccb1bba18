"""Players' messages, on their way from Discord to the engine."""
