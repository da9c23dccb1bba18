"""The engine's turns, on their way to Discord."""
