from discord import app_commands

voice = app_commands.Group(name="voice", description="Hear the characters speak")
