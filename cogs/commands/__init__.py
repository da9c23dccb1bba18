"""A file for each slash command or group. The client finds them, and calls each `setup`."""
