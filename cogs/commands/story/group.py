from discord import app_commands

story = app_commands.Group(name="story", description="The story that you are playing")
