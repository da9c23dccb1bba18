"""The Discord layer: what Discord sends goes to the engine, and the story comes back."""
