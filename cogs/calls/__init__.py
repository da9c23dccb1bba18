"""Live voice calls: joining a channel, and the sound to and from it."""
